"""What a worker keeps besides its jobs, and what it tells the controller of itself."""

from __future__ import annotations

import concurrent.futures
import contextlib
import functools
import threading
from collections.abc import Callable, Iterator

from muster._tasks import messages
from muster._tasks.control import Fields
from muster._tasks.runtime import Runtime
from muster._tasks.worker.caller_link import CallerLink
from muster._tasks.worker.job import Job

_PINNED_CHECK_S = 0.5


class Worker:
    def __init__(self, runtime: Runtime, brief: Fields) -> None:
        self.runtime = runtime
        self.brief = brief
        self.description = ""  # Of its actor.
        self.legacy = ""  # The options that the children of its actor or latest task inherit.
        self.accept: Callable[[Job], object]
        # Writes replies for the loop, which must never wait for a caller.
        self.postbox = concurrent.futures.ThreadPoolExecutor(1, "muster-replies")
        self._state = {"blocked": False, "pinned": False, "constructed": False}

    def serve(self, accept: Callable[[Job], object]) -> None:
        """From now on `accept` is given each job, on the loop's thread."""
        self.accept = accept
        self.runtime.network.acceptors[messages.FOR_CALLS] = functools.partial(CallerLink, self)

    @contextlib.contextmanager
    def lending_cpu(self) -> Iterator[None]:
        """Wraps a wait for other tasks, which may need the CPU that this one holds."""
        if self.brief["actor"] or threading.current_thread() is not threading.main_thread():
            yield
            return
        try:
            self.report("blocked", True)
            yield
        finally:
            self.report("blocked", False)

    def report(self, fact: str, holds: bool) -> None:
        self.runtime.loop.post(self._report, fact, holds)

    def pin(self) -> None:
        """Keeps this process from being ended as idle, for as long as others need it."""
        self.runtime.loop.post(self._pin)

    def _pin(self) -> None:
        if not self._state["pinned"]:
            self._report("pinned", True)
            self.runtime.loop.events.call_later(_PINNED_CHECK_S, self._unpin_if_needless)

    def _unpin_if_needless(self) -> None:
        if self.runtime.is_needed():
            self.runtime.loop.events.call_later(_PINNED_CHECK_S, self._unpin_if_needless)
        else:
            self._report("pinned", False)

    def _report(self, fact: str, holds: bool) -> None:
        self._state[fact] = holds
        self.runtime.control.insist("worker_state", None, **self._state)
