"""Asks the gateway whether a deployment exists."""

import contextlib
import http.client
import time
from http import HTTPStatus

from muster._sockets import connecting_in_time
from muster.serve._calls.door import Callee, Door, find_door, require_own_user
from muster.serve._polling import polls
from muster.serve.exceptions import RayServeException

_TIMEOUT_S = 30
# The routes of an application that was just deployed may take a moment to reach every gateway.
_LAG_S = 0.5


def name_of(callee: Callee) -> str | None:
    """The deployment's name, or None if there is no such deployment. It blocks."""
    began = time.monotonic()
    for _ in polls(_TIMEOUT_S):
        door = find_door()
        try:
            status, text = _ask(door, callee)
        except (OSError, http.client.HTTPException) as error:
            status, text = 0, str(error)
            continue
        if status == HTTPStatus.OK:
            return text
        if status != HTTPStatus.MISDIRECTED_REQUEST:
            break
        if time.monotonic() - began > _LAG_S:
            return None
    raise RayServeException(f"cannot ask the gateway at {door.address} about {callee}: {text}")


def _ask(door: Door, callee: Callee) -> tuple[int, str]:
    connection, target = door.new_socket()
    with connection:
        connection.settimeout(_TIMEOUT_S)
        with connecting_in_time(connection):
            connection.connect(target)
        require_own_user(connection)
        connection.sendall(door.head("GET", callee) + b"Connection: close\r\n\r\n")
        with contextlib.closing(http.client.HTTPResponse(connection)) as response:
            response.begin()
            return response.status, response.read().decode(errors="replace")
