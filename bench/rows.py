"""The rows of the report. To add one, write a trial and a function here that compares systems."""

import dataclasses
from collections.abc import Callable

from bench import batching, fleet, peers, streams, trials, waking
from bench.composition import composed
from bench.isolation import Figures
from bench.load import FIXED_RATE
from bench.ray_serve import NewestRay, NewestRayBehindHAProxy, RayServe
from bench.results import Result, Settings, medians
from bench.systems import HAProxy, Muster, NoProxy, System
from bench.tasks import MusterTasks, RayTasks, task_footprint, task_rates


def rate(settings: Settings) -> Result:
    ours, ray = (f["rate"] for f in medians(trials.no_op, settings, Muster, RayServe))
    return Result("Requests a second", ours, ray, "Ray Serve 2.54, direct ingress", at_least=3)


def start(settings: Settings) -> Result:
    ours, ray = (f["start_s"] for f in medians(trials.no_op, settings, Muster, RayServe))
    return Result("Command to first reply, s", ours, ray, "Ray Serve 2.54", at_most=0.1)


def memory(settings: Settings) -> Result:
    ours, ray = (f["memory_mb"] for f in medians(trials.no_op, settings, Muster, RayServe))
    return Result("Memory of all processes, MB", ours, ray, "Ray Serve 2.54", at_most=0.1)


def cpu(settings: Settings) -> Result:
    ours, haproxy = (f["cpu_us"] for f in medians(trials.proxy, settings, Muster, HAProxy))
    return Result("Gateway CPU a request, µs", ours, haproxy, "HAProxy", at_most=1)


def _added_latency(settings: Settings, percentile: str) -> Result:
    figures = medians(trials.latency, settings, Muster, HAProxy, NoProxy)
    ours, haproxy, direct = (f[percentile] for f in figures)
    title = f"Added to {percentile} latency at {FIXED_RATE:,} a second, µs"
    return Result(title, ours - direct, haproxy - direct, "HAProxy")


def p50(settings: Settings) -> Result:
    return _added_latency(settings, "p50")


def p99(settings: Settings) -> Result:
    return _added_latency(settings, "p99")


def uvicorn(settings: Settings) -> Result:
    ours, bare = (f["rate"] for f in medians(trials.gets, settings, Muster, peers.Uvicorn))
    return Result("Requests a second", ours, bare, peers.Uvicorn.label, at_least=1)


def _against_fastest(settings: Settings, *modes: type[peers.Peer | NewestRay]) -> Result:
    ours, *theirs = (f["rate"] for f in medians(trials.posts, settings, Muster, *modes))
    fastest, label = max(zip(theirs, (mode.label for mode in modes), strict=True))
    return Result("POSTs a second", ours, fastest, label, at_least=1)


def newest_ray(settings: Settings) -> Result:
    return _against_fastest(settings, NewestRay, NewestRayBehindHAProxy)


def litserve(settings: Settings) -> Result:
    return _against_fastest(settings, peers.LitServe, peers.BatchingLitServe)


def mosec(settings: Settings) -> Result:
    return _against_fastest(settings, peers.Mosec)


def mosec_batching(settings: Settings) -> Result:
    return _against_fastest(settings, peers.BatchingMosec)


def batches(settings: Settings) -> Result:
    (rates,) = medians(batching.embeddings, settings, waking.Demo)
    title = "Batched MiniLM embeddings a second"
    return Result(title, rates["served"], rates["plain"], "a plain loop", at_least=0.95)


def _streams(settings: Settings) -> tuple[str, Figures, Figures]:
    ours, direct = medians(streams.held_open, settings, streams.Gateway, streams.Direct)
    return f"{ours['streams']:,.0f} open streams", ours, direct


def stalls(settings: Settings) -> Result:
    many, ours, _ = _streams(settings)
    title, period_ms = f"Longest wait for a token in {many}, ms", streams.TOKEN_PERIOD_S * 1e3
    return Result(title, ours["longest_wait_ms"], period_ms, "the time between tokens", at_most=2)


def stream_memory(settings: Settings) -> Result:
    many, ours, _ = _streams(settings)
    title = f"Gateway memory for each of {many}, KB"
    return Result(title, ours["each_kb"], 32, "the budget", at_most=1)


def first_token(settings: Settings) -> Result:
    many, ours, direct = _streams(settings)
    title = f"Time to the first token of {many}, ms"
    return Result(title, ours["first_token_ms"], direct["first_token_ms"], "with no gateway")


def _growth(settings: Settings, figure: str, title: str) -> Result:
    large, small = (f[figure] for f in medians(fleet.life, settings, fleet.Large, fleet.Small))
    title, at_most = title.format(fleet.Large.size), fleet.Large.size // fleet.Small.size
    return Result(title, large, small, f"{fleet.Small.size} replicas", at_most=at_most)


