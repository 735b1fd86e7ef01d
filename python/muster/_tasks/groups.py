"""Follows the placement groups that this process has made or waits for."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

from muster._tasks.control import Fields
from muster._tasks.notices import Notice
from muster._tasks.refs import ObjectRef
from muster._tasks.values import Value, pack_error
from muster.exceptions import TaskPlacementGroupRemoved

if TYPE_CHECKING:
    from muster._tasks.runtime import Runtime


@dataclasses.dataclass
class _Watch:
    notice: Notice
    is_created: bool = False
    waiting: list[tuple[ObjectRef[Any], Value]] = dataclasses.field(default_factory=list)


class Groups:
    def __init__(self, runtime: Runtime) -> None:
        self.owned: set[str] = set()  # They end with this process.
        self._runtime = runtime
        self._watches: dict[str, _Watch] = {}
        runtime.control.handlers["group_changed"] = self._on_changed

    def watch(self, group: str) -> _Watch:
        if group not in self._watches:
            self._watches[group] = _Watch(Notice(self._runtime.loop))
            self._runtime.control.insist("watch_group", group, group=group)
        return self._watches[group]

    def resolve_when_created(self, group: str, ref: ObjectRef[Any], value: Value) -> None:
        watch = self.watch(group)
        if watch.is_created:
            ref._resolve(value)
        else:
            watch.waiting.append((ref, value))

    def remove(self, group: str) -> None:
        self.watch(group).is_created = False
        self._runtime.control.insist("remove_group", group, group=group)

    def fail_all(self, error: Value) -> None:
        for watch in self._watches.values():
            for ref, _ in watch.waiting:
                ref._resolve(error)

    def _on_changed(self, fields: Fields) -> None:
        group = fields["group"]
        if (watch := self._watches.get(group)) is None:
            return
        watch.notice.follow(f"Placement group {fields['name'] or group}", fields["wait"])
        watch.is_created = fields["state"] == "created"
        if fields["state"] == "removed":
            del self._watches[group]
            self.owned.discard(group)
            self._runtime.control.desist(group, "watch_group", "remove_group")
            error = pack_error(TaskPlacementGroupRemoved(f"placement group {group} was removed"))
            for ref, _ in watch.waiting:
                ref._resolve(error)
        elif watch.is_created:
            while watch.waiting:
                ref, value = watch.waiting.pop()
                ref._resolve(value)
