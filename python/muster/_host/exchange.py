"""One request's passage through a replica: admission, its scope, and the end of its reply."""

import asyncio
import contextlib
import logging
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from muster._host.asgi import TEXT, App, Event, Receive, Scope, Send, reply
from muster._host.failures import describe_failure
from muster._host.reports import asks_for_report, send_report
from muster._host.threads import wait_for_thread
from muster._host.unavailability import UNAVAILABILITY, send_unavailability

_logger = logging.getLogger("muster.serve")

_WAIT_FOR_ROOM_S = 0.02


class Admission:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.ongoing = 0
        self.resumed: asyncio.Event | None = None  # Present while requests are held.
        self._waiting: dict[asyncio.Future[None], None] = {}  # In order of arrival.

    async def wait_for_room(self) -> None:
        """Waits briefly, or a gateway with a queue would refill all room and starve the others."""
        loop = asyncio.get_running_loop()
        turn = loop.create_future()
        self._waiting[turn] = None
        loop.call_later(_WAIT_FOR_ROOM_S, self._wake, turn)
        await turn

    def release(self) -> None:
        self.ongoing -= 1
        if self._waiting:
            self._wake(next(iter(self._waiting)))

    def _wake(self, turn: asyncio.Future[None]) -> None:
        self._waiting.pop(turn, None)
        if not turn.done():
            turn.set_result(None)

    @contextlib.contextmanager
    def holding(self) -> Iterator[None]:
        """Requests are still admitted meanwhile, but wait before they reach user code."""
        resumed = self.resumed = asyncio.Event()
        try:
            yield
        finally:
            self.resumed = None
            resumed.set()


class Exchange:
    """Counts as ongoing until its reply is whole, however long the app then runs on.

    The gateway sends the next request as soon as it has a reply's last byte. The count falls in
    the same turn of the event loop as that byte is written, so that request finds room.
    """

    __slots__ = (
        "_admission",
        "_app_ended_reply",
        "_is_head",
        "_receive",
        "_send",
        "_task",
        "_unsent",
        "is_ongoing",
    )

    def __init__(
        self, admission: Admission, receive: Receive, send: Send, task: asyncio.Task[Any] | None
    ) -> None:
        self._admission = admission
        self._receive = receive
        self._send = send
        self._task = task  # None once it has been cancelled.
        self._is_head = False
        self._unsent: float | None = None  # Body bytes still due. None until the reply starts.
        self._app_ended_reply: asyncio.Event | None = None  # Present if we ended it first.
        self.is_ongoing = False

    async def run(self, app: App, scope: Scope) -> bool:
        """Says whether the reply was sent whole."""
        if asks_for_report(scope):
            await send_report(scope, self._send)
            return True
        admission = self._admission
        if admission.ongoing >= admission.limit:
            await reply(self._send, 503, b"", (b"x-muster-refused", b"1"))
            return True
        admission.ongoing += 1
        self.is_ongoing = True
        self._is_head = scope["method"] == "HEAD"
        try:
            restore_scope(scope)
            while admission.resumed is not None:
                await admission.resumed.wait()
            await app(scope, self._next_event, self._forward)
            if self.is_ongoing and self._task is not None:
                raise RuntimeError("the ASGI app returned before its reply was complete")
        except BaseException as error:  # Not even SystemExit in one request ends the replica.
            await self._fail(scope, error)
        is_whole = not self.is_ongoing
        self._release()
        return is_whole

    async def cancel(self) -> None:
        """Work that follows a whole reply, such as a background task, is left to finish.

        So is a thread, which cannot be stopped, and the request counts until then.
        """
        task, self._task = self._task, None
        if task is not None:
            await wait_for_thread(task)
            if self.is_ongoing:
                task.cancel()

    async def _next_event(self) -> Event:
        event = await self._receive()
        if self._app_ended_reply is not None:
            # uvicorn reports an ended reply as a disconnect, which would cancel the app's stream.
            await self._app_ended_reply.wait()
        return event

    async def _forward(self, event: Event) -> None:
        if self._is_head:
            await self._forward_head(event)
            return
        if self._app_ended_reply is not None and not event.get("body"):
            if not event.get("more_body"):
                self._app_ended_reply.set()
            return
        if self._unsent is None:
            await self._send(event)
            self._unsent = _body_length(event)
            if self._unsent == 0:
                await self._end_before_app(b"")
        elif not event.get("more_body"):
            await self._send(event)
            self._release()
        elif len(body := event.get("body", b"")) < self._unsent:
            await self._send(event)
            self._unsent -= len(body)
        else:
            await self._end_before_app(body)

    async def _end_before_app(self, last_bytes: bytes) -> None:
        """The gateway reuses the connection at the last counted byte, whatever the app does."""
        await self._send({"type": "http.response.body", "body": last_bytes})
        self._app_ended_reply = asyncio.Event()
        self._release()

    async def _forward_head(self, event: Event) -> None:
        """Ends the reply with its head, so that a stream nobody gets cannot hold the connection."""
        if self._unsent is None:
            await self._send(event)
            self._unsent = 0
            await self._send({"type": "http.response.body"})
            self._release()
        else:
            await asyncio.sleep(0)  # Lets a stream that never waits see that it is over.

    def _release(self) -> None:
        if self.is_ongoing:
            self.is_ongoing = False
            self._admission.release()

    async def _fail(self, scope: Scope, error: BaseException) -> None:
        was_cancelled = self._task is None
        if was_cancelled and isinstance(error, asyncio.CancelledError):
            return
        if self._unsent is None and isinstance(error, UNAVAILABILITY):
            await send_unavailability(error, self._forward)
            return
        request_id = dict(scope["headers"]).get(b"x-request-id", b"-").decode("latin-1")
        request = f"{scope['method']} {scope['path']!r}"
        _logger.error("Request %s (%s) failed:\n%s", request_id, request, describe_failure(error))
        if self._unsent is None:
            # This fails too if the fault was in the head of the app's own reply.
            with contextlib.suppress(Exception):
                await reply(self._forward, 500, b"Internal Server Error", TEXT)


def _body_length(start: Event) -> float:
    if start["status"] in (204, 304):
        return 0
    for name, value in start.get("headers", ()):
        if name.lower() == b"content-length":
            return int(value)
    return float("inf")


def restore_scope(scope: Scope) -> None:
    """Makes the request look as it did when it reached the gateway."""
    prefix = b""
    for name, value in scope["headers"]:
        if name == b"x-forwarded-for":
            # Only the last entry is the gateway's own.
            scope["client"] = (value.rpartition(b",")[2].strip().decode("latin-1"), 0)
        elif name == b"x-forwarded-proto":
            scope["scheme"] = value.decode("latin-1")
        elif name == b"x-forwarded-prefix":
            prefix = value
        elif name == b"x-muster-bare-prefix":
            scope["path"], scope["raw_path"] = "", b""
    if prefix:
        root_path = scope["root_path"] = unquote(prefix)
        scope["path"] = root_path + scope["path"]
        scope["raw_path"] = prefix + scope["raw_path"]
