"""A caller's connection to one worker or actor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

from muster._tasks import messages
from muster._tasks.calls import Call
from muster._tasks.link import Link
from muster._tasks.messages import Message

if TYPE_CHECKING:
    from muster._tasks.runtime import Runtime

_MAX_FUNCTIONS = 256  # That a worker keeps for one caller.


class Holder(Protocol):
    """Whoever is using the worker: a lease, or an actor's caller."""

    def on_done(self, call: Call, flags: int) -> None:
        """The call has ended, or else has `results` still and is to be tried again."""

    def on_handed_back(self, calls: list[Call]) -> None:
        """The worker will not begin these."""

    def on_broken(self, begun: list[Call], unbegun: list[Call]) -> None:
        """The worker is gone, with these calls."""


class WorkerLink(Link):
    def __init__(self, runtime: Runtime, worker: dict[str, Any]) -> None:
        peer = runtime.network.address_of(worker)
        connection, greeting = runtime.network.dial(peer, messages.FOR_CALLS)
        super().__init__(runtime.loop, connection, peer, greeting)
        self.holder: Holder | None = None
        self.calls: dict[int, Call] = {}  # In the order sent.
        self.size = 0  # Of their arguments.
        self._borrowing = runtime.borrowing
        self._functions: set[str] = set()

    def run(self, call: Call) -> None:
        routine, (plain, dependencies) = call.routine, call.arguments
        share, peer = self._borrowing.send, self.peer
        if routine.function is not None and routine.terms.target not in self._functions:
            self._make_room_for_function()
            self._functions.add(routine.terms.target)
            self.send((messages.DEFINE, routine.terms.target, share(routine.function, peer)))
        call.link, call.has_begun = self, False
        self.calls[call.number] = call
        self.size += call.size
        values = [(place, share(ref._value, peer)) for place, ref in dependencies if ref._value]
        arguments = plain and share(plain, peer)
        terms = tuple(routine.terms)  # A plain tuple pickles several times as fast.
        self.send((messages.CALL, call.number, call.attempt, terms, arguments, values))

    def cancel(self, call: Call) -> None:
        assert call.cancelled is not None
        force, recursive = call.cancelled
        if force and call.has_begun:
            self.hang_up()  # The controller kills a worker whose lease is broken.
        else:
            self.send((messages.CANCEL, call.number, recursive))

    def on_message(self, message: Message) -> None:
        assert self.holder is not None
        kind = message[0]
        if kind == messages.BEGAN:
            call = self.calls[message[1]]
            call.has_begun = True
            if call.cancelled:
                self.cancel(call)
        elif kind == messages.DONE:
            _, number, flags, sent = message
            call = self._take(number)
            values = [self._borrowing.receive(each, self.peer) for each in sent]
            if not (flags & messages.RETRYABLE and call.take_retry()):
                call.finish(values * len(call.results) if values[0].is_error else values)
            self.holder.on_done(call, flags)
        elif kind == messages.HANDED_BACK:
            self.holder.on_handed_back(_without_cancelled(list(map(self._take, message[1]))))

    def on_close(self) -> None:
        calls = _without_cancelled(list(map(self._take, list(self.calls))))
        if self.holder is not None:
            begun = [call for call in calls if call.has_begun]
            self.holder.on_broken(begun, [call for call in calls if not call.has_begun])

    def _take(self, number: int) -> Call:
        call = self.calls.pop(number)
        call.link = None
        self.size -= call.size
        return call

    def _make_room_for_function(self) -> None:
        if len(self._functions) >= _MAX_FUNCTIONS:
            self._functions.clear()
            self.send((messages.FORGET,))


def _without_cancelled(calls: list[Call]) -> list[Call]:
    for call in calls:
        if call.cancelled:
            call.fail_as_cancelled()
    return [call for call in calls if call.results]
