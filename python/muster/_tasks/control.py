"""The connection to the controller, which outlasts the controller's restarts."""

from __future__ import annotations

import asyncio
import concurrent.futures
import itertools
import json
from collections.abc import Callable, Hashable
from typing import Any

from muster import _blocking, _sockets
from muster._tasks.door import Door
from muster._tasks.greeting import Greeting
from muster._tasks.link import Stream
from muster._tasks.loop import Loop
from muster._tasks.network import Dialled
from muster._tasks.notices import Notice
from muster.exceptions import ClusterDeletedError, RayError, RaySystemError

# A message of src/protocol/tasks.h.
Fields = dict[str, Any]

_VERSION = 1
_MAX_MESSAGE_BYTES = 2 << 20
_FIRST_PAUSE_S = 0.01
_LONGEST_PAUSE_S = 0.5


def _encode(kind: str, fields: Fields) -> bytes:
    """Raises UnicodeEncodeError for a lone surrogate, which the controller would not forgive."""
    return json.dumps({"v": _VERSION, "type": kind, **fields}, ensure_ascii=False).encode() + b"\n"


class _Lines(Stream):
    def __init__(self, loop: Loop, dialled: Dialled, control: Control) -> None:
        super().__init__(loop, *dialled)
        self._control = control
        if self.greeting is not None:
            loop.events.call_later(_sockets.TIME_TO_CONNECT_S, self._give_up_connecting)

    def _give_up_connecting(self) -> None:
        if self.is_open and _sockets.is_connecting(self._socket):
            self.close()
            self.on_close()

    def consume(self, received: bytearray) -> int:
        end = received.rfind(b"\n") + 1
        for line in received[:end].splitlines():
            self._control.on_message(json.loads(line))
        return end

    def on_close(self) -> None:
        self._control.on_close(self.greeting)


class Control:
    """Dials when it first has something to say. Only `ask` may be called off the loop's thread."""

    def __init__(
        self,
        loop: Loop,
        door: Door,
        make_hello: Callable[[], Fields],
        on_end: Callable[[RayError], None],
    ) -> None:
        self.handlers: dict[str, Callable[[Fields], None]] = {
            "welcome": self._on_welcome,
            "answer": self._on_answer,
            "dismissed": lambda fields: self._on_deleted(fields["reason"]),
        }
        self.welcome: concurrent.futures.Future[Fields] = concurrent.futures.Future()
        self.ended: concurrent.futures.Future[RayError] = concurrent.futures.Future()
        self._loop = loop
        self._door = door
        self._make_hello = make_hello
        self._on_end = on_end
        self._lines: _Lines | None = None
        self._is_wanted = False
        self._pause_s = 0.0
        self._standing: dict[Hashable, bytes] = {}
        self._questions: dict[int, concurrent.futures.Future[Fields]] = {}
        self._question_numbers = itertools.count(1)
        self._outage = Notice(loop)

    @property
    def is_connected(self) -> bool:
        return self._lines is not None and self._lines.greeting is None

    def ask(self, kind: str, **fields: object) -> Fields:
        """Blocks until the answer comes. Raises its error as a ValueError."""
        number = next(self._question_numbers)
        line = _encode(kind, {"id": number, **fields})
        if len(line) > _MAX_MESSAGE_BYTES:
            raise ValueError(f"the options take over {_MAX_MESSAGE_BYTES >> 20} MiB")
        future = self._questions[number] = concurrent.futures.Future()
        if self.ended.done():
            raise self.ended.result()
        self._loop.post(self._stand, ("question", number), line)
        answer: Fields = _blocking.result_of(future)
        if answer["error"]:
            raise ValueError(answer["error"])
        return answer

    def join(self) -> None:
        if not self._is_wanted:
            self._is_wanted = True
            self._loop.spawn(self._dial())

    def send(self, kind: str, **fields: object) -> None:
        """For what need not be said to the next controller."""
        if self._lines is not None:
            self._lines.write(_encode(kind, fields))

    def insist(self, kind: str, subject: Hashable, **fields: object) -> None:
        """Says it now, and to each new controller until `desist`."""
        self._stand((kind, subject), _encode(kind, fields))

    def desist(self, subject: Hashable, *kinds: str) -> None:
        for kind in kinds:
            self._standing.pop((kind, subject), None)

    def end(self, error: RayError) -> None:
        if self.ended.done():
            return
        self.ended.set_result(error)
        self._loop.is_muted = True
        self._on_end(error)
        for waiter in (self.welcome, *self._questions.copy().values()):
            if not waiter.done():
                waiter.set_exception(error)

    def on_message(self, fields: Fields) -> None:
        if fields["v"] > _VERSION:
            self.end(RaySystemError("the controller is newer than this muster-serve; upgrade it"))
        elif not self.ended.done() and (handler := self.handlers.get(fields["type"])):
            handler(fields)

    def on_close(self, failed_greeting: Greeting | None) -> None:
        self._lines = None
        if failed_greeting is not None and failed_greeting.is_disproved:
            self._on_deleted(f"what answers at {self._door.socket} has another key or cluster")
        self._loop.spawn(self._dial(has_failed=failed_greeting is not None))

    def _stand(self, key: Hashable, line: bytes) -> None:
        self._standing[key] = line
        if self._lines is not None:
            self._lines.write(line)
        self.join()

    async def _dial(self, *, has_failed: bool = False) -> None:
        if has_failed:
            await self._on_unreachable()
        while not self.ended.done():
            await asyncio.sleep(self._pause_s)
            self._pause_s = min(2 * self._pause_s + _FIRST_PAUSE_S, _LONGEST_PAUSE_S)
            try:
                self._lines = _Lines(self._loop, self._door.dial(), self)
            except OSError:
                await self._on_unreachable()
            else:
                self.send("hello", **self._make_hello(), resumed=self.welcome.done())
                self._lines.write(b"".join(self._standing.values()))
                return

    async def _on_unreachable(self) -> None:
        self._outage.set(
            "Waiting for the controller, which `muster run` should restart"
            if self._door.is_local
            else f"Waiting for the controller at {self._door.socket}, which is restarting or "
            "cannot be reached from here; a script must run in a Pod of the same Kubernetes cluster"
        )
        if await self._loop.in_thread(self._door.is_deleted):
            self._on_deleted("it was deleted or shut down")

    def _on_welcome(self, fields: Fields) -> None:
        self._pause_s = 0
        self._outage.clear()
        if not self.welcome.done():
            self.welcome.set_result(fields)

    def _on_answer(self, fields: Fields) -> None:
        self.desist(fields["id"], "question")
        if future := self._questions.pop(fields["id"], None):
            future.set_result(fields)

    def _on_deleted(self, reason: str) -> None:
        self.end(ClusterDeletedError(f"this process has lost its cluster: {reason}"))
