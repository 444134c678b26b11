"""Usage: names.py HEADER_FOLDER INDEX

Fails on a public name that its header does not document, or that lacks bide's prefix, and
if the page INDEX does not list exactly the public names.

A declaration, macro or enumerator is documented if a comment stands directly above it or behind it,
or if a comment in the same header names it. A short alias of a macro needs no comment of its own.
"""

import re
import sys
from pathlib import Path
from typing import Iterator

COMMENT = re.compile(r"/\*.*?\*/", re.S)
DIRECTIVE = re.compile(r"^#(?:.*\\\n)*.*", re.M)
PRIVATE = re.compile(r"(bide|BIDE)(__|_detail_)")


def blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def macros(code: str) -> Iterator[tuple[str, int]]:
    for found in re.finditer(r"^#define (\w+)(.*)", code, re.M):
        is_guard = not found[2].strip() and found[1].endswith("_H")
        is_alias = found[2].strip() == f"BIDE_{found[1]}"
        if not is_guard and not is_alias:
            yield found[1], found.start()


def statements(code: str) -> Iterator[tuple[int, int]]:
    """Where each declaration or function at file scope starts and ends."""
    depth = start = 0
    for found in re.finditer(r"^\{|[{};]", code, re.M):
        depth += {"{": 1, "}": -1, ";": 0}[found[0]]
        ends_function = found[0] == "}" and code[found.end() : found.end() + 1] == "\n"
        if depth == 0 and (found[0] == ";" or ends_function):
            yield len(code) - len(code[start:].lstrip()), found.end()
            start = found.end()


def declared_name(statement: str) -> str:
    head = re.sub(r"\{.*\}", "", statement, flags=re.S)
    head = re.sub(r"\bBIDE_\w+(\((?:[^()]|\([^()]*\))*\))?", "", head)
    found = re.search(r"(\w+)\s*[(;\[](?!\*)|\(\*(\w+)\)", head)
    return (found[1] or found[2]) if found else ""


def declarations(code: str) -> Iterator[tuple[str, int]]:
    code = re.sub(r"BIDE__(BEGIN|END)_DECLS", blank, DIRECTIVE.sub(blank, code))
    for start, end in statements(code):
        statement = code[start:end]
        name = declared_name(statement)
        if name not in ("", "enum") and not re.fullmatch(r"struct \w+;", statement):
            yield name, start
        if re.match(r"(typedef )?enum\b[^(]*\{", statement):
            for found in re.finditer(r"[{,]\s*(\w+)", statement):
                yield found[1], start + found.start(1)


def problems(header: Path) -> Iterator[str]:
    text = header.read_text()
    code = COMMENT.sub(blank, text)
    lines = text.split("\n")
    mentioned = set(re.findall(r"\w+", " ".join(COMMENT.findall(text))))
    for name, position in [*macros(code), *declarations(code)]:
        if PRIVATE.match(name):
            continue
        index = code.count("\n", 0, position)
        above = lines[index - 1].strip()
        has_comment = "/*" in lines[index] or (above.endswith("*/") and above[0] in "/*")
        if not name.lower().startswith("bide_"):
            yield f"{header}:{index + 1}: {name} lacks the prefix"
        elif not has_comment and not mentioned & {name, name.removeprefix("BIDE_")}:
            yield f"{header}:{index + 1}: {name} is not documented"


def index_problems(headers: list[Path], index: Path) -> Iterator[str]:
    public = set()
    for header in headers:
        code = COMMENT.sub(blank, header.read_text())
        public |= {name for name, _ in [*macros(code), *declarations(code)]}
    short = re.sub(r"`(ASYNC|AWAIT)", r"`BIDE_\1", index.read_text())
    listed = set(re.findall(r"`((?:bide|BIDE)_\w+)`", short))
    for name in sorted(public ^ listed):
        if not PRIVATE.match(name):
            yield f"{index}: {name} " + ("is missing" if name in public else "does not exist")


def main(folder: str, index: str) -> int:
    headers = [path for path in sorted(Path(folder).rglob("*.h")) if path.parent.name != "detail"]
    found = [problem for header in headers for problem in problems(header)]
    found += index_problems(headers, Path(index))
    print("\n".join(found or [f"{len(headers)} headers"]))
    return 1 if found or not headers else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
