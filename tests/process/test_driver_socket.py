"""What a controller does with drivers that speak badly, or not at all."""

import contextlib
import json
import socket
import sys
import uuid
from pathlib import Path

import pytest

from harness import PATIENCE_S, Muster


class Driver:
    def __init__(self, muster):
        status = muster.api("GET", "/api/muster/v1/status").json()
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE_S)
        self.socket.connect(status["tasks_socket"].replace("@", "\0"))
        self.lines = self.socket.makefile("rb")
        self.key_file = Path(status["tasks_key_file"])

    def close(self):
        self.lines.close()
        self.socket.close()

    def ask(self, kind, **fields):
        return self.send(json.dumps({"v": 1, "type": kind, **fields}).encode())

    def send(self, line):
        self.socket.sendall(line + b"\n")
        return json.loads(self.lines.readline())

    def hello(self, **fields):
        usual = {"driver": uuid.uuid4().hex, "key": self.key_file.read_text()}
        return self.ask("hello", **usual | fields, job={"python": sys.executable})


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with contextlib.closing(Muster(tmp_path_factory.mktemp("service"))) as muster:
        muster.start()
        muster.wait_until(lambda: answers(muster), "the controller's socket")
        yield muster


def answers(muster):
    with contextlib.suppress(ConnectionError), contextlib.closing(Driver(muster)):
        return True


@pytest.fixture
def driver(service):
    with contextlib.closing(Driver(service)) as driver:
        yield driver


def test_the_key_is_private_and_nothing_is_heard_without_it(service, driver):
    assert driver.key_file.stat().st_mode & 0o077 == 0
    assert "key is not this service's" in driver.hello(key="")["reason"]
    with contextlib.closing(Driver(service)) as rude:
        assert "must be a hello" in rude.ask("ask_lease", lease=1)["reason"]


def test_a_driver_that_was_given_up_is_told_so(driver):
    assert "given this driver up" in driver.hello(resumed=True)["reason"]


@pytest.mark.parametrize(
    "line",
    [
        b"",
        b"\xff\x00",
        b"[" * 500_000 + b"]" * 500_000,
        b'{"v": 2, "type": "leave"}',
        b'{"v": 1, "type": "dance"}',
        b'{"v": 1, "type": "ask_lease", "lease": "one"}',
        b'{"v": 1, "type": "list", "what": "secrets"}',
        b'{"v": 1, "type": "check_task", "options": "%b"}' % (b" " * 3_000_000),
    ],
    ids=["empty", "binary", "deep", "newer", "unknown", "mistyped", "enumerator", "long"],
)
def test_a_malformed_message_costs_only_its_driver_what_it_held(service, driver, line):
    with contextlib.closing(Driver(service)) as witness:
        assert witness.hello()["type"] == driver.hello()["type"] == "welcome"
        made = driver.ask("create_group", group="g1", options='{"bundles": [{"CPU": 1}]}')
        assert made["error"] == ""
        while json.loads(driver.lines.readline())["state"] != "created":
            pass

        assert driver.send(line)["type"] == "dismissed"
        service.wait_until(
            lambda: witness.ask("list", what="nodes")["nodes"][0]["available"] == {"CPU": 16},
            "the group's room",
        )
