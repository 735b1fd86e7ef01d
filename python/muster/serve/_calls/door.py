"""Where this process finds the gateway's port for handle calls, and the key to it."""

from __future__ import annotations

import os
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from muster import _sockets
from muster.serve.exceptions import RayServeException

_SOCKET_VARIABLE = "MUSTER_HANDLES_SOCKET"


class Callee(NamedTuple):
    app: str
    deployment: str  # Empty for whichever is the ingress.

    def __str__(self) -> str:
        app = f"application {self.app!r}"
        return f"deployment {self.deployment!r} of {app}" if self.deployment else app


@dataclass(frozen=True)
class Door:
    address: str
    key: str
    cluster: str  # Empty for whichever is active.

    def head(self, method: str, callee: Callee) -> bytes:
        """The start of a request."""
        path = "/".join(quote(part, "") for part in (self.cluster, callee.app, callee.deployment))
        return f"{method} /{path} HTTP/1.1\r\nHost: muster\r\nX-Muster-Key: {self.key}\r\n".encode()

    def new_socket(self) -> tuple[socket.socket, str | tuple[str, int]]:
        """With what to connect it to."""
        family, target = _sockets.parse(self.address)
        connection = socket.socket(family)
        _sockets.tune(connection)
        return connection, target


def require_own_user(connection: socket.socket) -> None:
    """Whoever else held the socket would be shown the key."""
    if connection.family == socket.AF_UNIX and not _sockets.is_own_user(connection):
        raise PermissionError("another user's process holds the gateway's socket")


def is_hosted() -> bool:
    """Whether Muster started this process, which then belongs to one cluster."""
    return _SOCKET_VARIABLE in os.environ


def own_key() -> str:
    """Requires: the process is hosted."""
    return Path(os.environ["MUSTER_TASKS_KEY_FILE"]).read_text().strip()


def find_door() -> Door:
    """In a script, this asks the control API, and raises RayServeException if none answers."""
    if is_hosted():
        return Door(os.environ[_SOCKET_VARIABLE], own_key(), os.environ["MUSTER_CLUSTER"])

    from muster.serve._client import Client

    client = Client()
    if not client.is_running():
        raise RayServeException(f"no Muster runs at {client.address}")
    status = client.service_status()
    return Door(status["handles_socket"], client.drivers_key(status), "")
