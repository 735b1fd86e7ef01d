"""How the Python processes of a cluster find and trust each other.

Nothing is read from a peer of another user, nor from one that dials without the service's key.
"""

import asyncio
import errno
import hmac
import os
import socket
import struct
from collections.abc import Callable
from typing import Any

from muster import _sockets
from muster._tasks.greeting import Greeting
from muster._tasks.loop import Loop, keep_from_forks
from muster._tasks.messages import VERSION

ID_DIGITS = 32

# A connection, and what must be exchanged on it before anything else.
Dialled = tuple[socket.socket, Greeting | None]

_GREETING = struct.Struct("<BB32s32s")  # Version, purpose, the dialler's address, proof.
_GREETING_TIMEOUT_S = 60
_ACCEPT_AGAIN_S = 0.1
_BACKLOG = 4096


def connect(address: str) -> socket.socket:
    """Dials "@NAME", a socket of this user, or begins to dial "HOST:PORT". Raises OSError."""
    family, target = _sockets.parse(address)
    connection = keep_from_forks(socket.socket(family))
    try:
        connection.setblocking(False)
        _sockets.tune(connection)
        if (error := connection.connect_ex(target)) not in (0, errno.EINPROGRESS):
            raise OSError(error, os.strerror(error))
        if family == socket.AF_UNIX and not _sockets.is_own_user(connection):
            raise PermissionError(f"the socket {address} belongs to another user")
    except OSError:
        connection.close()
        raise
    return connection


def ended_connection() -> socket.socket:
    connection, other_end = socket.socketpair()
    other_end.close()
    return connection


def new_id() -> str:
    return os.urandom(ID_DIGITS // 2).hex()


def socket_name(address: str) -> str:
    return f"muster/python/{address}"


class Network:
    """This process among its local peers. Only `__init__` may run off the loop's thread."""

    def __init__(self, loop: Loop, key: str, cluster: str, worker: int | None) -> None:
        self._key = key.encode()
        self._cluster = cluster
        self.address = new_id() if worker is None else self._id_of(worker)
        # By purpose. Each is given the connection and the peer's address.
        self.acceptors: dict[int, Callable[[socket.socket, str], object]] = {}
        self._loop = loop
        self._listener = self._bind()
        self._listener.listen(_BACKLOG)
        self._listener.setblocking(False)

    def start_accepting(self) -> None:
        """Until then, peers wait in the backlog."""
        self._loop.spawn(self._accept())

    def address_of(self, worker: dict[str, Any]) -> str:
        """Takes a WorkerAddress of src/protocol/tasks.h."""
        return self._id_of(worker["id"])

    def dial(self, peer: str, purpose: int) -> Dialled:
        """If the peer is gone, the connection just ends."""
        try:
            connection = connect(f"@{socket_name(peer)}")
            greeting = _GREETING.pack(VERSION, purpose, self.address.encode(), self._proof(peer))
            connection.send(greeting, socket.MSG_NOSIGNAL)
        except OSError:
            return ended_connection(), None
        return connection, None

    def _bind(self) -> socket.socket:
        listener = keep_from_forks(socket.socket(socket.AF_UNIX))
        listener.bind(f"\0{socket_name(self.address)}")
        return listener

    def _id_of(self, worker: int) -> str:
        return self._sign(f"address/{self._cluster}/{worker}").hex()[:ID_DIGITS]

    def _proof(self, listener: str) -> bytes:
        return self._sign(f"proof/{listener}")

    def _sign(self, text: str) -> bytes:
        return hmac.digest(self._key, text.encode(), "sha256")

    async def _accept(self) -> None:
        with self._listener:
            while True:
                try:
                    connection, _ = await self._loop.events.sock_accept(self._listener)
                except OSError:  # Out of descriptors.
                    await asyncio.sleep(_ACCEPT_AGAIN_S)
                else:
                    self._loop.spawn(self._admit(keep_from_forks(connection)))

    async def _admit(self, connection: socket.socket) -> None:
        try:
            hearing = self._hear_greeting(connection)
            version, purpose, peer = await asyncio.wait_for(hearing, _GREETING_TIMEOUT_S)
        except (OSError, ValueError, asyncio.TimeoutError, struct.error):
            connection.close()
            return
        if version == VERSION and purpose in self.acceptors:
            self.acceptors[purpose](connection, peer)
        else:
            connection.close()

    async def _hear_greeting(self, connection: socket.socket) -> tuple[int, int, str]:
        """The dialler's version, purpose and address. Raises unless it has the key."""
        greeting = await self._loop.events.sock_recv(connection, _GREETING.size)
        version, purpose, peer, proof = _GREETING.unpack(greeting)
        has_key = hmac.compare_digest(proof, self._proof(self.address))
        if not (has_key and _sockets.is_own_user(connection)):
            raise PermissionError("it lacks the key")
        return version, purpose, peer.decode()
