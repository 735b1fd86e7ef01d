"""Clients: wrk for load, h2load for a fixed rate, and single requests for waiting."""

import dataclasses
import http.client
import json
import subprocess
import tempfile
import time
import urllib.parse
from collections.abc import Callable
from pathlib import Path

PATIENCE_S = 180
FIXED_RATE = 1000


@dataclasses.dataclass(frozen=True)
class Load:
    requests: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.requests / self.seconds


def run_wrk(url: str, clients: int, seconds: int, body: str | None = None) -> Load:
    """GETs, or POSTs of `body`. Fails if any does, since errors can be quicker than answers."""
    script = Path(__file__).with_name("summary.lua")
    command = ["wrk", "-t1", f"-c{clients}", f"-d{seconds}s", "--timeout=30s", f"-s{script}", url]
    command += [body] if body else []
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    summary = json.loads(output.splitlines()[-1])
    if summary["errors"] or not summary["requests"]:
        raise RuntimeError(f"requests failed:\n{output}")
    return Load(summary["requests"], summary["microseconds"] / 1e6)


def latencies_us(url: str, seconds: int) -> list[int]:
    """Of requests sent at FIXED_RATE, after a second of warm-up. Fails if any request does.

    The clients start one request's interval apart, so that they send in turn and not in bursts.
    """
    clients, requests = 50, FIXED_RATE * (1 + seconds)
    with tempfile.NamedTemporaryFile("r") as log:
        command = ["h2load", "--h1", f"-c{clients}", f"-n{requests}", f"--log-file={log.name}"]
        command += [f"--rps={FIXED_RATE / clients}", "-r1", f"--rate-period={1000 // FIXED_RATE}ms"]
        subprocess.run([*command, url], check=True, timeout=PATIENCE_S + seconds)
        replies = [line.split() for line in log]
    good = [int(microseconds) for _, status, microseconds, *_ in replies if status == "200"]
    if len(good) != requests:
        raise RuntimeError(f"{requests - len(good)} of {requests} requests failed")
    return good[FIXED_RATE:]


def get(url: str, headers: dict[str, str] | None = None) -> bytes | None:
    """The body of a 200, or None."""
    return _ask("GET", url, None, headers or {})


def post(url: str, text: str) -> bytes | None:
    """Like `get`, with a body of JSON."""
    return _ask("POST", url, text, {"Content-Type": "application/json"})


def _ask(method: str, url: str, body: str | None, headers: dict[str, str]) -> bytes | None:
    parts = urllib.parse.urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=PATIENCE_S)
    try:
        connection.request(method, parts.path, body, headers)
        reply = connection.getresponse()
        return reply.read() if reply.status == 200 else None
    except ConnectionError:
        return None
    finally:
        connection.close()


def wait_for(condition: Callable[[], bool], what: str, every_s: float = 0.005) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(every_s)
