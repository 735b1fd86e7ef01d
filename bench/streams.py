"""Many token streams held open at once, through the gateway and straight from their server."""

import asyncio
import gc
import resource
import statistics
import sys
import time

import httptools
import uvloop

from bench.isolation import ROOT, Figures
from bench.load import get, wait_for
from bench.systems import Muster, System

STREAMS = 10_000
OPENED_A_SECOND = 2000
TOKEN_PERIOD_S = 1
REQUEST = b"GET /tokens HTTP/1.1\r\nHost: bench\r\n\r\n"


def _server(port: str) -> list[str]:
    return [sys.executable, str(ROOT / "bench" / "token_server.py"), port, str(TOKEN_PERIOD_S)]


class Gateway(Muster):
    def start(self) -> None:
        self.front(_server("$(PORT)"), max_ongoing_requests=STREAMS)

    def gateway_bytes(self) -> int:
        return self.proxy_process().memory_info().rss


class Direct(System):
    def start(self) -> None:
        self.spawn(*_server("8000"))

    def gateway_bytes(self) -> int:
        return 0


class Stream(asyncio.Protocol):
    """A client that checks each token, and notes how long it waited."""

    def __init__(self) -> None:
        self.first_token_s = float("inf")
        self.fault = ""
        self._tokens, self._unread, self._longest_wait_s = 0, b"", 0.0
        self._waiting_since = time.monotonic()
        self._parser = httptools.HttpResponseParser(self)

    def longest_wait_s(self, now: float) -> float:
        return max(self._longest_wait_s, now - self._waiting_since)

    def connection_made(self, transport: asyncio.Transport) -> None:
        transport.write(REQUEST)

    def connection_lost(self, error: Exception | None) -> None:
        self.fault = self.fault or f"was closed: {error}"

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_body(self, data: bytes) -> None:
        if (status := self._parser.get_status_code()) != 200:
            self.fault = f"got {status}: {data!r}"
        *events, self._unread = (self._unread + data).split(b"\n\n")
        for event in events:
            if event != b"data: %d" % self._tokens:
                self.fault = f"got {event!r} as token {self._tokens}"
            now = time.monotonic()
            if self._tokens == 0:
                self.first_token_s = now - self._waiting_since
            self._longest_wait_s, self._waiting_since = self.longest_wait_s(now), now
            self._tokens += 1


def held_open(system: Gateway | Direct, seconds: int) -> Figures:
    count = _make_room()
    system.start()
    wait_for(lambda: get(system.url) == b"ok", "the first reply")
    gc.disable()  # A collection among so many clients would look like a stall.
    return uvloop.run(_hold_open(system, count, seconds))


def _make_room() -> int:
    """Returns how many streams the hard limit on open files leaves a gateway room for."""
    _, files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, files))
    # Each takes two, and the gateway keeps some for itself and an eighth for handle calls.
    room = (files - 400) // 2 * 7 // 8
    return min(STREAMS, room // 100 * 100)


async def _hold_open(system: Gateway | Direct, count: int, seconds: int) -> Figures:
    bytes_before = system.gateway_bytes()
    streams = await _open(count)
    await asyncio.sleep(seconds)
    now = time.monotonic()
    if faults := [stream.fault for stream in streams if stream.fault]:
        raise RuntimeError(f"{len(faults)} streams failed. The first {faults[0]}")
    return {
        "streams": count,
        "longest_wait_ms": max(stream.longest_wait_s(now) for stream in streams) * 1e3,
        "first_token_ms": statistics.median(stream.first_token_s for stream in streams) * 1e3,
        "each_kb": (system.gateway_bytes() - bytes_before) / count / 1e3,
    }


async def _open(count: int) -> list[Stream]:
    """At a steady rate, whether or not the earlier ones have been answered."""
    loop = asyncio.get_running_loop()
    began, connecting = loop.time(), []
    for index in range(count):
        await asyncio.sleep(began + index / OPENED_A_SECOND - loop.time())
        stream = Stream()
        connection = loop.create_connection(lambda stream=stream: stream, "127.0.0.1", 8000)
        connecting.append(loop.create_task(connection))
    return [(await task)[1] for task in connecting]
