"""bide_retrofit: the old command and the new one, side by side."""

import time
import unittest

from demo import DemoTest, program, run

RETROFIT = program("bide_retrofit")


class Retrofit(DemoTest):
    def setUp(self):
        self.port = int(self.expect(self.start(RETROFIT, "0"), r"port (\d+)")[1])

    def say(self, text):
        connection = self.connect(self.port)
        connection.sendall(text)
        return connection, self.keep(connection.makefile())

    def test_the_old_command_is_served_during_a_countdown(self):
        started = time.monotonic()
        _, replies = self.say(b"countdown 2\r\nping\n")
        self.assertEqual([replies.readline() for _ in range(4)], ["pong\n", "2\n", "1\n", "liftoff\n"])
        self.assertGreaterEqual(time.monotonic() - started, 0.5)

    def test_the_next_client_sees_nothing_of_a_countdown_that_was_left(self):
        connection, replies = self.say(b"countdown 1000\n")
        self.assertEqual(replies.readline(), "1000\n")
        replies.close()
        connection.close()
        _, replies = self.say(b"countdown 2\n")
        self.assertEqual([replies.readline() for _ in range(3)], ["2\n", "1\n", "liftoff\n"])

    def test_bad_input_is_answered(self):
        _, replies = self.say(b"countdown -1\n" + b"x" * 5000 + b"\n")
        self.assertIn("from 1 to 1000", replies.readline())
        self.assertEqual(replies.readline(), "unknown command\n")

    def test_bad_arguments_and_a_taken_port_are_explained(self):
        for argument, status, text in [("http", 2, "usage"), (str(self.port), 1, "in use")]:
            result = run(RETROFIT, argument)
            self.assertEqual(result.returncode, status)
            self.assertIn(text, result.stderr)


if __name__ == "__main__":
    unittest.main()
