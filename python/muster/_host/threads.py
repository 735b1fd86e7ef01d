"""Finds the work that Starlette and FastAPI run on threads, such as a plain `def` route."""

import asyncio
import contextlib
import sys
from typing import Any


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
