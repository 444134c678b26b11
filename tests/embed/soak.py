"""Usage: soak.py RELAY [SECONDS]

Keeps bide_relay busy for ten minutes, on loopback and under a low descriptor limit. Clients and the
upstream come and go, reset, read slowly and fall silent. It passes if every byte that arrives is
right, no stream ends early without a reset, and the relay's memory and descriptors stay flat.
"""

import asyncio
import itertools
import os
import random
import re
import resource
import socket
import struct
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Awaitable, Iterator

DESCRIPTORS = 64  # the relay's limit, which leaves room for 20 connections
CLIENTS = 32
IDLE_SECONDS = 5
ROUNDS = 10  # the relay is measured at rest after each; the first two warm it up
SLACK_KIB = 256
PATIENCE = 60
PAUSE = 0.25  # a client's mean rest, which keeps the load to a fraction of one core
NOISE = random.Random(0).randbytes(8 << 20)
HEADER = struct.Struct("!Q")
KINDS = {"plain": 800, "client resets": 70, "upstream resets": 70, "slow client": 28,
         "slow upstream": 28, "silent": 4}  # fmt: skip


class Fault(Exception):
    pass


@dataclass
class Role:
    """What one end of a connection does."""

    sends: memoryview
    is_slow: bool
    resets_after: int | None


def plan(number: int) -> tuple[str, Role, Role]:
    """The kind of a connection, and the roles of its client and its upstream."""
    dice = random.Random(number)
    kind = dice.choices(list(KINDS), list(KINDS.values()))[0]

    def role(side: str, other: str) -> Role:
        size = 4 << 20 if kind == f"slow {other}" else int(2 ** dice.uniform(0, 18)) - 1
        start = dice.randrange(len(NOISE) - size)
        resets_after = dice.randint(0, size) if kind == f"{side} resets" else None
        return Role(memoryview(NOISE)[start : start + size], kind == f"slow {side}", resets_after)

    return kind, role("client", "upstream"), role("upstream", "client")


async def send(end: socket.socket, role: Role) -> None:
    await asyncio.get_running_loop().sock_sendall(end, role.sends[: role.resets_after])
    if role.resets_after is None:
        end.shutdown(socket.SHUT_WR)


async def receive(end: socket.socket, expected: memoryview, is_slow: bool) -> int:
    """Checks what comes, up to the end of the stream, and returns how much that was."""
    count = 0
    while data := await asyncio.get_running_loop().sock_recv(end, 1 << 16):
        if data != expected[count : count + len(data)].tobytes():
            raise Fault(f"wrong bytes after {count}")
        count += len(data)
        if is_slow:
            await asyncio.sleep(0.02)
    return count


async def play(end: socket.socket, role: Role, other: Role) -> bool:
    """Plays one end, and returns whether it got its whole stream."""
    receiving = asyncio.ensure_future(receive(end, other.sends, role.is_slow))
    try:
        await send(end, role)
        if role.resets_after is not None:
            end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return False
        # A reset is reported once. If the send had got it, this end would not be here.
        if (count := await receiving) != len(other.sends):
            raise Fault(f"a stream of {len(other.sends)} bytes ended cleanly after {count}")
        return True
    except OSError:
        if other.resets_after is None:
            raise
        return False
    finally:
        receiving.cancel()
        (outcome,) = await asyncio.gather(receiving, return_exceptions=True)
        if isinstance(outcome, Fault):
            raise outcome


async def await_reset(end: socket.socket) -> None:
    try:
        await asyncio.get_running_loop().sock_recv(end, 1)
    except ConnectionResetError:
        return
    raise Fault("a silent connection was not reset")


