"""Runs a trial in new network, process and mount namespaces, with only loopback up.

Nothing that a peer sends can leave, every port is free, and the trial's end is the end of all that
it started.
"""

import fcntl
import json
import os
import pickle
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent

Figures = dict[str, float]
Trial = Callable[[Any, int], Figures]

_UNSHARE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 1
_LOG_TAIL = 4000


def run_isolated(trial: Trial, system: type, seconds: int) -> Figures:
    """Calls `trial(system(scratch_folder), seconds)` there."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        log = Path(scratch, "output.log")
        with log.open("wb") as output:
            child = subprocess.run(
                [*_UNSHARE, *as_root, sys.executable, "-m", "bench.isolation", scratch],
                input=pickle.dumps((trial, system, seconds)),
                stdout=output,
                stderr=output,
                cwd=ROOT,
                check=False,
            )
        if child.returncode != 0:
            tail = log.read_text(errors="replace")[-_LOG_TAIL:]
            sys.exit(f"{trial.__name__} failed on {system.__name__}:\n{tail}")
        return json.loads(Path(scratch, "figures.json").read_text())


def _inside(scratch: Path) -> None:
    if os.getpid() != 1:
        sys.exit("only run_isolated may start this")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    resolver = scratch / "resolv.conf"
    resolver.write_text("nameserver 127.0.0.1\n")
    subprocess.run(["mount", "--bind", resolver, "/etc/resolv.conf"], check=True)

    trial, system, seconds = pickle.load(sys.stdin.buffer)
    figures = trial(system(scratch), seconds)
    (scratch / "figures.json").write_text(json.dumps(figures))


if __name__ == "__main__":
    _inside(Path(sys.argv[1]))
