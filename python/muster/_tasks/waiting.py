"""Blocking a user's thread until references have their values."""

import contextlib
import threading
from typing import Any

from muster import _blocking
from muster._tasks import process
from muster._tasks.refs import ObjectRef


def block(
    pending: list[ObjectRef[Any]], count: int, timeout_s: float | None, *, until_error: bool = False
) -> None:
    """Returns once `count` of these distinct references are ready, or the time is up."""
    woken = threading.Lock()
    woken.acquire()
    ready: list[None] = []  # A counter that two threads can add to.

    def on_ready(ref: ObjectRef[Any]) -> None:
        ready.append(None)
        if len(ready) >= count or (until_error and ref._value and ref._value.is_error):
            with contextlib.suppress(RuntimeError):  # Another reference has woken it.
                woken.release()

    worker = process.worker if timeout_s != 0 else None
    try:
        for ref in pending:
            ref._listen(on_ready)
        with worker.lending_cpu() if worker else _NOTHING:
            _blocking.acquire(woken, timeout_s)
    finally:
        if len(ready) < len(pending):
            for ref in pending:
                ref._ignore(on_ready)


_NOTHING = contextlib.nullcontext()
