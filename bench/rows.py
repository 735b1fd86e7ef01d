"""The rows of the report. To add one, write a trial and a function here that compares systems."""

import dataclasses
import functools
import statistics
import sys
from collections.abc import Callable

from bench import trials, waking
from bench.composition import composed
from bench.isolation import Figures, Trial, run_isolated
from bench.ray_serve import RayServe
from bench.systems import HAProxy, Muster, System
from bench.tasks import MusterTasks, RayTasks, task_footprint, task_rates


@dataclasses.dataclass(frozen=True)
class Settings:
    rounds: int
    seconds: int


@dataclasses.dataclass(frozen=True)
class Result:
    title: str
    ours: float
    theirs: float
    peer: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs

    @property
    def met(self) -> bool:
        if self.at_least is not None:
            return self.ratio >= self.at_least
        return self.at_most is not None and self.ratio <= self.at_most

    def as_markdown(self) -> str:
        target = f"at least {self.at_least}" if self.at_least else f"at most {self.at_most}"
        cells = [self.title, _show(self.ours), f"{_show(self.theirs)} ({self.peer})"]
        cells += [_show(self.ratio), target, "met" if self.met else "MISSED"]
        return f"| {' | '.join(cells)} |"


def _show(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"


@functools.cache
def medians(trial: Trial, settings: Settings, *systems: type[System]) -> list[Figures]:
    """Each system's figures. The systems take turns, and rows that share a trial run it once."""
    for system in systems:
        system.install()
    rounds = []
    for _ in range(settings.rounds):
        rounds.append([])
        for system in systems:
            figures = run_isolated(trial, system, settings.seconds)
            shown = ", ".join(f"{name}: {_show(figure)}" for name, figure in figures.items())
            print(f"{trial.__name__}, {system.__name__}: {shown}", file=sys.stderr)
            rounds[-1].append(figures)
    return [
        {name: statistics.median(run[name] for run in runs) for name in runs[0]}
        for runs in zip(*rounds, strict=True)
    ]


def rate(settings: Settings) -> Result:
    ours, ray = (f["rate"] for f in medians(trials.no_op, settings, Muster, RayServe))
    return Result("Requests a second", ours, ray, "Ray Serve, direct ingress", at_least=3)


def start(settings: Settings) -> Result:
    ours, ray = (f["start_s"] for f in medians(trials.no_op, settings, Muster, RayServe))
    return Result("Command to first reply, s", ours, ray, "Ray Serve", at_most=0.1)


def memory(settings: Settings) -> Result:
    ours, ray = (f["memory_mb"] for f in medians(trials.no_op, settings, Muster, RayServe))
    return Result("Memory of all processes, MB", ours, ray, "Ray Serve", at_most=0.1)


def cpu(settings: Settings) -> Result:
    ours, haproxy = (f["cpu_us"] for f in medians(trials.proxy, settings, Muster, HAProxy))
    return Result("Gateway CPU a request, µs", ours, haproxy, "HAProxy", at_most=1.25)


def sweep(settings: Settings) -> Result:
    (rates,) = medians(trials.sweep, settings, Muster)
    peak = max(rates, key=rates.__getitem__)
    title = "Requests a second at 512 clients"
    return Result(title, rates["512"], rates[peak], f"its peak, at {peak}", at_least=0.9)


def recovery(settings: Settings) -> Result:
    ours, ray = (f["recovery_s"] for f in medians(trials.recovery, settings, Muster, RayServe))
    return Result("Controller killed to RUNNING, s", ours, ray, "Ray Serve", at_most=0.1)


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
    return Result(title, ours, ray, "Ray Serve, direct ingress", at_least=at_least)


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
    return Result(title, ours, ray, "Ray", at_least=2)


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
    for row in (rate, start, memory, cpu, sweep, recovery, wake, wake_fastapi, core, placement)
} | {row.__name__: row for row in (tasks, task_pipeline, calls, call_pipeline, task_memory)}
ROWS |= {row.__name__: row for row in (handles, pipeline, chunks, body)}
