"""Gives a prefix to the names that one source file keeps to itself, so that files can be joined.

Those are its static functions and variables, typedefs, enumerators and tags. This reads the C that
lib/ is written in, not all C. A name that it misses or mistakes makes the joined file fail to
compile, which the packaging tests would show.
"""

import re
from typing import Iterator

# The first group is what to pass over: comments, literals and the names of system headers.
TOKEN = re.compile(
    r"""(/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\#include[^\n]*)|\w+|->|\S""", re.S
)
DIRECTIVE = re.compile(r"^#(?:.*\\\n)*.*", re.M)
TAG_WORDS = ("struct", "union", "enum")
# Macros that define a static name, and the words in parentheses that do not declare one.
DEFINER = re.compile(
    r"\b(?:BIDE__STATIC_ERROR|BIDE_DESTRUCTOR) \( (\w+)|\bBIDE_(?:BLOCKING|ON_)\w* \( [^,]+ , (\w+)"
)
SPECIFIER = re.compile(
    r"\b(?:__attribute__|__typeof__|_Atomic|_Alignas|BIDE_[A-Z]+|BIDE__PRINTF)"
    r" \((?:[^()]|\([^()]*\))*\)"
)
# Their last argument names a member.
MEMBER_MACROS = ("offsetof", "BIDE__OWNER")


def spaced(text: str) -> str:
    """The tokens outside comments and directives, with one space between them."""
    tokens = TOKEN.finditer(DIRECTIVE.sub("", text))
    return " ".join(token[0] for token in tokens if not token[1])


def without_bodies(code: str) -> str:
    """What is left at file scope. A function's body becomes a semicolon."""
    count = 1
    while count:
        code, count = re.subn(r"\{[^{}]*\}", "@", code)
    return code.replace(") @", ") ;").replace("@", "")


def declared(statement: str) -> Iterator[str]:
    statement = re.sub(r"\( \* (?:const )?(\w+)[^()]*\)", r"\1", SPECIFIER.sub("", statement), 1)
    count = 1
    while count:
        statement, count = re.subn(r"\([^()]*\)|\[[^\[\]]*\]", "", statement)
    for declarator in statement.split(","):
        yield from re.findall(r"\w+", declarator.split("=")[0])[-1:]


def ordinary_names(code: str) -> set[str]:
    names = {first or second for first, second in DEFINER.findall(code)}
    for enumerators in re.findall(r"\benum (?:\w+ )?(\{[^}]*)", code):
        names.update(re.findall(r"[{,] (\w+)", re.sub(r"\([^()]*\)", "", enumerators)))
    for statement in without_bodies(code).split(";"):
        if re.search(r"\b(static|typedef)\b", statement):
            names.update(declared(statement))
    return names


def members(words: list[str]) -> Iterator[int]:
    """The positions of the words that name a member of a struct or a union."""
    inside = [""]  # for each open bracket: "record", or the word before it
    for i, word in enumerate(words[:-1]):
        before, after = words[i - 1], words[i + 1]
        if word == "{" and {"struct", "union"} & {before, words[i - 2]} and before != ")":
            inside.append("record")
        elif word in "{([":
            inside.append(before)
        elif word in "})]":
            inside.pop()
        elif (
            before in (".", "->")
            or (inside[-1] == "record" and after in ";,[:")
            or (inside[-2:-1] == ["record"] and words[i - 2 : i] == ["(", "*"])
            or (inside[-1] in MEMBER_MACROS and before == "," and after in ").[")
        ):
            yield i


def make_unique(text: str, prefix: str, headers: str) -> str:
    code = spaced(text)
    names = ordinary_names(code)
    tags = set(re.findall(r"\b(?:struct|union|enum) (\w+) \{", code))
    tags -= set(re.findall(r"\b(?:struct|union|enum) (\w+)", spaced(headers)))
    # A coroutine's name shows in dumps, so it stays.
    tags -= set(re.findall(r"\b(?:BIDE_)?ASYNC \( [^,]+ , (\w+)", code))

    tokens = [token for token in TOKEN.finditer(text) if not token[1]]
    words = [token[0] for token in tokens]
    kept = set(members(words))
    for i in reversed(range(len(words))):
        # A macro that defines NAME may also define NAME__SOMETHING.
        stem = words[i].split("__")[0]
        known = tags if words[i - 1] in TAG_WORDS else names
        if i not in kept and (words[i] in known or stem in known):
            text = text[: tokens[i].start()] + prefix + text[tokens[i].start() :]
    return text
