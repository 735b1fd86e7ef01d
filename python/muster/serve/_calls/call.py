"""Where the results of one call wait for their reader."""

from __future__ import annotations

import asyncio
import collections
import contextlib
import threading
import uuid
from collections.abc import Callable
from typing import Any

from muster import _blocking
from muster.serve import _request, _tracing
from muster.serve.exceptions import RequestCancelledError

Result = Callable[[], Any]  # Returns the value or raises the failure, in the reader's thread.

_MOST_UNREAD_BYTES = 1 << 20


class Call:
    """One event loop fills it. Any thread or loop may read or cancel it.

    It needs no lock: a reader looks again after it has asked to be woken.
    """

    __slots__ = (
        "_parent",
        "_put_bytes",
        "_results",
        "_taken_bytes",
        "_waiters",
        "abort",
        "error",
        "has_ended",
        "is_wanted",
        "request_id",
        "resume",
        "route",
        "trace",
    )

    def __init__(self) -> None:
        self._results: collections.deque[tuple[Result, int]] = collections.deque()
        self._put_bytes = self._taken_bytes = 0
        self._waiters: list[Any] = []  # Futures, and locks that threads wait for.
        self.has_ended = False
        self.error: BaseException | None = None  # Follows the results.
        self.is_wanted = True  # Otherwise results are dropped.
        # The filler's. Both may be called from any thread.
        self.abort: Callable[[], object] | None = None
        self.resume: Callable[[], object] | None = None

        parent = self._parent = _request.current.get()
        self.request_id = (parent and parent.request_id) or str(uuid.uuid4())
        self.route = parent.route if parent else ""
        self.trace = _tracing.outgoing(parent.trace if parent else _tracing.NO_TRACE)
        if parent:
            parent.calls.add(self)

    @property
    def is_full(self) -> bool:
        """The filler should pause, and set `resume`."""
        return self.is_wanted and self._put_bytes - self._taken_bytes > _MOST_UNREAD_BYTES

    @property
    def is_ready(self) -> bool:
        return self.has_ended or bool(self._results)

    def put(self, result: Result, size: int) -> None:
        if self.is_wanted:
            self._put_bytes += size
            self._results.append((result, size))
            self._wake()

    def end(self, error: BaseException | None = None) -> None:
        if self.has_ended:
            return
        self.error = error
        self.has_ended = True
        self.abort = self.resume = None
        if self._parent:
            self._parent.calls.discard(self)
        self._wake()

    def cancel(self) -> None:
        abort = self.abort
        self.end(RequestCancelledError(self.request_id))
        if abort:
            with contextlib.suppress(RuntimeError):  # Its loop has closed.
                abort()

    def ignore(self) -> None:
        """Lets it run to its end with no reader."""
        self.is_wanted = False
        self._resume()

    def take(self) -> Result | None:
        """The next result, or None after the last. Requires: it is ready."""
        if self._results:
            result, size = self._results.popleft()
            self._taken_bytes += size
            if not self._results:
                self._resume()
            return result
        if self.error:
            raise self.error.with_traceback(None)
        return None

    def only_result(self) -> Result:
        """Of a call that is no stream. Requires: it is ready."""
        if self._results:
            return self._results[0][0]
        assert self.error is not None
        raise self.error.with_traceback(None)

    async def until_ready(self) -> None:
        while not self.is_ready:
            woken = asyncio.get_running_loop().create_future()
            self._waiters.append(woken)
            try:
                if not self.is_ready:
                    await woken
            except asyncio.CancelledError:
                self._stop_waiting(woken)
                raise

    def wait(self, timeout_s: float | None, instead: str) -> None:
        """Blocks until it is ready. Code on an event loop is told what to use `instead`."""
        if asyncio._get_running_loop() is not None:
            raise RuntimeError(f"this would block the asyncio event loop; use `{instead}` instead")
        while not self.is_ready:
            woken = threading.Lock()
            woken.acquire()
            self._waiters.append(woken)
            if not self.is_ready and not _blocking.acquire(woken, timeout_s):
                self._stop_waiting(woken)
                raise TimeoutError(f"request {self.request_id} has no result after {timeout_s} s")

    def _resume(self) -> None:
        if resume := self.resume:
            self.resume = None
            with contextlib.suppress(RuntimeError):  # Its loop has closed.
                resume()

    def _stop_waiting(self, waiter: object) -> None:
        with contextlib.suppress(ValueError):
            self._waiters.remove(waiter)

    def _wake(self) -> None:
        while self._waiters:
            try:
                waiter = self._waiters.pop()
            except IndexError:  # Another thread was quicker.
                return
            if not isinstance(waiter, asyncio.Future):
                waiter.release()
            elif (loop := waiter.get_loop()) is asyncio._get_running_loop():
                _settle(waiter)
            else:
                with contextlib.suppress(RuntimeError):  # That loop has closed.
                    loop.call_soon_threadsafe(_settle, waiter)


def _settle(future: asyncio.Future[None]) -> None:
    if not future.done():
        future.set_result(None)
