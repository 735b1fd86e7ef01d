"""Listens for the gateway."""

import asyncio
import contextlib
import functools
import logging
import socket
from collections.abc import Iterator

from muster._host.collector import keep_freed_memory
from muster._host.connection import Connection, Site

_logger = logging.getLogger("muster.serve")

_BACKLOG = 2048
_PAUSE_AFTER_FAILURE_S = 1.0


class Server:
    """Only the gateway closes idle connections. If we did, it could be sending on one just then."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._listeners: list[socket.socket] = []
        self._arrivals: set[asyncio.Task[object]] = set()  # Accepted, and not yet connections.

    def listen(self) -> None:
        keep_freed_memory()
        host, port = self._site.address
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._listeners.append(socket.create_server((host, port), family=family, backlog=_BACKLOG))
        # A request costs less here. Without it, a gateway on this machine uses the port.
        with contextlib.suppress(OSError):
            name = f"\0muster/replica/{host}:{port}"
            local = socket.create_server(name, family=socket.AF_UNIX, backlog=_BACKLOG)
            self._listeners.append(local)
        for listener in self._listeners:
            listener.setblocking(False)
            self._watch(listener)

    async def drain(self) -> None:
        """Takes no more requests, and waits for those under way and their background tasks."""
        site = self._site
        while self._listeners:
            with self._listeners.pop() as listener:
                site.loop.remove_reader(listener)
        if self._arrivals:
            await asyncio.wait(self._arrivals)
        for connection in list(site.connections):
            connection.shutdown()
        # A connection stays until the gateway has taken all that was written to it.
        while site.tasks or site.connections:
            await (asyncio.wait(site.tasks) if site.tasks else asyncio.sleep(0.005))

    def _watch(self, listener: socket.socket) -> None:
        if listener in self._listeners:
            self._site.loop.add_reader(listener, self._accept, listener)

    def _accept(self, listener: socket.socket) -> None:
        """Takes all that wait. uvloop takes one in a turn, so a crowd would wait for seconds."""
        loop, connect = self._site.loop, functools.partial(Connection, self._site)
        try:
            for accepted in _waiting_at(listener):
                arrival = loop.create_task(loop.connect_accepted_socket(connect, accepted))
                self._arrivals.add(arrival)
                arrival.add_done_callback(self._arrivals.discard)
        except OSError as error:
            _logger.warning("The replica cannot accept a connection for now: %s", error)
            loop.remove_reader(listener)
            loop.call_later(_PAUSE_AFTER_FAILURE_S, self._watch, listener)


def _waiting_at(listener: socket.socket) -> Iterator[socket.socket]:
    with contextlib.suppress(BlockingIOError, ConnectionAbortedError):
        for _ in range(_BACKLOG):
            accepted, _ = listener.accept()
            if accepted.family != socket.AF_UNIX:
                accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            yield accepted
