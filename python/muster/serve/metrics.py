"""An application's own metrics. Each replica keeps its own, for Prometheus to gather."""

from __future__ import annotations

import contextlib
import functools
import re
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from muster._refusal import refuse_missing
from muster.serve import _process, _request

__all__ = ["Counter", "Gauge", "Histogram"]

_Self = TypeVar("_Self", bound="_Metric")

_NAME = re.compile(r"[a-zA-Z_:][a-zA-Z0-9_:]*")
_OWN_TAGS = ("deployment", "replica", "application")


class _Metric:
    _kind: ClassVar[str]

    def __init__(
        self, name: str, description: str = "", tag_keys: tuple[str, ...] | None = None
    ) -> None:
        if not name:
            raise ValueError("a metric needs a name")
        if tag_keys and not isinstance(tag_keys, tuple):
            raise TypeError(f"tag_keys must be a tuple, not {tag_keys!r}")
        _require_strings("keys", tag_keys or ())
        if reserved := [key for key in tag_keys or () if key in _OWN_TAGS]:
            raise ValueError(f"the tag {reserved[0]!r} is reserved: every metric has it already")
        if not _NAME.fullmatch(name):
            warnings.warn(
                f"metric {name!r} is discarded: a name has only letters, digits, '_' and ':', "
                "and does not start with a digit",
                stacklevel=2,
            )
        self._name = name
        self._description = description
        self._tag_keys = tag_keys or ()
        self._default_tags: dict[str, str] = {}
        self._options: dict[str, Any] = {}

    def set_default_tags(self: _Self, default_tags: dict[str, str]) -> _Self:
        """Values for the tags that a call leaves out."""
        if unknown := [key for key in default_tags if key not in self._tag_keys]:
            raise ValueError(f"{unknown[0]!r} is not among the tag_keys of {self._name}")
        _require_strings("values", tuple(default_tags.values()))
        self._default_tags = dict(default_tags)
        return self

    @property
    def info(self) -> dict[str, Any]:
        own = _own_tags()
        return {
            "name": self._name,
            "description": self._description,
            "tag_keys": (*own, *self._tag_keys),
            "default_tags": self._default_tags | own,
        }

    def _record(self, verb: str, value: float, tags: dict[str, str] | None) -> None:
        _require_number(value)
        given = self._default_tags | (tags or {})
        _require_strings("values", tuple(given.values()))
        if "route" in self._tag_keys:
            given.setdefault("route", (_request.current.get() or _request.Request()).route)
        if missing := [key for key in self._tag_keys if key not in given]:
            raise ValueError(f"{self._name} needs a value for the tags {', '.join(missing)}")
        if not _NAME.fullmatch(self._name):
            return

        labels = _own_tags() | {key: given[key] for key in self._tag_keys}
        series = _series_finder()(self._kind, self._name, self._description, labels, self._options)
        if series is not None:
            getattr(series, verb)(value)


class Counter(_Metric):
    """A number that only grows."""

    _kind = "Counter"

    def inc(self, value: float = 1.0, tags: dict[str, str] | None = None) -> None:
        _require_number(value)
        if value <= 0:
            raise ValueError(f"a counter grows by more than 0, not by {value}")
        self._record("inc", value, tags)


class Gauge(_Metric):
    """A number that is set."""

    _kind = "Gauge"

    def set(self, value: float | None, tags: dict[str, str] | None = None) -> None:
        if value is not None:
            self._record("set", value, tags)


class Histogram(_Metric):
    """Counts values by the `boundaries` that they fall under."""

    _kind = "Histogram"

    def __init__(
        self,
        name: str,
        description: str = "",
        boundaries: Sequence[float] | None = None,
        tag_keys: tuple[str, ...] | None = None,
    ) -> None:
        super().__init__(name, description, tag_keys)
        if boundaries is None or len(boundaries) == 0 or min(boundaries) <= 0:
            raise ValueError(f"a histogram needs boundaries above 0, not {boundaries!r}")
        self.boundaries = list(boundaries)
        self._options = {"buckets": sorted(set(boundaries))}

    @property
    def info(self) -> dict[str, Any]:
        return super().info | {"boundaries": self.boundaries}

    def observe(self, value: float, tags: dict[str, str] | None = None) -> None:
        self._record("observe", value, tags)


@functools.cache
def _series_finder() -> Callable[..., Any]:
    hiding: contextlib.AbstractContextManager[None] = contextlib.nullcontext()
    if _process.replica is not None:
        from muster._host.app_folder import Hidden

        hiding = Hidden()
    with hiding:
        from muster.serve._metric_store import series_of
    return series_of


def _own_tags() -> dict[str, str]:
    replica = _process.replica
    if replica is None:
        return {}
    values = replica.deployment, replica.replica_tag, replica.app_name
    return dict(zip(_OWN_TAGS, values, strict=True))


def _require_number(value: object) -> None:
    if not isinstance(value, (int, float)):
        raise TypeError(f"a metric's value must be an int or a float, not {value!r}")


def _require_strings(what: str, texts: tuple[object, ...]) -> None:
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"tag {what} must be strings, but one is {text!r}")


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
