"""The tasks that have equal options, and the leases that they share."""

from __future__ import annotations

import collections
import itertools
import operator
from typing import TYPE_CHECKING

from muster._tasks.calls import Call
from muster._tasks.control import Fields
from muster._tasks.lease import Lease
from muster._tasks.notices import Notice

if TYPE_CHECKING:
    from muster._tasks.leasing import Leasing

_MAX_ASKING = 16
_MAX_WAITING = 2  # Once there is no room. Each would get its turn ahead of whoever asks later.
_MAX_LEASES = 256  # Nothing else bounds tasks that need no resources.

_name_of = operator.attrgetter("routine.terms.name")


class Pool:
    """While any task is queued, no lease has room. Sets that keep their order are dicts."""

    def __init__(self, leasing: Leasing, options: str) -> None:
        self.options = options
        self._notice = Notice(leasing.runtime.loop)
        self._leasing = leasing
        self._queue: collections.OrderedDict[Call, None] = collections.OrderedDict()
        self._asking: dict[Lease, None] = {}
        self._waiting: dict[Lease, Fields] = {}  # Among the asking, each with its reason.
        self._retrying: dict[Call, Lease] = {}
        self._granted: dict[Lease, None] = {}
        self._idle: dict[Lease, None] = {}  # Among the granted.

    def admit(self, call: Call) -> None:
        pass

    def on_ready(self, call: Call) -> None:
        self._queue[call] = None
        if len(self._queue) == 1:
            self._dispatch()
        else:
            self.ask_for_more()

    def withdraw(self, call: Call) -> None:
        self._queue.pop(call, None)
        if lease := self._retrying.get(call):
            lease.release()
        self._leasing.tidy_soon(self)

    def put_back(self, calls: list[Call]) -> None:
        for call in reversed(calls):
            self._queue[call] = None
            self._queue.move_to_end(call, last=False)
        self._dispatch()

    def retry(self, call: Call, avoid: str) -> None:
        if not avoid:
            self.put_back([call])
            return
        self._leasing.release_spare()
        self._retrying[call] = lease = Lease(self._leasing, self, call)
        lease.ask(avoid)

    def take_all(self) -> list[Call]:
        calls = list(self._queue)
        self._queue.clear()
        self._leasing.tidy_soon(self)
        return calls

    def on_waiting(self, lease: Lease, wait: Fields) -> None:
        self._waiting[lease] = wait
        if len(self._waiting) > _MAX_WAITING:
            lease.release()
        self._explain(wait)

    def on_granted(self, lease: Lease) -> None:
        self.forget(lease)
        self._notice.clear()
        self._granted[lease] = None
        self.feed(lease)

    def feed(self, lease: Lease) -> None:
        """Gives it what it has room for, or lets it go if it is spent."""
        if lease not in self._granted:
            return
        assert lease.link is not None
        self._fill(lease)
        if not lease.link.calls:
            if lease.is_spent:
                lease.release()
            else:
                self._idle[lease] = None
                self._leasing.on_idle(lease)
        self.ask_for_more()

    def forget(self, lease: Lease) -> None:
        was_granted = lease in self._granted
        for leases in (self._asking, self._waiting, self._granted, self._idle):
            leases.pop(lease, None)
        if lease.retry is not None:
            self._retrying.pop(lease.retry, None)
        if was_granted and self._waiting:  # The controller gives a reason only once.
            self._explain(next(iter(self._waiting.values())))

    def release_spare(self, idle_before: float) -> bool:
        """Withdraws needless requests and gives back idle workers. Says whether any is left."""
        while len(self._asking) > len(self._queue):
            next(reversed(self._asking)).release()
        if not self._queue:
            self._notice.clear()
        for lease in [each for each in self._idle if each.idle_since <= idle_before]:
            lease.release()
        return bool(self._idle)

    def ask_for_more(self) -> None:
        most = _MAX_WAITING if self._waiting else _MAX_ASKING
        wanted = min(len(self._queue), most, _MAX_LEASES - len(self._granted))
        lacking = wanted - len(self._asking)
        if lacking < 0:
            self._leasing.tidy_soon(self)
        elif lacking > 0:
            self._leasing.release_spare()
            for _ in range(self._leasing.allow(self, lacking)):
                lease = Lease(self._leasing, self)
                self._asking[lease] = None
                lease.ask()

    def backlog(self) -> list[Fields]:
        """How many tasks of each name wait and run."""
        sent = [list(lease.link.calls.values()) for lease in self._granted if lease.link]
        behind = (call for calls in sent for call in calls[1:])
        waiting = itertools.chain(self._queue, self._retrying, behind)
        queued = collections.Counter(map(_name_of, waiting))
        running = collections.Counter(_name_of(calls[0]) for calls in sent if calls)
        asked = next(itertools.chain(self._waiting, self._retrying.values()), None)
        lease = asked.number if asked else None
        return [
            {"name": name, "queued": queued[name], "running": running[name], "lease": lease}
            for name in queued | running
        ]

    def _explain(self, wait: Fields) -> None:
        if self._queue and not self._granted:
            self._notice.follow(f"Task {next(iter(self._queue)).routine.terms.name}", wait)

    def _dispatch(self) -> None:
        while self._queue and self._idle:
            lease, _ = self._idle.popitem()
            if lease.is_spent:
                lease.release()
            else:
                lease.run(self._queue.popitem(last=False)[0])
        for lease in self._granted:
            if not self._queue:
                return
            self._fill(lease)
        self.ask_for_more()

    def _fill(self, lease: Lease) -> None:
        while self._queue and lease.has_room():
            self._idle.pop(lease, None)
            lease.run(self._queue.popitem(last=False)[0])
