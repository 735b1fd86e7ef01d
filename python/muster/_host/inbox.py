"""What a connection has received, and no request has used yet."""

import asyncio
from collections import deque

from muster._host.http_wire import HEAD_END, MAX_HEAD_BYTES, Body, MalformedError

# Above what the gateway sends of a body before the app first asks for it. A connection that is no
# longer read would never see the hang-up.
_READ_AHEAD_BYTES = 1 << 20


class Inbox:
    """Keeps each read as it came, so that a large body reaches the app without another copy."""

    __slots__ = ("_is_paused", "_reads", "_transport", "size")

    def __init__(self, transport: asyncio.Transport) -> None:
        self.size = 0
        self._transport = transport
        self._reads: deque[bytes] = deque()
        self._is_paused = False

    def put(self, data: bytes) -> None:
        self._reads.append(data)
        self.size += len(data)
        if self.size > _READ_AHEAD_BYTES and not self._is_paused:
            self._is_paused = True
            self._transport.pause_reading()

    def take_all(self) -> bytes:
        data = b"".join(self._reads)
        self._reads.clear()
        self.size = 0
        self._put_back(b"")
        return data

    def take_head(self) -> bytes | None:
        """None until all of it has come."""
        head, found, rest = self.take_all().partition(HEAD_END)
        if len(head) > MAX_HEAD_BYTES:
            raise MalformedError(f"the head has over {MAX_HEAD_BYTES} bytes")
        if rest or not found:
            self._put_back(rest or head)
        return head if found else None

    def take_part(self, body: Body) -> bytes:
        """The next bytes of the body. Empty if it is whole, or if no more have come."""
        part = b""
        while self._reads and not (part or body.is_whole):
            data = self._reads.popleft()
            self.size -= len(data)
            part, rest = body.decode(data)
            self._put_back(rest)
        return part

    def _put_back(self, data: bytes) -> None:
        if data:
            self._reads.appendleft(data)
            self.size += len(data)
        if self._is_paused and self.size <= _READ_AHEAD_BYTES:
            self._is_paused = False
            if not self._transport.is_closing():
                self._transport.resume_reading()
