"""The owner's side of borrowing.py."""

from __future__ import annotations

import socket
from typing import TYPE_CHECKING, Any

from muster._tasks import messages
from muster._tasks.link import Link
from muster._tasks.messages import Message
from muster._tasks.refs import ObjectRef

if TYPE_CHECKING:
    from muster._tasks.runtime import Runtime


class BorrowerLink(Link):
    def __init__(self, runtime: Runtime, connection: socket.socket, peer: str) -> None:
        super().__init__(runtime.loop, connection, peer)
        self._runtime = runtime
        # Once for each hold, since a new one can overtake the drop of the last.
        self.held: dict[int, list[ObjectRef[Any]]] = {}
        runtime.borrowers.add(self)

    def on_message(self, message: Message) -> None:
        match message:
            case (messages.HOLD, number):
                self.held.setdefault(number, []).append(self._find(number))
            case (messages.DROP, number):
                self._drop(number)
            case (messages.FETCH, number):
                self._find(number)._listen(self._send_value)
            case (messages.SYNC,):
                self.send((messages.SYNCED,))
            case (messages.UNPIN, pin):
                self._runtime.borrowing.unpin(pin)
            case (messages.CANCEL_OWNED, number, force, recursive):
                if call := self._find(number)._call:
                    call.cancel(force and call.routine.function is not None, recursive)

    def on_close(self) -> None:
        self.held.clear()
        self._runtime.borrowers.discard(self)

    def _find(self, number: int) -> ObjectRef[Any]:
        return self._runtime.find((self._runtime.address, number))

    def _drop(self, number: int) -> None:
        holds = self.held.pop(number, [])
        if len(holds) > 1:
            self.held[number] = holds[1:]

    def _send_value(self, ref: ObjectRef[Any]) -> None:
        assert ref._value is not None
        sent = self._runtime.borrowing.send(ref._value, self.peer)
        self.send((messages.VALUE, ref._name[1], sent))
