"""One connection, on the loop's thread.

It is no asyncio transport, since those close on a failed write. What a worker said before it died
decides which calls had begun, so a link reads to the end whatever happens.
"""

import contextlib
import pickle
import socket

from muster._tasks.loop import Loop
from muster._tasks.messages import LENGTH, Message, encode


class Stream:
    """Bytes in and out. Subclasses say what they mean."""

    def __init__(self, loop: Loop, connection: socket.socket) -> None:
        self.is_open = True
        self._events = loop.events
        self._socket = connection
        self._unsent = bytearray()
        self._is_congested = False
        self._received = bytearray()
        self._chunk = loop.scratch
        loop.streams.add(self)
        self._forget = loop.streams.discard
        self._events.add_reader(connection.fileno(), self._read)

    def consume(self, received: bytearray) -> int:
        """Handles the whole messages at the start, and returns their length."""
        raise NotImplementedError

    def on_close(self) -> None:
        """Called once, after the last message, and never from inside another method."""
        raise NotImplementedError

    def write(self, data: bytes) -> None:
        """All that is written in one turn of the loop goes out in one system call."""
        if not self._unsent:
            self._events.call_soon(self.flush)
        self._unsent += data

    def flush(self) -> None:
        try:
            del self._unsent[: self._socket.send(self._unsent, socket.MSG_NOSIGNAL)]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()
        if self.is_open and self._is_congested != bool(self._unsent):
            self._is_congested = not self._is_congested
            if self._is_congested:
                self._events.add_writer(self._socket.fileno(), self.flush)
            else:
                self._events.remove_writer(self._socket.fileno())

    def hang_up(self) -> None:
        """The peer can send no more. What it has sent is still delivered, and then `on_close`."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        """Ends at once, without `on_close`."""
        self.is_open = False
        self._forget(self)
        self._events.remove_reader(self._socket.fileno())
        self._events.remove_writer(self._socket.fileno())
        self._release_socket()

    def _release_socket(self) -> None:
        self._socket.close()

    def _read(self) -> None:
        try:
            size = self._socket.recv_into(self._chunk)
        except BlockingIOError:
            return
        except OSError:
            size = 0
        if size:
            self._received += self._chunk[:size]
            del self._received[: self.consume(self._received)]
        else:
            self.close()
            self.on_close()


class Link(Stream):
    """Messages to and from the Python process whose address is `peer`."""

    def __init__(self, loop: Loop, connection: socket.socket, peer: str) -> None:
        super().__init__(loop, connection)
        self.peer = peer

    def on_message(self, message: Message) -> None:
        raise NotImplementedError

    def send(self, message: Message) -> None:
        self.write(encode(message))

    def consume(self, received: bytearray) -> int:
        start = 0
        with memoryview(received) as view:
            while (body := start + LENGTH.size) <= len(view):
                end = body + LENGTH.unpack_from(view, start)[0]
                if end > len(view):
                    break
                self.on_message(pickle.loads(view[body:end]))
                start = end
        return start
