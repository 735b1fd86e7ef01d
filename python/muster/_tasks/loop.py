"""The thread that owns a process's sockets, and all the state behind them.

User threads only post to it. So nothing there needs a lock, and neither Ctrl-C nor a finalizer
can leave anything half changed.
"""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextvars
import os
import socket
import threading
import weakref
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from muster._tasks.link import Stream

try:
    from uvloop import new_event_loop
except ImportError:
    from asyncio import new_event_loop  # type: ignore[assignment]

__all__ = ["Loop", "keep_from_forks", "new_event_loop"]

T = TypeVar("T")

_READ_BYTES = 1 << 18

_sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()


def keep_from_forks(connection: socket.socket) -> socket.socket:
    """Peers learn of this process's end from its sockets, so no child may hold them open."""
    _sockets.add(connection)
    return connection


def _drop_sockets_in_child() -> None:
    # Their numbers stay taken, since objects copied from the parent may yet close them.
    with open(os.devnull) as nothing:
        for connection in _sockets:
            if connection.fileno() >= 0:
                os.dup2(nothing.fileno(), connection.fileno(), inheritable=False)
    _sockets.clear()


os.register_at_fork(after_in_child=_drop_sockets_in_child)


class Loop:
    def __init__(self) -> None:
        self.events: asyncio.AbstractEventLoop = new_event_loop()
        self.is_muted = False  # Nothing is waited for any more, so notices are not printed.
        self.streams: set[Stream] = set()  # The open ones.
        self.scratch = memoryview(bytearray(_READ_BYTES))  # For whichever of them is reading.
        # A copy of the poster's would keep its job alive, in every timer and socket made from it.
        self._context = contextvars.Context()
        self._tasks: set[asyncio.Task[None]] = set()
        self._thread = threading.Thread(target=self._run, name="muster-tasks", daemon=True)
        self._thread.start()

    def post(self, function: Callable[..., object], *arguments: object) -> None:
        """From any thread. Does nothing once the loop has stopped."""
        try:  # noqa: SIM105 - suppress() would be a tenth of the cost of a call.
            self.events.call_soon_threadsafe(function, *arguments, context=self._context)
        except RuntimeError:
            pass

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = self.events.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def in_thread(self, function: Callable[[], T]) -> asyncio.Future[T]:
        """Runs what may block. Unlike an executor's, the thread never delays the exit."""
        future: concurrent.futures.Future[T] = concurrent.futures.Future()
        future.set_running_or_notify_cancel()
        threading.Thread(target=lambda: future.set_result(function()), daemon=True).start()
        return asyncio.wrap_future(future, loop=self.events)

    def stop(self) -> None:
        """From another thread. What was posted before runs first."""
        self.post(self.events.stop)
        self._thread.join()

    def _run(self) -> None:
        self.events.run_forever()
        for stream in list(self.streams):
            stream.flush()
            stream.close()
        self.events.run_until_complete(self._cancel_tasks())
        self.events.close()

    async def _cancel_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
