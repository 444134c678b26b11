"""Running a demo as a server on loopback, for the tests beside this file."""

import os
import re
import socket
import subprocess
import unittest

PATIENCE = 20  # seconds; only a test that fails waits this long


def program(name):
    return os.path.join(os.environ["BIDE_BIN"], name)


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=3 * PATIENCE, **options)


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


class DemoTest(unittest.TestCase):
    def keep(self, thing):
        """Closes `thing` when the test ends."""
        self.addCleanup(thing.close)
        return thing

    def start(self, *command, **options):
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
        )
        self.keep(process.stdout)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def expect(self, process, pattern):
        """Reads the log up to the first line that matches."""
        seen = []
        for line in process.stdout:
            if found := re.search(pattern, line):
                return found
            seen.append(line)
        return self.fail(f"no {pattern!r} in {seen}")

    def listen(self, backlog=128):
        listener = self.keep(socket.create_server(("127.0.0.1", 0), backlog=backlog))
        listener.settimeout(PATIENCE)
        return listener

    def closed_port(self):
        """A port that is ours, and on which nothing listens."""
        holder = self.keep(socket.socket())
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    def connect(self, port):
        return self.keep(socket.create_connection(("127.0.0.1", port), PATIENCE))

    def accept(self, listener):
        connection = self.keep(listener.accept()[0])
        connection.settimeout(PATIENCE)
        return connection
