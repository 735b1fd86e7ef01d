"""Waits that Ctrl-C always ends.

A signal's handler runs on the main thread, which sleeps on if the signal reached another thread or
came just as the wait began. So these wake now and then.
"""

from __future__ import annotations

import concurrent.futures
import threading
import time
from typing import NoReturn, TypeVar

_T = TypeVar("_T")

_SLICE_S = 0.5


def acquire(lock: threading.Lock, timeout_s: float | None) -> bool:
    """Says whether it got the lock in time."""
    limit_s = threading.TIMEOUT_MAX if timeout_s is None else min(timeout_s, threading.TIMEOUT_MAX)
    deadline = time.monotonic() + limit_s
    while (left_s := deadline - time.monotonic()) > _SLICE_S:
        if lock.acquire(timeout=_SLICE_S):
            return True
    return lock.acquire(timeout=max(left_s, 0))


def result_of(future: concurrent.futures.Future[_T]) -> _T:
    while not future.done():
        concurrent.futures.wait([future], _SLICE_S)
    return future.result()


def sleep_for_ever() -> NoReturn:
    while True:
        time.sleep(_SLICE_S)
