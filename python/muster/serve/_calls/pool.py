"""The connections of one event loop to one deployment, and the calls that wait for one."""

from __future__ import annotations

import asyncio
import collections
import resource
import socket

from muster._sockets import connecting_in_time
from muster._tasks.loop import keep_from_forks
from muster.serve._calls.connection import Connection, Parcel
from muster.serve._calls.door import Callee, Door, find_door, is_hosted, require_own_user
from muster.serve.exceptions import BackPressureError, RayServeException

_MOST_CONNECTIONS = 4096
_MOST_IDLE = 256
_MOST_DIALS = 16
_MOST_WAITING = 100_000

# A gateway that has died is back long before this.
_DIAL_PATIENCE_S = 30
_RETRY_PAUSES_S = (0, 0.01, 0.04, 0.15, 0.3, 0.5, 1)


class Pool:
    """Calls queue at the gateway, which counts them. They wait here only for lack of sockets."""

    def __init__(self, loop: asyncio.AbstractEventLoop, callee: Callee) -> None:
        self.loop = loop
        self.callee = callee
        descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        self._most_connections = min(descriptors // 4, _MOST_CONNECTIONS)
        self._door: Door | None = None
        self._connections: set[Connection] = set()
        self._idle: list[Connection] = []
        self._dials: set[asyncio.Task[None]] = set()
        self._waiting: collections.deque[Parcel] = collections.deque()

    def send(self, parcel: Parcel) -> None:
        if parcel.call.has_ended:
            return
        while self._idle:
            if (connection := self._idle.pop()).is_open:
                connection.send(parcel)
                return
        if len(self._waiting) < _MOST_WAITING:
            self._waiting.append(parcel)
            self._dial_more()
        else:
            parcel.call.end(BackPressureError(len(self._waiting), _MOST_WAITING))

    def retry(self, parcel: Parcel, error: Exception) -> None:
        """Sends a call that has not run again, or ends it with `error` after a few tries."""
        if parcel.setbacks == len(_RETRY_PAUSES_S):
            parcel.call.end(error)
        else:
            self.loop.call_later(_RETRY_PAUSES_S[parcel.setbacks], self.send, parcel)
            parcel.setbacks += 1

    def take_back(self, connection: Connection) -> None:
        while self._waiting:
            if not (parcel := self._waiting.popleft()).call.has_ended:
                connection.send(parcel)
                return
        if len(self._idle) < _MOST_IDLE:
            self._idle.append(connection)
        else:
            connection.close()

    def forget(self, connection: Connection) -> None:
        self._connections.discard(connection)
        if connection in self._idle:
            self._idle.remove(connection)
        if not self._connections:
            self._door = None  # A script's next Muster has another key.
        self._dial_more()

    def _dial_more(self) -> None:
        room = self._most_connections - len(self._connections)
        while len(self._dials) < min(len(self._waiting), room, _MOST_DIALS if self._door else 1):
            dial = self.loop.create_task(self._dial())
            self._dials.add(dial)
            dial.add_done_callback(self._after_dial)

    def _after_dial(self, dial: asyncio.Task[None]) -> None:
        self._dials.discard(dial)
        if dial.cancelled():
            return
        if (error := dial.exception()) and not self._connections:
            while self._waiting:
                self._waiting.popleft().call.end(error)
        if not error:
            self._dial_more()

    async def _dial(self) -> None:
        began = self.loop.time()
        while self._waiting:
            door = self._door = self._door or await self._find_door()
            try:
                connection = await self._connect(door)
            except OSError as error:
                self._door = None
                waited_s = self.loop.time() - began
                if waited_s > _DIAL_PATIENCE_S:
                    raise RayServeException(
                        f"cannot reach the gateway at {door.address} to call {self.callee}: {error}"
                    ) from None
                await asyncio.sleep(min(max(waited_s / 2, 0.01), 1))
            else:
                if connection.is_open:
                    self._connections.add(connection)
                    self.take_back(connection)
                return

    async def _find_door(self) -> Door:
        return find_door() if is_hosted() else await asyncio.to_thread(find_door)

    async def _connect(self, door: Door) -> Connection:
        connection = Connection(self, door.head("POST", self.callee))
        raw, target = door.new_socket()
        try:
            keep_from_forks(raw).setblocking(False)
            if raw.family == socket.AF_UNIX:
                raw.connect(target)  # It never waits.
                require_own_user(raw)
                await self.loop.create_unix_connection(lambda: connection, sock=raw)
            else:
                with connecting_in_time(raw):
                    await self.loop.sock_connect(raw, target)
                await self.loop.create_connection(lambda: connection, sock=raw)
        except BaseException:
            raw.close()
            raise
        return connection
