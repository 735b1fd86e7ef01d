"""What a row's result is, and how trials become its figures."""

import dataclasses
import functools
import math
import statistics
import sys

from bench.isolation import Figures, Trial, run_isolated
from bench.systems import System


@dataclasses.dataclass(frozen=True)
class Settings:
    rounds: int
    seconds: int


@dataclasses.dataclass(frozen=True)
class Result:
    """With neither bound, it is only reported."""

    title: str
    ours: float
    theirs: float
    peer: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def ratio(self) -> float:
        """Not a number if `theirs` is a difference that was lost in the noise."""
        return self.ours / self.theirs if self.theirs > 0 else math.nan

    @property
    def met(self) -> bool:
        if self.at_least is not None:
            return self.ratio >= self.at_least
        return self.at_most is None or self.ratio <= self.at_most

    @property
    def target(self) -> str:
        if self.at_least is not None:
            return f"at least {self.at_least}"
        return "none" if self.at_most is None else f"at most {self.at_most}"

    def as_markdown(self) -> str:
        ratio = show(self.ratio) if self.met else f"**{show(self.ratio)}, missed**"
        cells = [self.title, show(self.ours), f"{show(self.theirs)} ({self.peer})"]
        return f"| {' | '.join([*cells, ratio, self.target])} |"


def show(figure: float) -> str:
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
            shown = ", ".join(f"{name}: {show(figure)}" for name, figure in figures.items())
            print(f"{trial.__name__}, {system.__name__}: {shown}", file=sys.stderr)
            rounds[-1].append(figures)
    return [
        {name: statistics.median(run[name] for run in runs) for name in runs[0]}
        for runs in zip(*rounds, strict=True)
    ]
