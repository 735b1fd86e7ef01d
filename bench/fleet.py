"""Many real command replicas, each an nginx of one process."""

import json
import statistics
import time

from bench.isolation import Figures
from bench.load import get, wait_for
from bench.systems import Muster
from bench.trials import time_recovery

RECOVERIES = 5
STATUSES = 21


class Small(Muster):
    size = 100


class Large(Small):
    size = 1000


def life(system: Small, seconds: int) -> Figures:
    began = time.monotonic()
    system.front_nginx(system.size)
    # A status costs more with more replicas, so asking takes the same share of either start.
    every_s = system.size / 5000
    wait_for(lambda: system.running_replicas() == system.size, "the replicas", every_s)
    start_s = time.monotonic() - began

    before = _answering_pids(system)
    status_s = statistics.median(_time_status(system) for _ in range(STATUSES))
    recovery_s = statistics.median(_recover(system) for _ in range(RECOVERIES))
    if _answering_pids(system) != before:
        raise RuntimeError("a recovery replaced replicas")
    return {"start_s": start_s, "recovery_ms": recovery_s * 1e3, "status_ms": status_s * 1e3}


def _answering_pids(system: Small) -> set[int]:
    application = json.loads(system.status_text())["applications"]["default"]
    (deployment,) = application["deployments"].values()
    for replica in deployment["replicas"]:
        if get(f"http://127.0.0.1:{replica['port']}/") != b"ok":
            raise RuntimeError(f"rank {replica['rank']} does not answer")
    return {replica["pid"] for replica in deployment["replicas"]}


def _time_status(system: Small) -> float:
    began = time.monotonic()
    if system.status_text() is None:
        raise RuntimeError("a status failed")
    return time.monotonic() - began


def _recover(system: Small) -> float:
    time.sleep(0.6)  # What follows one recovery is not part of the next.
    return time_recovery(system, system.size)
