"""Holds a replica to its `max_ongoing_requests`."""

import asyncio
import contextlib
from collections.abc import Iterator

# The headers of the 503 that makes the gateway take a request elsewhere.
REFUSED = ((b"content-length", b"0"), (b"x-muster-refused", b"1"))

_WAIT_FOR_ROOM_S = 0.02


class Admission:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.ongoing = 0
        self.resumed: asyncio.Event | None = None  # Present while requests are held.
        self._waiting: dict[asyncio.Future[None], None] = {}  # In order of arrival.

    async def wait_for_room(self) -> None:
        """Waits briefly, or a gateway with a queue would refill all room and starve the others."""
        loop = asyncio.get_running_loop()
        turn = loop.create_future()
        self._waiting[turn] = None
        loop.call_later(_WAIT_FOR_ROOM_S, self._wake, turn)
        await turn

    def release(self) -> None:
        self.ongoing -= 1
        if self._waiting:
            self._wake(next(iter(self._waiting)))

    def _wake(self, turn: asyncio.Future[None]) -> None:
        self._waiting.pop(turn, None)
        if not turn.done():
            turn.set_result(None)

    @contextlib.contextmanager
    def holding(self) -> Iterator[None]:
        """Requests are still admitted meanwhile, but wait before they reach user code."""
        resumed = self.resumed = asyncio.Event()
        try:
            yield
        finally:
            self.resumed = None
            resumed.set()
