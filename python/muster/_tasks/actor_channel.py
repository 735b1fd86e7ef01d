"""This process's calls to one actor, kept in order through the actor's restarts."""

from __future__ import annotations

import collections
from typing import TYPE_CHECKING

from muster._tasks.calls import Call
from muster._tasks.control import Fields
from muster._tasks.notices import Notice
from muster._tasks.worker_link import WorkerLink
from muster.exceptions import (
    ActorDiedError,
    ActorUnavailableError,
    ActorUnschedulableError,
    RayError,
)

if TYPE_CHECKING:
    from muster._tasks.runtime import Runtime

# Beyond those that it can run at once, this many calls of this total size may wait at the actor.
_BACKLOG_CALLS = 256
_BACKLOG_BYTES = 16 << 20

CONSTRUCTOR_FAILED = "its constructor failed"
KILLED = "it was killed by ray.kill"


class ActorChannel:
    """Made on any thread. All else happens on the loop's."""

    def __init__(self, runtime: Runtime, actor: str, class_name: str, concurrency: int) -> None:
        self.runtime = runtime
        self.keeps: object = None  # What a restart needs, if this process made the actor.
        self._actor = actor
        self._title = f"Actor {class_name}"
        self._concurrency = concurrency
        self._notice = Notice(runtime.loop)
        self._queue: collections.OrderedDict[Call, None] = collections.OrderedDict()
        self._is_watched = False
        self._state: Fields | None = None
        self._link: WorkerLink | None = None
        self._linked = -1  # The incarnation that it leads to, or last did.
        self._doomed = -1  # The last incarnation that is known to be dead or dying.
        self._is_restart_wanted = False
        self._interrupted: list[Call] = []  # They had begun when the connection ended.

    def watch(self) -> None:
        if not self._is_watched:
            self._is_watched = True
            self.runtime.control.insist("watch_actor", self._actor, actor=self._actor)

    def kill(self, reason: str, may_restart: bool = False) -> None:
        if self._is_dead:
            return
        self.watch()
        if may_restart and not (self._state and self._state["worker"]):
            self._is_restart_wanted = True  # The controller would find nothing to kill yet.
            return
        incarnation = self._state["incarnation"] if may_restart and self._state else None
        # No later call may slip in ahead of the signal.
        self._doomed = max(self._doomed, 1 << 62 if incarnation is None else incarnation)
        fields = {"actor": self._actor, "reason": reason, "incarnation": incarnation}
        kind_of_kill = (self._actor, may_restart)
        self.runtime.control.insist("kill_actor", kind_of_kill, **fields)

    # As a route.

    def admit(self, call: Call) -> None:
        self.watch()
        if self._concurrency == 1:  # It keeps its place while its arguments are not ready.
            self._queue[call] = None
            if self._is_dead:
                self._advance()

    def on_ready(self, call: Call) -> None:
        if call.results:
            self._queue[call] = None
            self._advance()

    def withdraw(self, call: Call) -> None:
        self._queue.pop(call, None)
        self._advance()

    # From the controller.

    def on_changed(self, state: Fields) -> None:
        self._state = state
        if state["state"] == "restarting" and state["wait"] is None:
            self._notice.set(f"{self._title} is restarting: {state['reason']}")
        else:
            self._notice.follow(self._title, state["wait"])
        if self._is_restart_wanted:
            self._is_restart_wanted = False
            self.kill(KILLED, may_restart=True)
        if state["state"] != "dependencies_unready":
            self.runtime.control.desist(self._actor, "start_actor")
        if self._is_dead:
            self._forget()
        if self._link is not None and self._is_linked_one_gone:
            self._link.hang_up()  # Results may still lie in the socket.
        self._advance()

    # From the actor.

    def on_done(self, call: Call, flags: int) -> None:
        self._put_back([call])

    def on_handed_back(self, calls: list[Call]) -> None:
        self._put_back(calls)

    def on_broken(self, begun: list[Call], unbegun: list[Call]) -> None:
        self._link = None
        self._doomed = max(self._doomed, self._linked)
        self._interrupted = begun
        if not self._is_linked_one_gone:
            self._notice.set(f"{self._title} cannot be reached, though it is not known to be dead")
        self._put_back(unbegun)

    @property
    def _is_dead(self) -> bool:
        return self._state is not None and self._state["state"] == "dead"

    @property
    def _is_linked_one_gone(self) -> bool:
        assert self._state is not None
        return (self._state["state"], self._state["incarnation"]) != ("alive", self._linked)

    def _put_back(self, calls: list[Call]) -> None:
        for call in reversed(calls):
            if call.results:
                self._queue[call] = None
                self._queue.move_to_end(call, last=False)
        self._advance()

    def _advance(self) -> None:
        if self._state is None:
            return
        if self._link is None:
            self._reconnect(self._state)
        link = self._link
        if link is None or self._linked <= self._doomed:
            return
        while self._queue and self._has_room(link) and next(iter(self._queue)).is_ready:
            link.run(self._queue.popitem(last=False)[0])

    def _has_room(self, link: WorkerLink) -> bool:
        waiting = len(link.calls) - self._concurrency
        return waiting < 0 or (waiting < _BACKLOG_CALLS and link.size < _BACKLOG_BYTES)

    def _reconnect(self, state: Fields) -> None:
        if self._interrupted and self._is_linked_one_gone:
            self._settle(state)
        if self._is_dead:
            while self._queue:
                self._queue.popitem(last=False)[0].fail(self._death(state))
        elif self._queue and state["state"] == "alive" and state["incarnation"] > self._doomed:
            self._link = WorkerLink(self.runtime, state["worker"])
            self._link.holder = self
            self._linked = state["incarnation"]

    def _settle(self, state: Fields) -> None:
        calls, self._interrupted = self._interrupted, []
        for call in reversed(calls):
            if self._is_dead or (call.results and call.take_retry()):
                self._queue[call] = None
                self._queue.move_to_end(call, last=False)
            else:
                name = call.routine.terms.name
                message = (
                    f"{name} has no retry left, and its actor is restarting: {state['reason']}"
                )
                call.fail(ActorUnavailableError(self._actor, message))

    def _death(self, state: Fields) -> RayError:
        reason = state["reason"]
        if state["unschedulable"]:
            return ActorUnschedulableError(f"{self._title} cannot be placed: {reason}")
        in_constructor = reason.startswith(CONSTRUCTOR_FAILED)
        return ActorDiedError(self._actor, f"{self._title} is dead: {reason}", in_constructor)

    def _forget(self) -> None:
        self.keeps = None
        self.runtime.actors.pop(self._actor, None)
        self.runtime.control.desist(self._actor, "watch_actor")
        for may_restart in (False, True):
            self.runtime.control.desist((self._actor, may_restart), "kill_actor")