@dataclass
class Soak:
    port: int = 0
    numbers: Iterator[int] = field(default_factory=itertools.count)
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    serving: set[asyncio.Task[None]] = field(default_factory=set)

    async def judge(self, number: int, side: str, end: socket.socket) -> None:
        kind, client, upstream = plan(number)
        role, other = (client, upstream) if side == "client" else (upstream, client)
        work: Awaitable[bool | None]
        work = await_reset(end) if kind == "silent" else play(end, role, other)
        try:
            if await asyncio.wait_for(work, PATIENCE):
                self.counts["whole streams"] += 1
                self.counts["bytes in them"] += len(other.sends)
        except (Fault, OSError, asyncio.TimeoutError) as error:
            self.faults.append(f"connection {number} ({kind}), at the {side}: {error!r}")
        self.counts[kind] += side == "client"

    async def be_client(self, until: float) -> None:
        loop = asyncio.get_running_loop()
        while time.monotonic() < until and not self.faults:
            number = next(self.numbers)
            with small_socket() as end:
                await loop.sock_connect(end, ("127.0.0.1", self.port))
                await loop.sock_sendall(end, HEADER.pack(number))
                await self.judge(number, "client", end)
            # Every client rests until the same beat, so they come in bursts that pass the limit.
            await asyncio.sleep(-time.monotonic() % PAUSE)

    async def serve(self, end: socket.socket) -> None:
        with end:
            try:
                header = await asyncio.get_running_loop().sock_recv(end, HEADER.size)
            except ConnectionResetError:
                return  # the client's reset overtook its header
            if len(header) == HEADER.size:
                await self.judge(HEADER.unpack(header)[0], "upstream", end)
            else:
                self.faults.append(f"a stream ended cleanly in its header: {header!r}")

    async def be_upstream(self, listener: socket.socket) -> None:
        while True:
            end, _ = await asyncio.get_running_loop().sock_accept(listener)
            task = asyncio.create_task(self.serve(end))
            self.serving.add(task)
            task.add_done_callback(self.serving.discard)

    async def read_log(self, log: asyncio.StreamReader) -> None:
        usual = r"(client|upstream) failed: .*(reset|pipe|not connected)|sides idle|draining 0 "
        while line := (await log.readline()).decode():
            if not re.search(usual, line):
                self.faults.append(f"the relay logged {line!r}")


def small_socket() -> socket.socket:
    """One that takes in little, so that a slow reader soon stalls the relay's writes."""
    made = socket.socket()
    made.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
    made.setblocking(False)
    return made


def descriptors(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


def memory_kib(pid: int) -> int:
    """The most that it has held: the resident size itself swings with what malloc trims."""
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])


async def run_rounds(soak: Soak, pid: int, seconds: float) -> None:
    at_rest = descriptors(pid)
    memory = []
    for number in range(1, ROUNDS + 1):
        until = time.monotonic() + seconds / ROUNDS
        await asyncio.gather(*(soak.be_client(until) for _ in range(CLIENTS)))
        # Shorter than the idle timeout, which would clear away a connection that is stuck.
        until = time.monotonic() + IDLE_SECONDS / 2
        while (soak.serving or descriptors(pid) != at_rest) and time.monotonic() < until:
            await asyncio.sleep(0.05)
        memory.append(memory_kib(pid))
        print(f"round {number}: {descriptors(pid)} descriptors, peak {memory[-1]} KiB", flush=True)
        if descriptors(pid) != at_rest:
            soak.faults.append(f"it began with {at_rest} descriptors")
        if soak.faults:
            return
    if memory[-1] > memory[1] + SLACK_KIB:
        soak.faults.append(f"its memory grew from {memory[1]} to {memory[-1]} KiB")
    soak.faults += [f"too short for any {kind!r}" for kind in KINDS if not soak.counts[kind]]


async def main(program: str, seconds: str = "600") -> int:
    soak = Soak()
    listener = small_socket()
    listener.bind(("127.0.0.1", 0))
    listener.listen()
    relay = await asyncio.create_subprocess_exec(
        *(program, "-i", str(IDLE_SECONDS), "127.0.0.1:0", "%s:%d" % listener.getsockname()),
        stderr=asyncio.subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (DESCRIPTORS, DESCRIPTORS)),
    )
    assert relay.stderr
    try:
        print((await relay.stderr.readline()).decode(), end="")
        soak.port = int((await relay.stderr.readline()).split()[-1])
        upstream = asyncio.create_task(soak.be_upstream(listener))
        log = asyncio.create_task(soak.read_log(relay.stderr))
        await run_rounds(soak, relay.pid, float(seconds))
        upstream.cancel()
        relay.terminate()
        if status := await asyncio.wait_for(relay.wait(), PATIENCE):
            soak.faults.append(f"the relay ended with status {status}")
        await log
    finally:
        if relay.returncode is None:
            relay.kill()
    print(", ".join(f"{name}: {count}" for name, count in sorted(soak.counts.items())))
    print("\n".join(soak.faults) or "passed")
    return 1 if soak.faults else 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main(*sys.argv[1:])) if len(sys.argv) in (2, 3) else __doc__)
