"""The demo's deployment at full load, beside the same batches in a plain loop on the same cores."""

import json
import math
import os
import shutil
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from bench.isolation import ROOT, Figures
from bench.load import post, run_wrk, wait_for
from bench.waking import Demo

TEXT = "The night train to Vienna leaves from platform nine, just after the commuters have gone."
BODY = json.dumps({"text": TEXT})
BATCH_SIZE = 16  # The demo's.
CORES = len(os.sched_getaffinity(0))
CLIENTS = 3 * BATCH_SIZE * CORES  # A whole batch always waits at each replica.

Loop = subprocess.Popen[str]


def embeddings(system: Demo, seconds: int) -> Figures:
    seconds *= 2  # The batch that each end cuts must be a small share.
    system.start(num_replicas=CORES, max_ongoing_requests=2 * BATCH_SIZE)
    url = f"{system.url}embed"
    loops = [_start_loop(system) for _ in range(CORES)]
    expected, *_ = [json.loads(loop.stdout.readline()) for loop in loops]
    wait_for(lambda: system.running_replicas() == CORES, "the replicas", every_s=0.1)
    _warm_up(url, expected)

    def served() -> float:
        rate = run_wrk(url, CLIENTS, seconds, BODY).rate
        _wait_until_idle(url)
        return rate

    # In this order, a machine that is speeding up or slowing down favours neither.
    plain_rate = _run_loops(loops, seconds)
    served_rate = served() + served()
    plain_rate += _run_loops(loops, seconds)
    return {"served": served_rate / 2, "plain": plain_rate / 2}


def _start_loop(system: Demo) -> Loop:
    script = shutil.copy(ROOT / "bench" / "plain_batches.py", system.scratch)
    command = [sys.executable, script, TEXT, str(BATCH_SIZE)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, env=system.env, text=True, **pipes)


def _run_loops(loops: list[Loop], seconds: int) -> float:
    for loop in loops:
        print(seconds, file=loop.stdin, flush=True)
    return sum(int(loop.stdout.readline()) for loop in loops) / seconds


def _warm_up(url: str, expected: list[float]) -> None:
    """Also checks that these clients make the loop's batches, and get its embeddings."""
    with ThreadPoolExecutor(CLIENTS) as clients:
        replies = list(clients.map(lambda _: json.loads(post(url, BODY)), range(2 * CLIENTS)))
    if any(math.dist(expected, reply["embedding"]) > 1e-4 for reply in replies):
        raise RuntimeError("the loop and the deployment made different embeddings")
    if (size := statistics.mode(reply["batch_size"] for reply in replies)) != BATCH_SIZE:
        raise RuntimeError(f"the deployment's usual batch has {size} texts")


def _wait_until_idle(url: str) -> None:
    """Replicas take turns, and each answers only after the batch that wrk left running."""
    for _ in range(CORES):
        post(url, BODY)
