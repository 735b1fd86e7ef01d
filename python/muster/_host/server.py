"""uvicorn's HTTP protocol, listening for the gateway.

uvicorn's own Server is not used: it wakes ten times a second, and sleeps as it stops.
"""

import asyncio
import contextlib
import functools
import socket
from typing import Any

from uvicorn.config import Config
from uvicorn.protocols.http.auto import AutoHTTPProtocol
from uvicorn.server import ServerState

from muster._host import app_folder
from muster._host.asgi import App, Receive, Scope, Send
from muster._host.exchange import Admission, Exchange
from muster._host.intake import Intake

# Only the gateway closes idle connections. If we did, it could be sending on one just then.
_KEEP_ALIVE_S = 100 * 365 * 24 * 3600
# Above the gateway's limit, with room for the headers that it adds.
_MAX_HEAD_BYTES = 256 << 10
# Above what the gateway sends of a body before the app first asks for it.
_READ_AHEAD_BYTES = 256 << 10
_BACKLOG = 2048


class _Connection(AutoHTTPProtocol):  # type: ignore[misc, valid-type]
    """Runs each request as an Exchange, and cancels it if the gateway hangs up."""

    cycle: Any
    scope: Any

    def __init__(self, app: App, admission: Admission, intake: Intake, **options: Any) -> None:
        super().__init__(**options)
        self.app = self._serve
        self.ws_protocol_class = self._new_websocket
        self._user_app = app
        self._admission = admission
        self._intake = intake
        self._exchange: Exchange | None = None

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._admission.ongoing >= self._admission.limit:
            await self._admission.wait_for_room()
        if self.transport.is_closing():
            return
        task = asyncio.current_task(self.loop)  # Finding the loop would cost a system call.
        exchange = self._exchange = Exchange(self._admission, receive, send, task)
        if not await exchange.run(self._user_app, scope):
            self.transport.close()
        elif self.scope is scope and not self.cycle.more_body:
            self._forget_request()

    def _new_websocket(self, **options: Any) -> asyncio.Protocol:
        with app_folder.Hidden():  # Most replicas never need the library.
            from muster._host.websocket import WebSocketConnection
        return WebSocketConnection(self._user_app, self._admission, **options)

    def _forget_request(self) -> None:
        """Frees it while its memory is in the cache. uvicorn would keep it until the next one."""
        self._exchange = self.cycle = self.scope = self.headers = None

    def data_received(self, data: bytes) -> None:
        self._intake.offer(self._parse, data)

    def _parse(self, data: bytes) -> None:
        if self.transport.is_closing():
            return
        super().data_received(data)
        # A large body pauses reading, and a paused connection would never see the hang-up.
        if self.flow.read_paused and (
            not self.cycle.more_body or len(self.cycle.body) < _READ_AHEAD_BYTES
        ):
            self.flow.resume_reading()

    def on_response_complete(self) -> None:
        # With httptools and no request waiting, uvicorn would only add a costly keep-alive timer.
        if getattr(self, "pipeline", True):
            super().on_response_complete()
        elif self.flow.read_paused and not self.transport.is_closing():
            self.flow.resume_reading()

    def connection_lost(self, error: Exception | None) -> None:
        if error is None:
            _shut_down(self.transport.get_extra_info("socket").fileno())
        super().connection_lost(error)
        if self._exchange is not None and self._exchange.is_ongoing:
            task = self.loop.create_task(self._exchange.cancel())
            self.tasks.add(task)
            task.add_done_callback(self.tasks.discard)


def _shut_down(descriptor: int) -> None:
    """Closing alone tells the gateway nothing while a forked child has a copy of the socket."""
    with contextlib.suppress(OSError, ValueError):  # It has ended already.
        borrowed = socket.socket(fileno=descriptor)
        try:
            borrowed.shutdown(socket.SHUT_WR)
        finally:
            borrowed.detach()


class Server:
    def __init__(self, app: App, admission: Admission, app_state: dict[str, Any]) -> None:
        config = Config(
            app,
            interface="asgi3",
            ws="none",  # _Connection brings its own.
            ws_ping_timeout=None,  # A handler that blocks the loop would miss the pongs.
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_keep_alive=_KEEP_ALIVE_S,
            h11_max_incomplete_event_size=_MAX_HEAD_BYTES,
        )
        self._state = ServerState()
        self._intake = Intake()
        self._new_connection = functools.partial(
            _Connection,
            app,
            admission,
            self._intake,
            config=config,
            server_state=self._state,
            app_state=app_state,
        )

    async def listen(self, host: str, port: int) -> None:
        loop = asyncio.get_running_loop()
        self._listener = await loop.create_server(
            self._new_connection, host, port, backlog=_BACKLOG
        )

    async def drain(self) -> None:
        """Takes no more requests, and waits for those under way and their background tasks."""
        self._listener.close()
        self._intake.flush()  # Or their connections would pass for idle.
        for connection in list(self._state.connections):
            connection.shutdown()
        while self._state.tasks:
            await asyncio.wait(self._state.tasks)
        # A connection stays until the gateway has taken all that was written to it.
        while self._state.connections:
            await asyncio.sleep(0.005)
