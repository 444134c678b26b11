"""bide_fetch against a web server on loopback."""

import os
import signal
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from demo import PATIENCE, DemoTest, program, run

FETCH = program("bide_fetch")
TOGETHER = 5
os.environ["no_proxy"] = "*"


class Handler(BaseHTTPRequestHandler):
    """/N gives N bytes; /together answers only once several requests are waiting."""

    protocol_version = "HTTP/1.1"
    barrier = threading.Barrier(TOGETHER, timeout=PATIENCE)

    def do_GET(self):
        name = self.path[1:]
        if name == "together":
            self.barrier.wait()
        body = bytes(int(name) if name.isdigit() else 0)
        self.send_response({"moved": 302, "missing": 404}.get(name, 200))
        self.send_header("Location", "/7")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


class Fetch(DemoTest):
    def setUp(self):
        server = Server(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.base = f"http://127.0.0.1:{server.server_port}/"

    def assert_fetches(self, expected):
        result = run(FETCH, *(self.base + path for path, _, _ in expected))
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        lines = [f"{status} {size} bytes {self.base}{path}" for path, status, size in expected]
        self.assertCountEqual(result.stdout.splitlines(), lines)

    def test_sizes_redirects_and_statuses(self):
        self.assert_fetches([("8000000", 200, 8000000), ("moved", 200, 7), ("missing", 404, 0)])

    def test_transfers_run_at_the_same_time(self):
        self.assert_fetches([("together", 200, 0)] * TOGETHER)

    def test_more_urls_than_run_at_once(self):
        self.assert_fetches([(str(size), 200, size) for size in range(100)])

    def test_a_failure_names_its_url_and_stops_no_other(self):
        bad = [f"http://127.0.0.1:{self.closed_port()}/", "file://" + os.path.abspath(__file__)]
        result = run(FETCH, *bad, self.base + "3")
        self.assertEqual((result.returncode, result.stdout), (1, f"200 3 bytes {self.base}3\n"))
        for url in bad:
            self.assertIn(f"bide_fetch: {url}: ", result.stderr)

    def test_sigint_cancels_a_transfer_that_hangs(self):
        silent = self.listen()
        process = self.start(FETCH, f"http://127.0.0.1:{silent.getsockname()[1]}/")
        self.assertIn(b"GET /", self.accept(silent).recv(999))
        process.send_signal(signal.SIGINT)
        self.expect(process, "cancelled")
        self.assertEqual(process.wait(PATIENCE), 1)

    def test_no_arguments_give_the_usage(self):
        result = run(FETCH)
        self.assertEqual((result.returncode, result.stderr), (2, "usage: bide_fetch URL...\n"))


if __name__ == "__main__":
    unittest.main()
