"""Paced clients that check every reply, and the account of which failures a kill excuses."""

import collections
import contextlib
import dataclasses
import http.client
import itertools
import json
import select
import threading
import time

from harness import PATIENCE_S, wait_for

WAYS = ("plain", "stream", "handle", "task")
PATHS = (*(f"/{app}/{way}" for app in ("chain", "steady") for way in WAYS), "/gang")
PAUSE_S = 0.1


@dataclasses.dataclass(frozen=True)
class Failure:
    path: str
    began: float
    ended: float
    error: str


@dataclasses.dataclass(frozen=True)
class Kill:
    paths: tuple[str, ...]  # The beginnings of those whose requests pass through the victim.
    signalled: float
    gone: float

    def excuses(self, failure):
        was_in_flight = failure.began <= self.gone and failure.ended >= self.signalled
        return was_in_flight and failure.path.startswith(self.paths)


class Traffic:
    """A keep-alive client for each path. They POST, so that no retry can hide a failure."""

    def __init__(self, port):
        self.kills = []
        self.failures = []
        self.last_reply = {}  # By path.
        self.sent = collections.Counter()  # By path, once they have ended.
        self._wrong = []
        self._ranks = {}  # By replica.
        self._port = port
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._client, args=[path]) for path in PATHS]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception):
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def check(self):
        """Waits until each client has ended a request that it began after this call."""
        goals = {path: self.sent[path] + 2 for path in PATHS}

        def behind():
            return [path for path in PATHS if self.sent[path] < goals[path]]

        wait_for(lambda: not behind(), lambda: f"replies on {behind()}")
        assert not self._wrong, self._wrong
        broken = [f for f in self.failures if not any(kill.excuses(f) for kill in self.kills)]
        assert not broken, f"no kill excuses {broken[:10]}; the last were {self.kills[-2:]}"

    def _client(self, path):
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=PATIENCE_S)
        with contextlib.closing(connection):
            for number in itertools.count():
                began = time.monotonic()
                try:
                    self._check_body(path, number, _post(connection, path, number))
                except (OSError, http.client.HTTPException) as error:
                    connection.close()
                    self.failures.append(Failure(path, began, time.monotonic(), repr(error)))
                except (AssertionError, ValueError, KeyError) as error:
                    self._wrong.append(f"{path} gave a wrong reply: {error!r}")
                self.sent[path] += 1
                if self._stop.wait(PAUSE_S):
                    return

    def _check_body(self, path, number, body):
        if path.endswith("stream"):
            assert list(map(int, body.split())) == list(range(number, number + 10)), body
            return
        reply = self.last_reply[path] = json.loads(body)
        assert reply["double"] == 2 * number, reply
        first_rank = self._ranks.setdefault(reply["replica"], reply["rank"])
        assert reply["rank"] == first_rank, f"{reply} had rank {first_rank}"


def _post(connection, path, number):
    # Like any pool, it does not reuse a connection that was closed while it was idle.
    if connection.sock and select.select([connection.sock], [], [], 0)[0]:
        connection.close()
    connection.request("POST", path, str(number))
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        raise http.client.HTTPException(f"{response.status} {body.decode()}")
    return body
