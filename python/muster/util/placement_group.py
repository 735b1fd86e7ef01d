"""Placement groups: bundles of resources that are reserved all together or not at all."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

from muster._refusal import refuse_missing
from muster._tasks import process
from muster._tasks.control import Fields
from muster._tasks.network import new_id
from muster._tasks.options import pass_on_warnings, to_json
from muster._tasks.refs import ObjectRef
from muster._tasks.startup import require_runtime
from muster._tasks.values import pack
from muster._tasks.waiting import block


class PlacementGroupID(str):
    """A string, with the method by which Ray's ids give theirs."""

    def hex(self) -> str:
        return str(self)


@dataclasses.dataclass(frozen=True)
class PlacementGroup:
    id: PlacementGroupID
    bundle_specs: list[dict[str, float]] = dataclasses.field(compare=False)

    @property
    def bundle_count(self) -> int:
        return len(self.bundle_specs)

    def ready(self) -> ObjectRef[PlacementGroup]:
        """Gives this group once all of its bundles are reserved."""
        runtime = require_runtime()
        ref = runtime.new_ref()
        runtime.loop.post(runtime.groups.resolve_when_created, self.id, ref, pack(self, "a group"))
        return ref

    def wait(self, timeout_seconds: float = 30) -> bool:
        """Says whether all of its bundles were reserved in time."""
        ref = self.ready()
        block([ref], 1, timeout_seconds)
        return ref._value is not None and not ref._value.is_error


def placement_group(
    bundles: list[dict[str, float]],
    strategy: str = "PACK",
    name: str = "",
    lifetime: str | None = None,
    bundle_label_selector: list[dict[str, str]] | None = None,
) -> PlacementGroup:
    """Returns at once. Unless it is detached, the group ends with the process that made it."""
    options = {
        "bundles": bundles,
        "strategy": strategy,
        "name": name or None,
        "lifetime": lifetime,
        "bundle_label_selector": bundle_label_selector,
    }
    runtime = require_runtime()
    answer = runtime.ask_for_room("create_group", group=new_id(), options=to_json(options))
    group = _group(pass_on_warnings(answer)["group"])
    if lifetime != "detached":
        runtime.groups.owned.add(group.id)
    runtime.loop.post(runtime.groups.watch, group.id)
    return group


def remove_placement_group(placement_group: PlacementGroup) -> None:
    """Frees its resources, and kills the tasks and actors in it."""
    runtime = require_runtime()
    runtime.loop.post(runtime.groups.remove, placement_group.id)


def get_placement_group(placement_group_name: str) -> PlacementGroup:
    """Raises ValueError if no group in this namespace has that name."""
    answer = require_runtime().control.ask("find_group", name=str(placement_group_name))
    return _group(answer["group"])


def get_current_placement_group() -> PlacementGroup | None:
    """The group that this task or actor runs in."""
    group = process.worker.brief["group"] if process.worker else None
    return _group(_list_groups().get(group) or _removed(group)) if group else None


def placement_group_table(placement_group: PlacementGroup | None = None) -> dict[str, Any]:
    """One group's state under Ray's keys, or that of every group by its id."""
    groups = _list_groups()
    if placement_group is None:
        return {group: _row(fields) for group, fields in groups.items()}
    return _row(groups.get(placement_group.id) or _removed(placement_group.id))


def _list_groups() -> dict[str, Fields]:
    groups = require_runtime().control.ask("list", what="groups")["groups"]
    return {fields["group"]: fields for fields in groups}


def _removed(group: str) -> Fields:
    return {
        "group": group,
        "state": "removed",
        "name": "",
        "strategy": "",
        "bundles": [],
        "nodes": [],
    }


def _group(fields: Fields) -> PlacementGroup:
    return PlacementGroup(PlacementGroupID(fields["group"]), fields["bundles"])


def _row(fields: Fields) -> dict[str, Any]:
    return {
        "placement_group_id": fields["group"],
        "name": fields["name"],
        "strategy": fields["strategy"].upper(),
        "state": fields["state"].upper(),
        "bundles": dict(enumerate(fields["bundles"])),
        "bundles_to_node_id": dict(enumerate(fields["nodes"])),
    }


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
