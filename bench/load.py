"""Clients: wrk for load, and single requests for waiting."""

import dataclasses
import http.client
import json
import subprocess
import time
import urllib.parse
from collections.abc import Callable
from pathlib import Path

PATIENCE_S = 180


@dataclasses.dataclass(frozen=True)
class Load:
    requests: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.requests / self.seconds


def run_wrk(url: str, clients: int, seconds: int) -> Load:
    """Fails if any request does, since errors can be quicker than answers."""
    script = Path(__file__).with_name("summary.lua")
    command = ["wrk", "-t1", f"-c{clients}", f"-d{seconds}s", "--timeout=30s", f"-s{script}", url]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    summary = json.loads(output.splitlines()[-1])
    if summary["errors"] or not summary["requests"]:
        raise RuntimeError(f"requests failed:\n{output}")
    return Load(summary["requests"], summary["microseconds"] / 1e6)


def get(url: str, headers: dict[str, str] | None = None) -> bytes | None:
    """The body of a 200, or None."""
    parts = urllib.parse.urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=PATIENCE_S)
    try:
        connection.request("GET", parts.path, headers=headers or {})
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