def fleet_start(settings: Settings) -> Result:
    return _growth(settings, "start_s", "Cold start of {:,} command replicas, s")


def fleet_recovery(settings: Settings) -> Result:
    return _growth(settings, "recovery_ms", "Controller killed to RUNNING with {:,} replicas, ms")


def fleet_status(settings: Settings) -> Result:
    return _growth(settings, "status_ms", "Status of {:,} replicas, ms")


def sweep(settings: Settings) -> Result:
    (rates,) = medians(trials.sweep, settings, Muster)
    peak = max(rates, key=rates.__getitem__)
    title = "Requests a second at 512 clients"
    return Result(title, rates["512"], rates[peak], f"its peak, at {peak}", at_least=0.9)


def recovery(settings: Settings) -> Result:
    ours, ray = (f["recovery_s"] for f in medians(trials.recovery, settings, Muster, RayServe))
    return Result("Controller killed to RUNNING, s", ours, ray, "Ray Serve 2.54", at_most=0.1)


def wake(settings: Settings) -> Result:
    (times,) = medians(waking.wake, settings, waking.SleepingDemo)
    title = "Waking MiniLM from zero, s"
    return Result(title, times["wake_s"], times["script_s"], "a plain script", at_most=1.2)


def wake_fastapi(settings: Settings) -> Result:
    (times,) = medians(waking.wake, settings, waking.SleepingDemo)
    title, peer = "Waking MiniLM from zero, s", "that script, with the demo's FastAPI import"
    return Result(title, times["wake_s"], times["with_fastapi_s"], peer, at_most=1.2)


def core(settings: Settings) -> Result:
    (cost,) = medians(trials.core, settings, System)
    title = "Replacing one of 100,000 replicas in the core, µs"
    return Result(title, cost["large_us"], cost["small_us"], "one of 1,000", at_most=2)


def placement(settings: Settings) -> Result:
    (ms,) = medians(trials.placement, settings, System)
    title = "Placing 1,000 gangs of 8 on 5,000 nodes, ms"
    results = [
        Result(title, ms[f"{way}_large_ms"], ms[f"{way}_small_ms"], "100 on 500", at_most=15)
        for way in ("at_once", "in_turn")
    ]
    return max(results, key=lambda result: result.ratio)


def _composed_rate(settings: Settings, figure: str, title: str, at_least: float) -> Result:
    ours, ray = (f[figure] for f in medians(composed, settings, Muster, RayServe))
    return Result(title, ours, ray, "Ray Serve 2.54, direct ingress", at_least=at_least)


def handles(settings: Settings) -> Result:
    return _composed_rate(settings, "calls", "Handle calls a second", at_least=3)


def pipeline(settings: Settings) -> Result:
    return _composed_rate(settings, "pipeline", "Requests a second through two stages", at_least=3)


def chunks(settings: Settings) -> Result:
    return _composed_rate(settings, "chunks", "Streamed chunks a second", at_least=2)


def body(settings: Settings) -> Result:
    return _composed_rate(settings, "bodies", "10 MB bodies a second", at_least=1)


def _task_rate(settings: Settings, figure: str, title: str) -> Result:
    ours, ray = (f[figure] for f in medians(task_rates, settings, MusterTasks, RayTasks))
    return Result(title, ours, ray, "Ray 2.54", at_least=2)


def tasks(settings: Settings) -> Result:
    return _task_rate(settings, "task", "Tasks a second, one at a time")


def task_pipeline(settings: Settings) -> Result:
    return _task_rate(settings, "tasks", "Tasks a second, pipelined")


def calls(settings: Settings) -> Result:
    return _task_rate(settings, "call", "Actor calls a second, one at a time")


def call_pipeline(settings: Settings) -> Result:
    return _task_rate(settings, "calls", "Actor calls a second, pipelined")


def task_memory(settings: Settings) -> Result:
    (mb,) = medians(task_footprint, dataclasses.replace(settings, rounds=1), MusterTasks)
    title = "Memory after a million tasks, MB"
    return Result(title, mb["late_mb"], mb["early_mb"], "after 100,000", at_most=1.1)


ROWS: dict[str, Callable[[Settings], Result]] = {
    row.__name__: row
    for row in (
        *(uvicorn, newest_ray, litserve, mosec, mosec_batching),
        *(rate, start, memory, sweep),
        *(cpu, p50, p99, stalls, stream_memory, first_token),
        *(batches, wake, wake_fastapi, handles, pipeline, chunks, body),
        *(recovery, fleet_start, fleet_recovery, fleet_status, core, placement),
        *(tasks, task_pipeline, calls, call_pipeline, task_memory),
    )
}
