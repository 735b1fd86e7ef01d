"""A connection to the gateway. It carries one call at a time, and closing it cancels that."""

from __future__ import annotations

import asyncio
import fcntl
import socket
import termios
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from muster.serve._calls.call import Call
from muster.serve._calls.reply import Reply, replica_died
from muster.serve.exceptions import RayServeException

if TYPE_CHECKING:
    from muster.serve._calls.pool import Pool


@dataclass(slots=True)
class Parcel:
    """A call on its way."""

    call: Call
    headers: bytes
    body: bytes
    setbacks: int = 0


class Connection(asyncio.Protocol):
    def __init__(self, pool: Pool, head: bytes) -> None:
        self._pool = pool
        self._head = head
        self._parcel: Parcel | None = None
        self._reply = Reply()
        self._is_paused = False

    def connection_made(self, transport: Any) -> None:
        self._transport: asyncio.Transport = transport

    def send(self, parcel: Parcel) -> None:
        self._parcel = parcel
        parcel.call.abort = partial(self._pool.loop.call_soon_threadsafe, self._abort, parcel)
        length = b"Content-Length: %d\r\n\r\n" % len(parcel.body)
        self._transport.write(b"".join((self._head, parcel.headers, length, parcel.body)))
        if parcel.call.has_ended:  # Another thread has just cancelled it.
            self.close()

    @property
    def is_open(self) -> bool:
        return not self._transport.is_closing()

    def close(self) -> None:
        self._transport.abort()

    def data_received(self, data: bytes) -> None:
        parcel, reply = self._parcel, self._reply
        if parcel is None:
            self.close()
            return
        reply.feed(data)
        if reply.has_results:
            for result, size in reply.take_results():
                parcel.call.put(result, size)
        if reply.is_whole:
            self._finish(parcel, reply)
        elif parcel.call.is_full:
            self._pause(parcel.call)

    def connection_lost(self, error: Exception | None) -> None:
        parcel, self._parcel = self._parcel, None
        self._pool.forget(self)
        if parcel is None:
            return
        if self._reply.head:
            parcel.call.end(replica_died(str(self._pool.callee)))
            return
        lost = RayServeException(f"the gateway went away during a call to {self._pool.callee}")
        if self._never_arrived(error):
            self._pool.retry(parcel, lost)
        else:
            parcel.call.end(lost)

    def _finish(self, parcel: Parcel, reply: Reply) -> None:
        self._parcel, self._reply = None, Reply()
        if reply.has_results:
            parcel.call.end()
        elif reply.status == HTTPStatus.MISDIRECTED_REQUEST:  # This gateway's routes may lag.
            self._pool.retry(parcel, reply.as_error(str(self._pool.callee)))
        else:
            parcel.call.end(reply.as_error(str(self._pool.callee)))
        if reply.keeps_connection:
            self._pool.take_back(self)
        else:
            self.close()

    def _pause(self, call: Call) -> None:
        self._is_paused = True
        self._transport.pause_reading()
        call.resume = partial(self._pool.loop.call_soon_threadsafe, self._resume)
        if not call.is_full:  # Another thread has just emptied it.
            self._resume()

    def _resume(self) -> None:
        if self._is_paused and self.is_open:
            self._is_paused = False
            self._transport.resume_reading()

    def _abort(self, parcel: Parcel) -> None:
        if self._parcel is parcel:
            self.close()

    def _never_arrived(self, error: Exception | None) -> bool:
        """Whether the gateway closed without having read the whole call, so that it has not run."""
        connection = self._transport.get_extra_info("socket")
        if connection is None or connection.fileno() < 0:
            return False
        if connection.family == socket.AF_UNIX:
            return isinstance(error, BrokenPipeError | ConnectionResetError)
        # An orderly close acknowledges all that came before it.
        is_orderly = error is None or isinstance(error, BrokenPipeError)
        return is_orderly and any(fcntl.ioctl(connection.fileno(), termios.TIOCOUTQ, bytes(4)))
