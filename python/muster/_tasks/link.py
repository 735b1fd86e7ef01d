"""One connection, on the loop's thread.

It is no asyncio transport, since those close on a failed write. What a worker said before it died
decides which calls had begun, so a link reads to the end whatever happens.
"""

import contextlib
import pickle
import socket

from muster import _sockets
from muster._tasks.greeting import Greeting
from muster._tasks.loop import Loop
from muster._tasks.messages import LENGTH, Message, encode

_CONTACT_PERIOD_S = 2


class Stream:
    """Bytes in and out. Subclasses say what they mean.

    With a dialler's `greeting`, nothing passes either way until the peer has shown the key.
    """

    def __init__(
        self, loop: Loop, connection: socket.socket, greeting: Greeting | None = None
    ) -> None:
        self.greeting = greeting  # Until it has succeeded.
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
        if connection.family != socket.AF_UNIX:
            self._check_contact()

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
        if self.greeting is not None:
            return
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
        had = len(self._received)
        self._received += self._chunk[:size]
        if not size or (self.greeting is not None and not self._greet(self.greeting, had)):
            self.close()
            self.on_close()
        elif self.greeting is None:
            del self._received[: self.consume(self._received)]

    def _greet(self, greeting: Greeting, seen: int) -> bool:
        """Whether it may still succeed. `seen` bytes were there at the last call."""
        nonce, has_nonce, rest = bytes(self._received).partition(b"\n")
        proof, has_proof, rest = rest.partition(b"\n")
        if has_nonce and seen <= len(nonce):
            with contextlib.suppress(OSError):
                self._socket.send(greeting.answer(nonce), socket.MSG_NOSIGNAL)
        if not has_proof:
            return len(self._received) <= Greeting.MAX_BYTES
        if not greeting.accepts(nonce, proof):
            return False
        self.greeting = None
        self._received[:] = rest
        self.flush()
        return True

    def _check_contact(self) -> None:
        if self.is_open:
            if _sockets.is_silent(self._socket):
                self.hang_up()
            self._events.call_later(_CONTACT_PERIOD_S, self._check_contact)


class Link(Stream):
    """Messages to and from the Python process whose address is `peer`."""

    def __init__(
        self, loop: Loop, connection: socket.socket, peer: str, greeting: Greeting | None = None
    ) -> None:
        super().__init__(loop, connection, greeting)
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
