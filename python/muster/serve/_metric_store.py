"""The values of this process's metrics. They are kept apart so that a metric can be pickled."""

import logging
import threading
from collections.abc import Iterator
from typing import Any

import prometheus_client

# Tags that take their values from requests could otherwise fill the memory.
MAX_SERIES = 10_000

_logger = logging.getLogger("muster.serve")
_lock = threading.Lock()
# Not the library's default one, which the application may use for itself.
_registry = prometheus_client.CollectorRegistry()
_families: dict[tuple[object, ...], Any] = {}
_series: dict[tuple[object, ...], Any] = {}


def series_of(
    kind: str, name: str, description: str, labels: dict[str, str], options: dict[str, Any]
) -> Any:
    """What to record a value in. None if there are too many series."""
    family_key = (kind, name, *labels)
    key = (family_key, *labels.values())
    with _lock:
        if key in _series or len(_series) >= MAX_SERIES:
            return _series.get(key)
        if family_key not in _families:
            _families[family_key] = getattr(prometheus_client, kind)(
                name, description, list(labels), namespace="ray", registry=_registry, **options
            )
        family = _families[family_key]
        # One value that is no UTF-8, such as a file's name, would spoil every scrape.
        values = [value.encode(errors="replace").decode() for value in labels.values()]
        _series[key] = family.labels(*values) if labels else family
        if len(_series) == MAX_SERIES:
            _logger.warning(
                "Metrics have reached %d sets of tag values, last in %s. New sets are dropped.",
                MAX_SERIES,
                name,
            )
        return _series[key]


class _WithoutCreationTimes:
    """The library adds a series of its own to each counter and histogram."""

    def collect(self) -> Iterator[prometheus_client.Metric]:
        for family in _registry.collect():
            created = f"{family.name}_created"
            family.samples = [sample for sample in family.samples if sample.name != created]
            yield family


def as_prometheus_text() -> bytes:
    return prometheus_client.generate_latest(_WithoutCreationTimes())
