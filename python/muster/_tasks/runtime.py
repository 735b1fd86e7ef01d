"""A process's membership of a cluster, and the parts that serve it."""

from __future__ import annotations

import concurrent.futures
import contextlib
import functools
import itertools
import json
import threading
import traceback
import weakref
from typing import Any

from muster import _blocking
from muster._tasks import messages
from muster._tasks.actor_channel import ActorChannel
from muster._tasks.borrowing import Borrowing
from muster._tasks.calls import Call
from muster._tasks.control import Control, Fields
from muster._tasks.door import Door
from muster._tasks.groups import Groups
from muster._tasks.leasing import Leasing
from muster._tasks.lending import BorrowerLink
from muster._tasks.loop import Loop
from muster._tasks.network import ID_DIGITS
from muster._tasks.output import Output
from muster._tasks.refs import Name, ObjectRef, format_name
from muster._tasks.values import Value, pack_error
from muster._tasks.worker_link import WorkerLink
from muster.exceptions import ObjectLostError, RayError, RaySystemError

_LEAVE_TIMEOUT_S = 10
_MAX_CHECKED_OPTIONS = 1024


class Runtime:
    """`hello` is what this process says of itself: its job, or which worker it is."""

    def __init__(self, door: Door, hello: Fields, *, shows_output: bool = False) -> None:
        json.dumps(hello, ensure_ascii=False).encode()  # To raise here rather than on the loop.
        self.loop = Loop()
        self.network = door.open_network(self.loop, hello.get("worker"))
        self.address = self.network.address
        self.lock = threading.RLock()  # For the tables that user threads add to.
        self.ending: Value | None = None  # The error that all unfinished work gets.
        self.job = self.namespace = ""
        self.runtime_env: dict[str, Any] = {}
        self.calls: set[Call] = set()  # Unfinished.
        self.actors: dict[str, ActorChannel] = {}  # Not known to be dead.
        self.borrowers: set[BorrowerLink] = set()
        self.kept_for_ever: set[ObjectRef[Any]] = set()
        key = door.key if door.is_local else ""  # Over TCP, the greeting has proved it.
        self._hello = {**hello, "driver": self.address[:ID_DIGITS], "key": key}
        self._numbers = itertools.count(1)
        self._shared: weakref.WeakValueDictionary[Name, ObjectRef[Any]]
        self._shared = weakref.WeakValueDictionary()
        self._output = Output()
        self.control = Control(self.loop, door, self._greet, self._on_end)
        self.borrowing = Borrowing(self)
        self.leasing = Leasing(self)
        self.groups = Groups(self)
        self.check_task = functools.lru_cache(_MAX_CHECKED_OPTIONS)(self._check_task)
        self.loop.events.set_exception_handler(self._on_fault)
        self.control.handlers["actor_changed"] = self._on_actor_changed
        if shows_output:
            self.control.handlers["worker_output"] = self._output.on_output
        self.network.acceptors[messages.FOR_VALUES] = functools.partial(BorrowerLink, self)

    def join(self) -> Fields:
        """Blocks until the controller's welcome, and returns that."""
        self.loop.post(self.control.join)
        welcome = _blocking.result_of(self.control.welcome)
        self.job, self.namespace = welcome["job"], welcome["space"]
        return welcome

    def leave(self) -> None:
        """Frees all that this process holds, and shows its workers' last output."""
        self.loop.post(self._say_leave)
        with contextlib.suppress(concurrent.futures.TimeoutError):
            self.control.ended.result(_LEAVE_TIMEOUT_S)
        self.loop.post(self.control.end, _shut_down())
        self.loop.stop()

    def abandon_in_child(self) -> None:
        self.ending = pack_error(RaySystemError("a forked process cannot use its parent's work"))

    def require_live(self) -> None:
        if self.ending is not None:
            self.ending.load()

    def new_ref(self, value: Value | None = None) -> ObjectRef[Any]:
        return ObjectRef(self, (self.address, next(self._numbers)), value)

    def register(self, ref: ObjectRef[Any]) -> None:
        """Lets `find` find it."""
        with self.lock:
            self._shared[ref._name] = ref

    def find(self, name: Name) -> ObjectRef[Any]:
        """The one object that stands for this reference here."""
        with self.lock:
            ref = self._shared.get(name)
            if ref is None:
                ref = self._shared[name] = ObjectRef(self, name)
                if name[0] != self.address:
                    self.borrowing.hold(ref)
                else:
                    message = f"the value of {format_name(name)} was freed when its holders died"
                    ref._resolve(pack_error(ObjectLostError(message)))
        return ref

    def channel_to(self, actor: str, class_name: str, concurrency: int) -> ActorChannel:
        return self.actors.get(actor) or self.actors.setdefault(
            actor, ActorChannel(self, actor, class_name, concurrency)
        )

    def is_needed(self) -> bool:
        """Whether anyone would lose by this process's end. From any thread."""
        is_lending = any(link.held for link in self.borrowers.copy())
        return is_lending or self.borrowing.has_pins or bool(self.calls or self.groups.owned)

    def ask_for_room(self, kind: str, **fields: object) -> Fields:
        """Like `control.ask`, but our idle workers are given back first."""
        self.loop.post(self.leasing.release_spare)
        return self.control.ask(kind, **fields)

    def _check_task(self, options: str) -> Fields:
        return self.control.ask("check_task", options=options)

    def _greet(self) -> Fields:
        return {**self._hello, "leases": list(self.leasing.leases)}

    def _on_actor_changed(self, fields: Fields) -> None:
        if channel := self.actors.get(fields["actor"]):
            channel.on_changed(fields)

    def _on_fault(self, _: object, context: dict[str, Any]) -> None:
        """A step was cut short, as for want of descriptors, so whoever waits might never wake."""
        error = context.get("exception")
        cause = "".join(traceback.format_exception(error)) if error else context["message"]
        self.control.end(RaySystemError(f"this process's session has failed:\n{cause}"))
        for stream in list(self.loop.streams):  # The controller then frees what it held.
            stream.close()

    def _say_leave(self) -> None:
        if self.control.is_connected:
            self.control.handlers["dismissed"] = lambda _: self.control.end(_shut_down())
            self.leasing.activity.tell_of_retries()
            self._on_end(_shut_down())
            self.control.send("leave")
        else:
            self.control.end(_shut_down())

    def _on_end(self, error: RayError) -> None:
        self._output.flush()
        self.ending = self.ending or pack_error(error)
        for stream in list(self.loop.streams):
            if isinstance(stream, WorkerLink):  # Or its replies would draw queued calls after them.
                stream.flush()
                stream.close()
        for call in list(self.calls):
            call.fail(self.ending)
        self.borrowing.fail_all(self.ending)
        self.groups.fail_all(self.ending)


def _shut_down() -> RayError:
    return RaySystemError("ray.shutdown() has ended the session that this belongs to")
