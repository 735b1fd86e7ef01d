"""Measurements of one system. Each runs in a namespace of its own, and returns named figures."""

import json
import os
import statistics
import subprocess
import time

import psutil

from bench.isolation import ROOT, Figures
from bench.load import get, latencies_us, post, run_wrk, wait_for
from bench.peers import Peer
from bench.systems import NoProxy, Proxy, Serving, System

CLIENTS = 64
SWEEP = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512)
RECOVERED_REPLICAS = 10


def no_op(system: Serving, seconds: int) -> Figures:
    began = time.monotonic()
    system.serve_no_op(replicas=1)
    _await_reply(system.url)
    start_s = time.monotonic() - began
    run_wrk(system.url, CLIENTS, seconds=1)
    rate = run_wrk(system.url, CLIENTS, seconds).rate
    others = [process for process in psutil.process_iter() if process.pid != os.getpid()]
    memory = sum(_pss(process) for process in others)
    return {"rate": rate, "start_s": start_s, "memory_mb": memory / 1e6}


def gets(system: Serving | Peer, seconds: int) -> Figures:
    system.serve_no_op()
    _await_reply(system.url)
    run_wrk(system.url, CLIENTS, seconds=1)
    return {"rate": run_wrk(system.url, CLIENTS, seconds).rate}


def posts(system: Serving | Peer, seconds: int) -> Figures:
    """For a comparison with servers that take nothing but a POST."""
    system.serve_no_op()
    wait_for(lambda: post(system.url, "{}") == b"ok", "the first reply", every_s=0.1)
    run_wrk(system.url, CLIENTS, seconds=1, body="{}")
    return {"rate": run_wrk(system.url, CLIENTS, seconds, body="{}").rate}


def latency(system: Proxy | NoProxy, seconds: int) -> Figures:
    system.front_nginx()
    _await_reply(system.url)
    percentiles = statistics.quantiles(latencies_us(system.url, seconds), n=100)
    return {"p50": percentiles[49], "p99": percentiles[98]}


def proxy(system: Proxy, seconds: int) -> Figures:
    system.front_nginx()
    _await_reply(system.url)
    run_wrk(system.url, CLIENTS, seconds=1)
    process = system.proxy_process()
    before = _cpu_s(process)
    load = run_wrk(system.url, CLIENTS, seconds)
    return {"cpu_us": (_cpu_s(process) - before) / load.requests * 1e6, "rate": load.rate}


def sweep(system: Serving, seconds: int) -> Figures:
    system.serve_no_op(replicas=1)
    _await_reply(system.url)
    run_wrk(system.url, CLIENTS, seconds=1)
    # Each figure includes opening its connections, so a very short run is unfair to many clients.
    return {str(clients): run_wrk(system.url, clients, seconds).rate for clients in SWEEP}


def recovery(system: Serving, seconds: int) -> Figures:
    def is_whole() -> bool:
        return system.running_replicas() == RECOVERED_REPLICAS

    system.serve_no_op(RECOVERED_REPLICAS)
    wait_for(is_whole, "the replicas", every_s=0.1)
    time.sleep(seconds)  # What follows a start is not part of a recovery.
    return {"recovery_s": time_recovery(system, RECOVERED_REPLICAS)}


def time_recovery(system: Serving, replicas: int) -> float:
    controller = system.controller_process()
    began = time.monotonic()
    controller.kill()
    wait_for(lambda: system.running_replicas(after=controller) == replicas, "recovery")
    return time.monotonic() - began


def core(system: System, seconds: int) -> Figures:
    return json.loads(subprocess.check_output([ROOT / "build/release/bin/muster-core-bench"]))


def placement(system: System, seconds: int) -> Figures:
    return json.loads(subprocess.check_output([ROOT / "build/release/bin/muster-placement-bench"]))


def _await_reply(url: str) -> None:
    wait_for(lambda: get(url) == b"ok", "the first reply")


def _cpu_s(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system


def _pss(process: psutil.Process) -> int:
    try:
        return process.memory_full_info().pss
    except psutil.NoSuchProcess:
        return 0
