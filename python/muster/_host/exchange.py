"""One request's passage through a replica: its admission, and ASGI's `receive` and `send`."""

from __future__ import annotations

import asyncio
import logging
import time
from typing import TYPE_CHECKING, Any

from muster._host import http_wire
from muster._host.admission import REFUSED, Admission
from muster._host.asgi import TEXT, App, Event, Scope, reply
from muster._host.failures import describe_failure
from muster._host.reports import asks_for_report, send_report
from muster._host.threads import wait_for_thread
from muster._host.unavailability import UNAVAILABILITY, send_unavailability

if TYPE_CHECKING:
    from muster._host.connection import Connection

_logger = logging.getLogger("muster.serve")

_MOST_JOINED_BYTES = 64 << 10  # Copying more to a head would cost more than a second write.
_GRACE_S = 1.0  # For an app to notice that nobody gets its stream.


class Exchange:
    """Has the connection, and counts as ongoing, until its reply is whole. The app may run on.

    The gateway sends the next request as soon as it has a reply's last byte. The count falls in
    the same turn of the event loop as that byte is written, so that request finds room.
    """

    __slots__ = (
        "_admission",
        "_awaits_continue",
        "_change",
        "_connection",
        "_drops_body",
        "_grace_ends",
        "_has_begun",
        "_has_given_body",
        "_held_head",
        "_is_counted",
        "_is_disconnected",
        "_is_over",
        "_is_whole",
        "_task",
        "_unsent",
    )

    def __init__(
        self,
        connection: Connection,
        admission: Admission,
        task: asyncio.Task[Any],
        awaits_continue: bool,
    ) -> None:
        self._connection = connection
        self._admission = admission
        self._task = task
        self._awaits_continue = awaits_continue
        self._change: asyncio.Event | None = None  # Present while something waits for one.
        self._has_given_body = False
        self._is_counted = False
        self._drops_body = False  # The method is HEAD, or the status allows no body.
        self._has_begun = False  # The app has given the reply's head.
        self._held_head = b""  # With a length, it waits to share a write with the body.
        self._unsent: int | None = None  # Of the reply's body, if it has a length.
        self._is_whole = False  # The reply's last byte is written.
        self._is_over = False  # For the app, which may have yet to end a reply that is whole.
        self._is_disconnected = False

    async def run(self, app: App, scope: Scope) -> None:
        self._drops_body = scope["method"] == "HEAD"
        admission = self._admission
        try:
            if asks_for_report(scope):
                await send_report(scope, self._send)
                return
            if admission.ongoing >= admission.limit:
                await admission.wait_for_room()
                if admission.ongoing >= admission.limit or self._is_disconnected:
                    self._begin_reply(503, REFUSED)
                    return
            admission.ongoing += 1
            self._is_counted = True
            while admission.resumed is not None:
                await admission.resumed.wait()
            await app(scope, self._receive, self._send)
            if not (self._is_whole or self._connection.transport.is_closing()):
                raise RuntimeError("the ASGI app returned before its reply was complete")
        except BaseException as error:  # Not even SystemExit in one request ends the replica.
            await self._fail(scope, error)
        finally:
            if not self._is_whole:
                self._connection.transport.close()
                self._release()
            if not self._is_over:
                self._end_for_app()

    def notify(self) -> None:
        """Call it when input or room for output has come."""
        if self._change is not None:
            self._change.set()
            self._change = None

    def disconnect(self) -> None:
        self._is_disconnected = True
        self._end_for_app()

    async def cancel(self) -> None:
        """A thread cannot be stopped. It is left to finish, and the request counts until then."""
        await wait_for_thread(self._task)
        if self._is_counted:
            self._task.cancel()

    async def _await_change(self) -> None:
        if self._change is None:
            self._change = asyncio.Event()
        await self._change.wait()

    async def _receive(self) -> Event:
        while not self._is_over:
            if not (self._has_given_body or self._is_whole) and (event := self._read_body()):
                return event
            await self._await_change()
        return {"type": "http.disconnect"}

    def _read_body(self) -> Event | None:
        connection = self._connection
        if self._awaits_continue:
            self._awaits_continue = False
            self._write(http_wire.CONTINUE)
        try:
            part = connection.inbox.take_part(connection.body)
        except http_wire.MalformedError as error:
            if self._held_head or not self._has_begun:
                self._write(http_wire.refusal(error))
            connection.transport.close()
            return None
        self._has_given_body = connection.body.is_whole
        if part or self._has_given_body:
            return {"type": "http.request", "body": part, "more_body": not self._has_given_body}
        return None

    async def _send(self, event: Event) -> None:
        connection = self._connection
        while connection.is_backlogged and not (self._is_whole or self._is_over):
            await self._await_change()
        if self._drops_body if self._is_whole else connection.transport.is_closing():
            await self._drop(event)
            return
        expected = "http.response.body" if self._has_begun else "http.response.start"
        if event["type"] != expected:
            raise RuntimeError(f"the ASGI app sent {event['type']!r} in place of {expected!r}")
        if self._has_begun:
            self._continue_reply(event.get("body", b""), not event.get("more_body"))
        else:
            self._begin_reply(event["status"], event.get("headers", ()))

    async def _drop(self, event: Event) -> None:
        # A whole reply has left its connection, so no hang-up will ever end an endless stream.
        if self._is_whole and event.get("more_body") and time.monotonic() > self._grace_ends:
            self._is_disconnected = True
            self._task.cancel()
        await asyncio.sleep(0)  # Lets a stream that never waits see that nobody gets it.

    def _begin_reply(self, status: int, headers: Any) -> None:
        connection = self._connection
        head, self._unsent, connection.is_last_request = http_wire.reply_head(
            status, headers, connection.is_last_request
        )
        self._has_begun = True
        if self._unsent and not self._drops_body:
            self._held_head = head
            return
        self._awaits_continue = False
        self._write(head)
        if self._drops_body or status in http_wire.BODILESS_STATUSES:
            self._drops_body = True
            self._grace_ends = time.monotonic() + _GRACE_S
            self._end_for_app()  # A stream that nobody gets must not hold the connection.
        if self._drops_body or self._unsent == 0:
            self._end_reply()

    def _continue_reply(self, body: bytes, is_last: bool) -> None:
        if self._is_over:
            raise RuntimeError("the ASGI app sent more after the end of its reply")
        write = self._connection.transport.write
        if self._unsent is None:
            write(http_wire.chunk(body, is_last))
            if is_last:
                self._end_reply()
        elif len(body) > self._unsent or (is_last and len(body) < self._unsent):
            raise RuntimeError("the reply's body does not have the length that its head states")
        elif body or self._held_head:
            self._awaits_continue = False
            head, self._held_head = self._held_head, b""
            if len(body) <= _MOST_JOINED_BYTES:
                write(head + body)
            else:
                write(head)
                write(body)
            self._unsent -= len(body)
            if self._unsent == 0:
                self._end_reply()
        if is_last:
            self._end_for_app()

    def _write(self, data: bytes) -> None:
        if not self._connection.transport.is_closing():
            self._connection.transport.write(data)

    def _end_reply(self) -> None:
        self._is_whole = True
        self._release()
        self._connection.end_request()

    def _end_for_app(self) -> None:
        self._is_over = True
        self.notify()

    def _release(self) -> None:
        if self._is_counted:
            self._is_counted = False
            self._admission.release()

    async def _fail(self, scope: Scope, error: BaseException) -> None:
        if self._is_disconnected and type(error).__name__ in ("CancelledError", "ClientDisconnect"):
            return
        if self._held_head:
            self._has_begun, self._held_head = False, b""
        if not self._has_begun and isinstance(error, UNAVAILABILITY):
            await send_unavailability(error, self._send)
            return
        request_id = dict(scope["headers"]).get(b"x-request-id", b"-").decode("latin-1")
        request = f"{scope['method']} {scope['path']!r}"
        _logger.error("Request %s (%s) failed:\n%s", request_id, request, describe_failure(error))
        if not self._has_begun:
            await reply(self._send, 500, b"Internal Server Error", TEXT)
