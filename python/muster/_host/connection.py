"""A connection from the gateway: one request after another, each in a task of its own."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import socket
from dataclasses import dataclass, field
from typing import Any

from muster._host import app_folder, http_wire
from muster._host.admission import REFUSED, Admission
from muster._host.asgi import App, Scope
from muster._host.exchange import Exchange
from muster._host.inbox import Inbox
from muster._host.scope import http_scope, restore_scope


@dataclass
class Site:
    """What the connections of a server share."""

    app: App
    admission: Admission
    app_state: dict[str, Any]
    address: tuple[str, int]
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)
    # Each request starts from this. A callback's own may be that of an earlier request.
    context: contextvars.Context = field(default_factory=contextvars.copy_context)
    connections: set[Any] = field(default_factory=set)  # Each has `shutdown`.
    tasks: set[asyncio.Task[Any]] = field(default_factory=set)


class Connection(asyncio.Protocol):
    """A request is parsed by its own task, and not as it is read.

    The loop reads every ready connection before it runs any task. Hundreds of parsed requests would
    outgrow the processor's caches and keep the garbage collector busy. This way a quick request has
    ended, and its memory is free, before the next is parsed.
    """

    def __init__(self, site: Site) -> None:
        self.body: http_wire.Body = http_wire.NO_BODY  # Of the latest request.
        self.is_backlogged = False
        self.is_last_request = False
        self._site = site
        self._is_busy = False  # From a task's creation until its reply is whole.
        self._exchange: Exchange | None = None

    def connection_made(self, transport: Any) -> None:
        self.transport: asyncio.Transport = transport
        self.inbox = Inbox(transport)
        peer = transport.get_extra_info("peername")
        self._client = peer[:2] if isinstance(peer, tuple) else None
        self._site.connections.add(self)

    def data_received(self, data: bytes) -> None:
        self.inbox.put(data)
        if self._exchange is not None:
            self._exchange.notify()
        elif not self._is_busy:
            self._take_next()

    def pause_writing(self) -> None:
        self.is_backlogged = True

    def resume_writing(self) -> None:
        self.is_backlogged = False
        if self._exchange is not None:
            self._exchange.notify()

    def connection_lost(self, error: Exception | None) -> None:
        if error is None:
            _shut_down(self.transport.get_extra_info("socket").fileno())
        site = self._site
        site.connections.discard(self)
        exchange, self._exchange = self._exchange, None
        if exchange is not None:
            exchange.disconnect()
            task = site.loop.create_task(exchange.cancel())
            site.tasks.add(task)
            task.add_done_callback(site.tasks.discard)

    def shutdown(self) -> None:
        """Closes once it has no request."""
        self.is_last_request = True
        if not self._is_busy:
            self.transport.close()

    def end_request(self) -> None:
        """The reply is whole. Its task may run on."""
        self._exchange = None
        self._is_busy = False
        self._take_next()

    def _take_next(self) -> None:
        if not self.body.is_whole:
            self._drop_body()
        if self.is_last_request:
            self.transport.close()
        elif self.inbox.size:
            self._is_busy = True
            self._site.context.copy().run(self._site.loop.create_task, self._serve())

    def _drop_body(self) -> None:
        """As much as has come, of one that the handler had no use for."""
        try:
            while self.inbox.take_part(self.body):
                pass
        except http_wire.MalformedError:
            self.is_last_request = True

    async def _serve(self) -> None:
        site = self._site
        task = asyncio.current_task(site.loop)  # Finding the loop would cost a system call.
        assert task is not None
        site.tasks.add(task)
        try:
            if request := self._read_request():
                scope, awaits_continue = request
                self._exchange = Exchange(self, site.admission, task, awaits_continue)
                await self._exchange.run(site.app, scope)
        except Exception:  # Not the app's, but such as a WebSocket's library being absent.
            self.transport.close()
            raise
        finally:
            site.tasks.discard(task)

    def _read_request(self) -> tuple[Scope, bool] | None:
        """Also says whether the request's body waits for a 100 Continue."""
        if self.transport.is_closing():
            return None
        try:
            if (head := self.inbox.take_head()) is not None:
                return self._parse(head)
        except http_wire.MalformedError as error:
            self.transport.write(http_wire.refusal(error))
            self.is_last_request = True
        self._is_busy = False
        if self.is_last_request:
            self.transport.close()
        return None

    def _parse(self, head: bytes) -> tuple[Scope, bool] | None:
        start, headers = http_wire.parse_head(head)
        by_name = dict(headers)
        if b"upgrade" in by_name and by_name[b"upgrade"].lower() == b"websocket":
            self._become_websocket(head + http_wire.HEAD_END + self.inbox.take_all())
            return None
        self.body = http_wire.body_of(headers, by_name)
        site = self._site
        scope = http_scope(start, headers, site.address, self._client, site.app_state)
        restore_scope(scope, by_name)
        if b"connection" in by_name and http_wire.asks_to_close(by_name[b"connection"]):
            self.is_last_request = True
        return scope, b"expect" in by_name and by_name[b"expect"].lower() == b"100-continue"

    def _become_websocket(self, received: bytes) -> None:
        if self.is_last_request:  # The replica is stopping, and would never close it.
            self.transport.write(http_wire.reply_head(503, REFUSED, is_last=True)[0])
            self.transport.close()
            return
        with app_folder.Hidden():  # Most replicas never need the libraries.
            from muster._host.websocket import WebSocketConnection

            successor = WebSocketConnection(self._site)
        self._site.connections.discard(self)
        successor.connection_made(self.transport)
        self.transport.set_protocol(successor)
        successor.data_received(received)


def _shut_down(descriptor: int) -> None:
    """Closing alone tells the gateway nothing while a forked child has a copy of the socket."""
    with contextlib.suppress(OSError, ValueError):  # It has ended already.
        borrowed = socket.socket(fileno=descriptor)
        try:
            borrowed.shutdown(socket.SHUT_WR)
        finally:
            borrowed.detach()
