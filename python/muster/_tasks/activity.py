"""Tells the controller, which never sees a task, what `muster tasks` is to show."""

from __future__ import annotations

import collections
import time
from typing import TYPE_CHECKING

from muster._tasks.calls import Call
from muster._tasks.control import Fields

if TYPE_CHECKING:
    from muster._tasks.leasing import Leasing

_PERIOD_S = 0.25
_REST_PER_WORK = 50  # Counting a long queue takes at most a fiftieth of the loop's time.
_MAX_ENTRIES = 50
_MAX_TEXT = 300


class Activity:
    def __init__(self, leasing: Leasing) -> None:
        self._leasing = leasing
        self._control = leasing.runtime.control
        self._loop = leasing.runtime.loop
        self._is_timer_set = False
        self._told: list[Fields] = []
        self._retries: collections.deque[Fields] = collections.deque(maxlen=_MAX_ENTRIES)
        self._retry_count = 0

    def watch(self, pause_s: float = _PERIOD_S) -> None:
        """Keeps the controller informed until no lease is left."""
        if not self._is_timer_set:
            self._is_timer_set = True
            self._loop.events.call_later(pause_s, self._on_timer)

    def note_retry(self, call: Call, node: str) -> None:
        assert call.setback is not None
        (failed_node, reason), call.setback = call.setback, None
        self._retry_count += 1
        self._retries.append(
            {
                "name": call.routine.terms.name[:_MAX_TEXT],
                "attempt": call.attempt,
                "failed_node": failed_node,
                "node": node,
                "reason": reason.partition("\n")[0][:_MAX_TEXT],
            }
        )

    def tell_of_retries(self) -> None:
        if self._retries and self._control.is_connected:
            retries, count = list(self._retries), self._retry_count
            self._control.send("activity", tasks=self._told, retries=retries, retry_count=count)
            self._retries.clear()
            self._retry_count = 0

    def _on_timer(self) -> None:
        self._is_timer_set = False
        if self._control.ended.done():
            return
        began = time.thread_time()
        if (tasks := self._backlog()) != self._told:
            self._told = tasks
            self._control.insist("activity", None, tasks=tasks)
        self.tell_of_retries()
        if self._leasing.leases or self._retries:
            self.watch(max(_PERIOD_S, _REST_PER_WORK * (time.thread_time() - began)))

    def _backlog(self) -> list[Fields]:
        pools = dict.fromkeys(lease.pool for lease in self._leasing.leases.values())
        tasks = [entry for pool in pools for entry in pool.backlog()]
        tasks.sort(key=lambda entry: entry["queued"] + entry["running"], reverse=True)
        return [entry | {"name": entry["name"][:_MAX_TEXT]} for entry in tasks[:_MAX_ENTRIES]]
