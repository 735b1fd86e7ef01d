"""The part of `ray.util` that Muster has."""

from typing import TYPE_CHECKING

from muster._refusal import refuse_missing
from muster._tasks.startup import require_runtime as _require_runtime
from muster.util import scheduling_strategies
from muster.util.placement_group import (
    get_current_placement_group,
    get_placement_group,
    placement_group,
    placement_group_table,
    remove_placement_group,
)

__all__ = [
    "get_current_placement_group",
    "get_placement_group",
    "list_named_actors",
    "placement_group",
    "placement_group_table",
    "remove_placement_group",
    "scheduling_strategies",
]


def list_named_actors(all_namespaces: bool = False) -> list[str] | list[dict[str, str]]:
    runtime = _require_runtime()
    names = runtime.control.ask("list", what="named_actors")["names"]
    if all_namespaces:
        return [{"name": each["name"], "namespace": each["space"]} for each in names]
    return [str(each["name"]) for each in names if each["space"] == runtime.namespace]


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
