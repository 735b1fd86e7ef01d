"""A WebSocket's passage through a replica. It is an ongoing request for as long as it is open."""

import asyncio
import contextlib
import functools
import logging
from typing import Any

from uvicorn.config import Config
from uvicorn.protocols.websockets.wsproto_impl import WSProtocol
from uvicorn.server import ServerState

from muster._host.admission import REFUSED
from muster._host.asgi import App, Event, Receive, Scope, Send
from muster._host.connection import Site
from muster._host.failures import describe_failure
from muster._host.scope import restore_scope

_logger = logging.getLogger("muster.serve")

# How long a handler has to notice by itself that the connection has ended.
_GRACE_S = 1.0
# Messages read before the handler asks for them, so that a close behind them is seen.
_READ_AHEAD = 16

_INTERNAL_ERROR = 1011


class WebSocketConnection(WSProtocol):
    """A handler that learns of the end is left to clean up. Any other is cancelled."""

    def __init__(self, site: Site) -> None:
        state = ServerState()
        state.connections, state.tasks = site.connections, site.tasks
        super().__init__(_config(site.app), state, site.app_state)
        self.app = self._serve  # type: ignore[assignment]
        self._user_app = site.app
        self._admission = site.admission
        self._address = site.address
        self._inbox: asyncio.Queue[Event] = asyncio.Queue(_READ_AHEAD)
        self._handler: asyncio.Task[Any] | None = None  # Until it has ended, or learnt of the end.
        self._is_ongoing = False
        self._is_accepted = False

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._admission.ongoing >= self._admission.limit:
            await self._admission.wait_for_room()
        if self.transport.is_closing():
            return
        if self._admission.ongoing >= self._admission.limit:
            await send({"type": "websocket.http.response.start", "status": 503, "headers": REFUSED})
            await send({"type": "websocket.http.response.body", "body": b""})
            return
        self._admission.ongoing += 1
        self._is_ongoing = True
        self._handler = asyncio.current_task()
        self._send = send
        reader = self.loop.create_task(self._read_ahead(receive))
        try:
            await self._run_app(scope)
        except BaseException as error:  # Not even SystemExit in one handler ends the replica.
            await self._fail(scope, error)
        finally:
            self._handler = None
            reader.cancel()

    async def _run_app(self, scope: Scope) -> None:
        scope["server"] = self._address
        restore_scope(scope, dict(scope["headers"]))
        scope["scheme"] = "wss" if scope["scheme"] == "https" else "ws"
        while self._admission.resumed is not None:
            await self._admission.resumed.wait()
        await self._user_app(scope, self._next_event, self._forward)
        await self._close(1000)

    async def _read_ahead(self, receive: Receive) -> None:
        while True:
            await self._inbox.put(await receive())

    async def _next_event(self) -> Event:
        event = await self._inbox.get()
        if event["type"] == "websocket.disconnect":
            self._handler = None
        return event

    async def _forward(self, event: Event) -> None:
        if event["type"] == "websocket.accept":
            self._is_accepted = True
        elif event["type"] == "websocket.close":
            self._handler = None
        if self.transport.is_closing():
            await asyncio.sleep(0)  # Lets a handler that never waits see that it is over.
        try:
            await self._send(event)
        except OSError:
            if self._handler is asyncio.current_task():  # Others may send too, as in a chat room.
                self._handler = None
            raise

    async def _close(self, code: int) -> None:
        if self._is_accepted:
            with contextlib.suppress(OSError, RuntimeError):  # It is closed already.
                await self._send({"type": "websocket.close", "code": code})

    async def _fail(self, scope: Scope, error: BaseException) -> None:
        if not _is_departure(error):
            _logger.error("WebSocket %r failed:\n%s", scope["path"], describe_failure(error))
        if self._is_accepted:
            await self._close(_INTERNAL_ERROR)
        elif not self.transport.is_closing():
            self.send_500_response()
            self.handshake_complete = True

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._is_ongoing:
            self._is_ongoing = False
            self._admission.release()
            self.loop.call_later(_GRACE_S, self._cancel)

    def _cancel(self) -> None:
        if self._handler is not None:
            self._handler.cancel()


@functools.cache
def _config(app: App) -> Config:
    return Config(
        app,
        interface="asgi3",
        ws="none",  # It would load another library.
        ws_ping_timeout=None,  # A handler that blocks the loop would miss the pongs.
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
    )


def _is_departure(error: BaseException) -> bool:
    """Whether it only says that the client has left. Many handlers let that escape."""
    names = ("CancelledError", "ClientDisconnected", "WebSocketDisconnect")
    return type(error).__name__ in names
