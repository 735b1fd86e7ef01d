"""One request for a worker, and the use of that worker until it is given back."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from muster import exceptions
from muster._tasks import messages
from muster._tasks.calls import Call
from muster._tasks.control import Fields
from muster._tasks.notices import Notice
from muster._tasks.worker_link import WorkerLink

if TYPE_CHECKING:
    from muster._tasks.leasing import Leasing
    from muster._tasks.pool import Pool

# Quick tasks queue at the worker, up to this many and this size, to hide the round trip.
_PIPELINE_CALLS = 64
_PIPELINE_BYTES = 1 << 20

# A task with no limit on its retries could otherwise kill workers for ever in silence.
_RETRY_TO_REPORT = 5

_RETRIED_ENDINGS = {
    "worker_died": exceptions.WorkerCrashedError,
    "node_died": exceptions.NodeDiedError,
    "preempted": exceptions.NodeDiedError,
}
_FINAL_ENDINGS = {
    "start_failed": exceptions.RuntimeEnvSetupError,
    "unschedulable": exceptions.TaskUnschedulableError,
    "group_removed": exceptions.TaskPlacementGroupRemoved,
}


class Lease:
    def __init__(self, leasing: Leasing, pool: Pool, retry: Call | None = None) -> None:
        self.number = leasing.enrol(self)
        self.pool = pool
        self.retry = retry  # The attempt that it was asked for, until that is sent.
        self.link: WorkerLink | None = None
        self.idle_since = 0.0
        self._node = ""
        self._leasing = leasing
        self._control = leasing.runtime.control
        self._notice = Notice(leasing.runtime.loop)
        self._reuse_until = 0.0  # Zero if it is good for one task only.
        self._is_unused = True
        self._is_retiring = False
        self._can_pipeline = False
        self._interrupted: list[Call] | None = None  # Set once the connection has ended.
        self._ending: Fields | None = None

    def ask(self, avoid: str = "") -> None:
        fields = {"lease": self.number, "options": self.pool.options, "avoid": avoid}
        self._control.insist("ask_lease", self.number, **fields)

    def release(self) -> None:
        self._notice.clear()
        self._leasing.forget(self)
        self.pool.forget(self)
        if self.link is not None:
            self.link.holder = None
        self._control.desist(self.number, "ask_lease", "lease_broken")
        self._control.send("release_lease", lease=self.number, retire=self._is_retiring)

    @property
    def is_spent(self) -> bool:
        """It takes no more tasks."""
        if self._is_unused:
            return False
        if self._is_retiring or not self._reuse_until:
            return True
        return time.monotonic() > self._reuse_until and self._control.is_connected

    def has_room(self) -> bool:
        link = self.link
        assert link is not None
        if link.calls and not (
            self._can_pipeline and len(link.calls) < _PIPELINE_CALLS and link.size < _PIPELINE_BYTES
        ):
            return False
        return not self.is_spent

    def run(self, call: Call) -> None:
        assert self.link is not None
        self._is_unused = False
        self._can_pipeline = call.routine.is_quick
        if call.setback:
            self._leasing.activity.note_retry(call, self._node)
        self.link.run(call)

    # From the controller.

    def on_waiting(self, fields: Fields) -> None:
        if self.retry is None:
            self.pool.on_waiting(self, fields["wait"])
        else:
            self._notice.follow(f"A retry of {self.retry.routine.terms.name}", fields["wait"])

    def on_granted(self, fields: Fields) -> None:
        if self.link is not None:  # A new controller's repeat, or news of a drain.
            if not fields["reuse_for"]:
                self._reuse_until = 0
                self._is_unused = False
                self.pool.feed(self)
            return
        if fields["reuse_for"]:
            self._reuse_until = time.monotonic() + fields["reuse_for"] / 1000
        self._notice.clear()
        self.link = self._leasing.link_to(fields["worker"])
        self.link.holder = self
        self._node = fields["worker"]["node"]
        if self.retry is not None:
            self.run(self.retry)
        self.pool.on_granted(self)
        self.retry = None

    def on_ended(self, fields: Fields) -> None:
        self._ending = fields
        if self.link is None:
            self._on_refused(fields)
        elif self._interrupted is None:
            self.pool.forget(self)
            self.link.hang_up()  # Results may still lie in the socket.
        else:
            self._settle()

    # From the worker.

    def on_done(self, call: Call, flags: int) -> None:
        call.routine.is_quick = bool(flags & messages.QUICK)
        self._is_retiring |= bool(flags & messages.RETIRING)
        if call.results:
            call.setback = self._node, "It raised an exception that retry_exceptions covers."
            self.pool.put_back([call])
        self.pool.feed(self)

    def on_handed_back(self, calls: list[Call]) -> None:
        self._can_pipeline = False
        for call in calls:
            call.routine.is_quick = False
        self.pool.put_back(calls)
        self.pool.feed(self)

    def on_broken(self, begun: list[Call], unbegun: list[Call]) -> None:
        self._interrupted = begun
        self.pool.forget(self)
        if unbegun and not begun and not unbegun[0].take_false_start():
            message = f"every worker that was sent {unbegun[0].routine.terms.name} died before it"
            unbegun.pop(0).fail(exceptions.WorkerCrashedError(f"{message} could begin"))
        self.pool.put_back(unbegun)
        if self._ending is None:
            self._control.insist("lease_broken", self.number, lease=self.number)
        else:
            self._settle()

    def _on_refused(self, ending: Fields) -> None:
        calls = [self.retry] if self.retry else []
        self.release()
        if ending["ending"] in _FINAL_ENDINGS:
            for call in calls or self.pool.take_all():
                call.fail(_error(call, ending))
        else:
            self.pool.put_back(calls)

    def _settle(self) -> None:
        """Both the worker and the controller have had their last word."""
        assert self._ending is not None and self._interrupted is not None
        ending = self._ending["ending"]
        self.release()
        for call in self._interrupted:
            if not call.results:  # It was cancelled meanwhile.
                continue
            if ending in _RETRIED_ENDINGS and call.take_retry(is_free=ending == "preempted"):
                if call.attempt == _RETRY_TO_REPORT:
                    name, reason = call.routine.terms.name, self._ending["reason"]
                    self._notice.tell(f"Task {name} is on its retry {call.attempt}: {reason}")
                call.setback = self._node, self._ending["reason"]
                self.pool.retry(call, self._ending["avoid"])
            else:
                call.fail(_error(call, self._ending))


def _error(call: Call, ending: Fields) -> exceptions.RayError:
    name, kind = call.routine.terms.name, ending["ending"]
    if kind in _RETRIED_ENDINGS:
        message = f"{name} has no retry left after attempt {call.attempt + 1}: {ending['reason']}"
        return _RETRIED_ENDINGS[kind](message)
    error = _FINAL_ENDINGS.get(kind, exceptions.RaySystemError)
    return error(f"{name} cannot run: {ending['reason']}")
