"""Gathers what the replicas' `record_autoscaling_stats` return, for the policies."""

import contextlib
import http.client
import json
import statistics
import sys
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from http import HTTPStatus

from muster._host.reports import STATS_PATH
from muster.serve._autoscaling_context import TimeStampedValue
from muster.serve.config import AutoscalingConfig
from muster.serve.context import ReplicaID

Address = tuple[str, int]

_TIMEOUT_S = 10
_MOST_SAMPLES = 1000
_AGGREGATIONS: dict[str, Callable[[Iterable[float]], float]] = {
    "mean": statistics.fmean,
    "max": max,
    "min": min,
}

_pool = ThreadPoolExecutor(16)


@dataclass
class _Source:
    samples: deque[tuple[float, dict[str, float]]] = field(
        default_factory=lambda: deque(maxlen=_MOST_SAMPLES)
    )
    asked_at: float = 0
    asking: Future[dict[str, float] | None] | None = None
    has_hook: bool = True


class ReplicaStats:
    """Those of one deployment. A slow replica holds nothing up: its reply counts when it comes."""

    def __init__(self) -> None:
        self._sources: dict[ReplicaID, _Source] = {}

    def refresh(
        self, replicas: dict[ReplicaID, Address], config: AutoscalingConfig, now: float
    ) -> None:
        self._sources = {each: self._sources.get(each) or _Source() for each in replicas}
        for replica, source in self._sources.items():
            if source.asking is not None and source.asking.done():
                stats, source.asking = source.asking.result(), None
                source.has_hook = stats is not None
                source.samples.append((now, stats or {}))
            while source.samples and source.samples[0][0] < now - config.look_back_period_s:
                source.samples.popleft()
            is_due = now - source.asked_at >= config.metrics_interval_s
            if source.has_hook and source.asking is None and is_due:
                source.asked_at = now
                source.asking = _pool.submit(_fetch, replica, replicas[replica])

    def raw(self) -> dict[str, dict[ReplicaID, list[TimeStampedValue]]]:
        by_name: dict[str, dict[ReplicaID, list[TimeStampedValue]]] = {}
        for replica, source in self._sources.items():
            for time, stats in source.samples:
                for name, value in stats.items():
                    series = by_name.setdefault(name, {}).setdefault(replica, [])
                    series.append(TimeStampedValue(time, value))
        return by_name

    def aggregated(self, function: str) -> dict[str, dict[ReplicaID, float]]:
        aggregate = _AGGREGATIONS[function]
        return {
            name: {each: aggregate(point.value for point in series[each]) for each in series}
            for name, series in self.raw().items()
        }


def _fetch(replica: ReplicaID, address: Address) -> dict[str, float] | None:
    """None if the replica has no such hook, and empty if it gave nothing this time."""
    connection = http.client.HTTPConnection(*address, timeout=_TIMEOUT_S)
    try:
        with contextlib.closing(connection):
            connection.request("GET", STATS_PATH)
            response = connection.getresponse()
            body = response.read().decode(errors="replace")
        if response.status == HTTPStatus.NOT_FOUND:
            return None
        if response.status == HTTPStatus.OK:
            return dict(json.loads(body))
    except (OSError, ValueError, http.client.HTTPException) as error:
        body = repr(error)
    print(f"Replica {replica.unique_id} gave no autoscaling statistics: {body}", file=sys.stderr)
    return {}
