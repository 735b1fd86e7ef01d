"""All the leases of one process."""

from __future__ import annotations

import functools
import itertools
import math
import time
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING

from muster._tasks.activity import Activity
from muster._tasks.control import Fields
from muster._tasks.lease import Lease
from muster._tasks.notices import Notice
from muster._tasks.pool import Pool
from muster._tasks.worker_link import WorkerLink

if TYPE_CHECKING:
    from muster._tasks.runtime import Runtime

# Long enough to carry a loop that runs one task at a time, and too short for others to notice.
_KEEP_IDLE_S = 0.02
_MAX_LEASES = 4000  # The controller dismisses a process that has over 4,096.


class Leasing:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.leases: dict[int, Lease] = {}
        self.activity = Activity(self)
        self._numbers = itertools.count(1)
        self._pools: weakref.WeakValueDictionary[str, Pool] = weakref.WeakValueDictionary()
        # A connection outlives its lease, so a function is sent to a worker only once.
        self._links: weakref.WeakValueDictionary[int, WorkerLink] = weakref.WeakValueDictionary()
        self._untidy: set[Pool] = set()  # They may hold more than they need.
        self._is_timer_set = False
        self._held_back: dict[Pool, None] = {}  # By `_MAX_LEASES`, the earliest first.
        self._notice = Notice(runtime.loop)
        runtime.control.handlers |= {
            "lease_waiting": functools.partial(self._pass_on, Lease.on_waiting),
            "lease_granted": functools.partial(self._pass_on, Lease.on_granted),
            "lease_ended": functools.partial(self._pass_on, Lease.on_ended),
        }

    def pool_for(self, options: str) -> Pool:
        """From any thread."""
        with self.runtime.lock:
            return self._pools.setdefault(options, Pool(self, options))

    def enrol(self, lease: Lease) -> int:
        number = next(self._numbers)
        self.leases[number] = lease
        self.activity.watch()
        return number

    def forget(self, lease: Lease) -> None:
        del self.leases[lease.number]
        if self._held_back:
            self.runtime.loop.post(self._resume)

    def allow(self, pool: Pool, wanted: int) -> int:
        """How many new leases it may have. If that is too few, it will be told to ask again."""
        allowed = min(wanted, max(_MAX_LEASES - len(self.leases), 0))
        if allowed < wanted:
            self._held_back[pool] = None
            self._notice.set(
                f"Tasks are waiting behind {_MAX_LEASES:,} requests for workers, the most that a "
                "process may have; give tasks fewer different options"
            )
        return allowed

    def link_to(self, worker: Fields) -> WorkerLink:
        link = self._links.get(worker["id"])
        if link is None or not link.is_open:
            link = self._links[worker["id"]] = WorkerLink(self.runtime, worker)
        return link

    def on_idle(self, lease: Lease) -> None:
        lease.idle_since = time.monotonic()
        self.tidy_soon(lease.pool)

    def tidy_soon(self, pool: Pool) -> None:
        self._untidy.add(pool)
        if not self._is_timer_set:
            self._is_timer_set = True
            self.runtime.loop.events.call_later(_KEEP_IDLE_S, self._on_timer)

    def release_spare(self, idle_before: float = math.inf) -> None:
        """Comes before any request for room, which our own idle workers must not stand in."""
        pools, self._untidy = self._untidy, set()
        for pool in pools:
            if pool.release_spare(idle_before):
                self.tidy_soon(pool)

    def _resume(self) -> None:
        while self._held_back and len(self.leases) < _MAX_LEASES:
            pool = next(iter(self._held_back))
            del self._held_back[pool]
            pool.ask_for_more()
        if not self._held_back:
            self._notice.clear()

    def _on_timer(self) -> None:
        self._is_timer_set = False
        if self.runtime.control.is_connected:
            self.release_spare(time.monotonic() - _KEEP_IDLE_S)
        elif self._untidy and self.runtime.ending is None:  # No other worker is to be had.
            self.tidy_soon(self._untidy.pop())

    def _pass_on(self, handle: Callable[[Lease, Fields], None], fields: Fields) -> None:
        if lease := self.leases.get(fields["lease"]):
            handle(lease, fields)
