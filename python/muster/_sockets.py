"""The addresses in MUSTER_TASKS_SOCKET and MUSTER_HANDLES_SOCKET."""

import contextlib
import os
import socket
import struct
from collections.abc import Iterator

# Then dial anew: a Service keeps an attempt on the Pod that it first chose, though that has gone.
TIME_TO_CONNECT_S = 2

_SILENCE_OPTIONS = (
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    (socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 4),
    (socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 2),
    (socket.IPPROTO_TCP, socket.TCP_KEEPCNT, 3),
    (socket.IPPROTO_TCP, socket.TCP_SYNCNT, 3),
)
_TCP_INFO = struct.Struct("BxBB52xI")  # State, retransmits, probes, time since an acknowledgement.
_CREDENTIALS = struct.Struct("iII")  # Process, user, group.
_CONNECTING = 2
_SILENCE_MS = 10_000


def parse(address: str) -> tuple[socket.AddressFamily, str | tuple[str, int]]:
    """The family, and what `connect` takes, for "@NAME" (an abstract socket) or "HOST:PORT"."""
    if address.startswith("@"):
        return socket.AF_UNIX, f"\0{address[1:]}"
    host, _, port = address.rpartition(":")
    return socket.AF_INET6 if ":" in host else socket.AF_INET, (host.strip("[]"), int(port))


def is_own_user(connection: socket.socket) -> bool:
    """Of a Unix socket's peer. Anyone may take or dial a name in the abstract namespace."""
    peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    return bool(_CREDENTIALS.unpack(peer)[1] == os.geteuid())


def tune(connection: socket.socket) -> None:
    """Makes a TCP connection send at once, and break 10 s after its peer's machine went silent."""
    if connection.family != socket.AF_UNIX:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for option in _SILENCE_OPTIONS:
            connection.setsockopt(*option)


@contextlib.contextmanager
def connecting_in_time(connection: socket.socket) -> Iterator[None]:
    """A TCP `connect` in here times out. The kernel keeps the time, so a busy loop loses none."""
    if connection.family == socket.AF_UNIX:
        yield
        return
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, TIME_TO_CONNECT_S * 1000)
    yield
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 0)


def is_connecting(connection: socket.socket) -> bool:
    return connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] == _CONNECTING


def is_silent(connection: socket.socket) -> bool:
    """For what `tune` misses: the kernel does not probe a connection that has unconfirmed bytes."""
    info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_INFO.size)
    state, retransmits, probes, since_ms = _TCP_INFO.unpack(info)
    return bool(state != _CONNECTING and (retransmits or probes > 1) and since_ms >= _SILENCE_MS)
