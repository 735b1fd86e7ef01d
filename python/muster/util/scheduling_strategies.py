"""Values for the option `scheduling_strategy`, besides "DEFAULT" and "SPREAD"."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

from muster._refusal import refuse_missing
from muster.util.placement_group import PlacementGroup


@dataclasses.dataclass
class PlacementGroupSchedulingStrategy:
    """Draws on one bundle of a group, or with index -1 on any."""

    placement_group: PlacementGroup | None
    placement_group_bundle_index: int = -1
    placement_group_capture_child_tasks: bool | None = None

    def _as_json(self) -> object:
        if self.placement_group is None:
            return "DEFAULT"
        if not isinstance(self.placement_group, PlacementGroup):
            raise TypeError("placement_group must be what placement_group() returned")
        group, index = self.placement_group.id, self.placement_group_bundle_index
        return {"placement_group": {"id": group, "bundle_index": index}}


@dataclasses.dataclass
class NodeAffinitySchedulingStrategy:
    """Waits for one node. If that is gone or too small, `soft` allows any other."""

    node_id: str
    soft: bool
    _spill_on_unavailable: bool = False
    _fail_on_unavailable: bool = False

    def _as_json(self) -> object:
        return {"node_affinity": {key.lstrip("_"): value for key, value in vars(self).items()}}


class _Operator:
    _condition: dict[str, Any]


class In(_Operator):
    def __init__(self, *values: str) -> None:
        self._condition = {"in": values}


class NotIn(_Operator):
    def __init__(self, *values: str) -> None:
        self._condition = {"not_in": values}


class Exists(_Operator):
    def __init__(self) -> None:
        self._condition = {"exists": True}


class DoesNotExist(_Operator):
    def __init__(self) -> None:
        self._condition = {"exists": False}


@dataclasses.dataclass
class NodeLabelSchedulingStrategy:
    """Needs a node whose labels meet `hard`, and prefers one that meets `soft` too."""

    hard: dict[str, _Operator] | None
    soft: dict[str, _Operator] | None = dataclasses.field(default=None, kw_only=True)

    def _as_json(self) -> object:
        return {"node_labels": {"hard": _conditions(self.hard), "soft": _conditions(self.soft)}}


def _conditions(operators: dict[str, _Operator] | None) -> dict[str, Any]:
    for key, operator in (operators or {}).items():
        if not isinstance(operator, _Operator):
            raise ValueError(f"the label {key!r} needs In, NotIn, Exists or DoesNotExist")
    return {key: operator._condition for key, operator in (operators or {}).items()}


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
