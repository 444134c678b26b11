"""bide_relay between clients and an upstream that the test plays itself, and a real Redis."""

import os
import random
import resource
import select
import signal
import socket
import struct
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from demo import PATIENCE, DemoTest, program, read_to_end, run

RELAY = program("bide_relay")


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


class Relay(DemoTest):
    def setUp(self):
        self.upstream = self.listen()

    def relay(self, *options, to=None, **process_options):
        to = to or f"127.0.0.1:{self.upstream.getsockname()[1]}"
        self.process = self.start(RELAY, *options, "127.0.0.1:0", to, **process_options)
        self.port = int(self.expect(self.process, r"listening on 127.0.0.1 port (\d+)")[1])

    def pair(self):
        return self.connect(self.port), self.accept(self.upstream)

    def assert_passes(self, source, sink):
        source.sendall(b"x")
        self.assertEqual(sink.recv(9), b"x")

    def assert_reset(self, connection):
        self.assertRaises(ConnectionResetError, connection.recv, 1)

    def test_bulk_data_passes_both_ways_at_once_on_one_thread(self):
        self.relay()
        ends = self.pair()
        data = [random.Random(seed).randbytes(20 << 20) for seed in range(2)]

        def send(i):
            ends[i].sendall(data[i])
            ends[i].shutdown(socket.SHUT_WR)

        with ThreadPoolExecutor(4) as threads:
            sending = threads.map(send, range(2))
            received = list(threads.map(read_to_end, ends))
            list(sending)
        self.assertTrue(received == data[::-1])
        self.assertEqual(len(os.listdir(f"/proc/{self.process.pid}/task")), 1)

    def test_either_side_can_half_close_and_go_on_reading(self):
        self.relay()
        for first, second in (self.pair(), self.pair()[::-1]):
            first.sendall(b"question")
            first.shutdown(socket.SHUT_WR)
            self.assertEqual(read_to_end(second), b"question")
            second.sendall(b"answer")
            second.close()
            self.assertEqual(read_to_end(first), b"answer")

    def test_a_reset_is_passed_on_and_its_side_is_named(self):
        self.relay()
        for culprit, side in enumerate(["client", "upstream"]):
            ends = self.pair()
            self.assert_passes(*ends)
            name = "127.0.0.1:%d" % ends[0].getsockname()[1]
            reset(ends[culprit])
            self.assert_reset(ends[1 - culprit])
            self.expect(self.process, f"{name}: {side} failed: .*reset")

    def test_a_refusing_upstream_is_named(self):
        port = self.closed_port()
        self.relay(to=f"127.0.0.1:{port}")
        with self.assertRaises(ConnectionResetError):
            self.connect(self.port).recv(1)
        self.expect(self.process, f"upstream failed: .*127.0.0.1:{port}.*refused")

    def test_an_upstream_that_does_not_answer_times_out(self):
        full = self.listen(backlog=0)
        self.connect(full.getsockname()[1])
        self.relay("-c", "0.1", to=f"127.0.0.1:{full.getsockname()[1]}")
        with self.assertRaises(ConnectionResetError):
            self.connect(self.port).recv(1)
        self.expect(self.process, "upstream failed: timed out")

    def test_the_upstream_may_be_a_name(self):
        self.relay(to=f"localhost:{self.upstream.getsockname()[1]}")
        self.assert_passes(*self.pair())

    def test_traffic_in_one_direction_holds_off_the_idle_timeout(self):
        self.relay("-i", "1")
        moved = time.monotonic()
        until = moved + 1.3
        client, server = self.pair()
        # If this process is held up the reset comes in the loop, but never within the timeout.
        with self.assertRaises(ConnectionError):
            while (now := time.monotonic()) < until:
                self.assert_passes(server, client)
                moved = now
                time.sleep(0.02)
            client.recv(1)
        self.assertGreaterEqual(time.monotonic() - moved, 1)
        self.expect(self.process, "both sides idle for 1 s")

    def test_a_client_over_the_limit_waits_for_a_free_slot(self):
        self.relay("-n", "2")
        first, _ = self.pair(), self.pair()
        third = self.connect(self.port)
        self.assertEqual(select.select([self.upstream], [], [], 0.1)[0], [])
        for end in first:
            end.close()
        self.assert_passes(third, self.accept(self.upstream))

    def test_a_low_descriptor_limit_delays_clients_and_loses_none(self):
        self.relay(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
        clients = [self.connect(self.port) for _ in range(40)]
        for client in clients:
            client.shutdown(socket.SHUT_WR)
        for _ in clients:
            with self.accept(self.upstream) as server:
                server.sendall(b"served")
        self.assertEqual([read_to_end(client) for client in clients], [b"served"] * 40)

    def drain(self, *options):
        self.relay(*options)
        ends = self.pair()
        self.assert_passes(*ends)
        self.process.terminate()
        self.expect(self.process, "draining 1 connections")
        return ends

    def test_sigterm_lets_connections_finish_and_refuses_new_ones(self):
        client, server = self.drain()
        self.assertRaises(ConnectionRefusedError, self.connect, self.port)
        self.assert_passes(server, client)
        client.close()
        server.close()
        self.assertEqual(self.process.wait(PATIENCE), 0)
        self.assertEqual(self.process.stdout.read(), "")

    def test_the_drain_ends_at_its_deadline(self):
        client, _ = self.drain("-d", "0.1")
        self.assert_reset(client)
        self.expect(self.process, "cutting off 1 connections")
        self.assertEqual(self.process.wait(PATIENCE), 0)

    def test_a_second_signal_ends_the_drain(self):
        self.drain("-d", "3600")
        self.process.send_signal(signal.SIGINT)
        self.assertEqual(self.process.wait(PATIENCE), 0)

    def test_sigusr1_shows_what_each_connection_waits_for(self):
        self.relay()
        ends = self.pair()
        self.assert_passes(*ends)
        self.process.send_signal(signal.SIGUSR1)
        self.expect(self.process, r"pump at .*session\.c:\d+")
        self.assert_passes(*ends)

    def test_bad_arguments_and_a_taken_port_are_explained(self):
        to = f"127.0.0.1:{self.closed_port()}"
        taken = f"127.0.0.1:{self.upstream.getsockname()[1]}"
        for arguments, status, text in [
            ([], 2, "usage"),
            (["8080", to], 2, "'8080' is not HOST:PORT"),
            (["127.0.0.1:0", "::1:80"], 2, "brackets"),
            (["127.0.0.1:65536", to], 2, "'65536' is not a port"),
            (["127.0.0.1:0", "[::1]:0"], 2, "'0' is not a port"),
            (["-n", "0", "127.0.0.1:0", to], 2, "'0' is not a count"),
            (["-i", "nan", "127.0.0.1:0", to], 2, "'nan' is not a number of seconds"),
            (["%s:0", to], 1, "%s"),
            ([taken, to], 1, taken),
        ]:
            with self.subTest(arguments):
                result = run(RELAY, *arguments)
                self.assertEqual(result.returncode, status)
                self.assertIn(text, result.stderr)


class Redis(DemoTest):
    def test_redis_benchmark_runs_through_the_relay(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = str(probe.getsockname()[1])
        server = self.start("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")
        self.expect(server, "Ready to accept connections")
        relay = self.start(RELAY, "127.0.0.1:0", f"127.0.0.1:{port}")
        through = ["-h", "127.0.0.1", "-p", self.expect(relay, r"listening on .* port (\d+)")[1]]

        result = run("redis-benchmark", *through, "-q", "-n", "5000", "-t", "set,get,incr", "-d", "2000")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual(run("redis-cli", *through, "get", "counter:__rand_int__").stdout, "5000\n")
        relay.terminate()
        self.assertEqual(relay.wait(PATIENCE), 0)
        self.assertNotIn("failed", relay.stdout.read())


if __name__ == "__main__":
    unittest.main()
