"""What the tasks and actors of the tests call. Workers import this, so it imports little."""

import os
import time

import muster as ray


def node():
    return ray.get_runtime_context().get_node_id()


def attempt():
    return ray.get_runtime_context().get_attempt_number()


class Journal:
    """Lines in a file, which any process can add to or wait for, and which outlive a crash."""

    def __init__(self, path):
        self._path = path
        path.touch()

    def add(self, line):
        with self._path.open("a") as file:
            file.write(f"{line}\n")

    def lines(self):
        return self._path.read_text().splitlines()

    def wait_for(self, line, count=1):
        deadline = time.monotonic() + 60
        while self.lines().count(line) < count:
            assert time.monotonic() < deadline, f"no {line!r} in {self.lines()}"
            time.sleep(0.005)


@ray.remote
def echo(value=None):
    return value


@ray.remote
def hold(journal, name="holding"):
    """Runs until the journal says "go"."""
    journal.add(name)
    journal.wait_for("go")
    return os.getpid()


@ray.remote
class Counter:
    def __init__(self, count=0):
        self.count = count

    def add(self, amount=1):
        self.count += amount
        return self.count

    def run(self, function):
        return function()
