"""The addresses in MUSTER_TASKS_SOCKET and MUSTER_HANDLES_SOCKET."""

import socket

_SILENCE_OPTIONS = (
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    (socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 4),
    (socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 2),
    (socket.IPPROTO_TCP, socket.TCP_KEEPCNT, 3),
)


def parse(address: str) -> tuple[socket.AddressFamily, str | tuple[str, int]]:
    """The family, and what `connect` takes, for "@NAME" (an abstract socket) or "HOST:PORT"."""
    if address.startswith("@"):
        return socket.AF_UNIX, f"\0{address[1:]}"
    host, _, port = address.rpartition(":")
    return socket.AF_INET6 if ":" in host else socket.AF_INET, (host.strip("[]"), int(port))


def tune(connection: socket.socket) -> None:
    """Makes a TCP connection send at once, and break 10 s after its peer's machine went silent."""
    if connection.family != socket.AF_UNIX:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for option in _SILENCE_OPTIONS:
            connection.setsockopt(*option)
