"""How Python processes in different Pods find and trust each other."""

import asyncio
import errno
import ipaddress
import socket
from typing import Any

from muster import _sockets
from muster._tasks.greeting import Greeting
from muster._tasks.loop import Loop, keep_from_forks
from muster._tasks.messages import VERSION
from muster._tasks.network import ID_DIGITS, Dialled, Network, connect, ended_connection

_WORKER_PORT = 8268
_PORT_DIGITS = 4


def host_towards(address: str) -> str:
    """The address of this machine from which that one is reached. Sends nothing."""
    family, target = _sockets.parse(address)
    with socket.socket(family, socket.SOCK_DGRAM) as probe:
        probe.connect(target)
        return str(probe.getsockname()[0])


def _location(host: str, port: int) -> str:
    return f"{port:0{_PORT_DIGITS}x}{ipaddress.ip_address(host).packed.hex()}"


class TcpNetwork(Network):
    """An address is an id, a port and an IP address, all in hexadecimal digits."""

    def __init__(self, loop: Loop, key: str, cluster: str, worker: int | None, host: str) -> None:
        self._host = host
        self._is_worker = worker is not None
        super().__init__(loop, key, cluster, worker)
        self.address += _location(host, self._listener.getsockname()[1])

    def address_of(self, worker: dict[str, Any]) -> str:
        return super().address_of(worker) + _location(worker["host"], _WORKER_PORT)

    def dial(self, peer: str, purpose: int) -> Dialled:
        location = peer[ID_DIGITS:]
        host = ipaddress.ip_address(bytes.fromhex(location[_PORT_DIGITS:]))
        try:
            connection = connect(f"{host}:{int(location[:_PORT_DIGITS], 16)}")
        except OSError:
            return ended_connection(), None
        line = f"{VERSION} {purpose} {self.address}\n".encode()
        return connection, Greeting(self._key, peer, dials=True, purpose=line)

    def _bind(self) -> socket.socket:
        family, _ = _sockets.parse(f"{self._host}:0")
        try:
            listener = socket.create_server((self._host, _WORKER_PORT), family=family)
        except OSError as error:  # A Pod may have several scripts, but only one worker.
            if self._is_worker or error.errno != errno.EADDRINUSE:
                raise
            listener = socket.create_server((self._host, 0), family=family)
        return keep_from_forks(listener)

    async def _hear_greeting(self, connection: socket.socket) -> tuple[int, int, str]:
        _sockets.tune(connection)
        events = asyncio.get_running_loop()
        greeting = Greeting(self._key, self.address, dials=False)
        connection.send(greeting.nonce + b"\n", socket.MSG_NOSIGNAL)
        heard = b""
        while heard.count(b"\n") < 3:
            more = await events.sock_recv(connection, Greeting.MAX_BYTES)
            heard += more
            if not more or len(heard) > Greeting.MAX_BYTES:
                raise ValueError("that is no greeting")
        nonce, proof, line, _ = heard.split(b"\n")
        if not greeting.accepts(nonce, proof):
            raise PermissionError("it lacks the key")
        connection.send(greeting.proof(nonce) + b"\n", socket.MSG_NOSIGNAL)
        version, purpose, peer = line.decode().split()
        return int(version), int(purpose), peer
