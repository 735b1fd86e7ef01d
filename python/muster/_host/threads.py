"""The work of a request that runs on a thread, such as a plain `def` route of FastAPI."""

import asyncio
import contextlib
import functools
import inspect
import os
import sys
from collections.abc import Callable
from typing import Any

# Ray's switch for running plain `def` handlers on threads, instead of on the event loop.
SYNC_IN_THREADS = os.environ.get("RAY_SERVE_RUN_SYNC_IN_THREADPOOL") == "1"


def on_thread(handler: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a plain function awaitable, and leaves any other handler as it is."""
    function = handler if inspect.isroutine(handler) else type(handler).__call__
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        return handler
    from starlette.concurrency import run_in_threadpool

    return functools.partial(run_in_threadpool, handler)


async def wait_for_thread(task: asyncio.Task[Any]) -> None:
    """Returns as soon as `task` is not waiting for a thread of anyio's pool.

    Cancelling the task would end its wait and leave the thread running. An anyio cancel scope
    waits too, but it then cancels every `await` of the handler's clean-up.
    """
    to_thread = sys.modules.get("anyio.to_thread")
    if to_thread is None:
        return
    limiter = to_thread.current_default_thread_limiter()
    while task in limiter.statistics().borrowers:
        result = task._fut_waiter  # type: ignore[attr-defined]
        if result is None:  # The thread has not started.
            return
        with contextlib.suppress(BaseException):  # The task gets the same exception.
            await result
        if task._fut_waiter is result:  # type: ignore[attr-defined]
            await asyncio.sleep(0)  # The result was there already, and the task is about to wake.
