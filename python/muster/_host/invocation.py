"""Runs a handle call on a deployment's object."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable
from typing import Any

from muster._host.threads import SYNC_IN_THREADS, on_thread
from muster.serve.exceptions import RayServeException

# A generator that never waits lets the event loop run this often.
_LONGEST_TURN_S = 0.001


async def invoke(servable: Any, name: str, stream: bool, args: Any, kwargs: dict[str, Any]) -> Any:
    """Returns the method's result, which is a generator exactly if `stream` is set."""
    method = servable if inspect.isfunction(servable) else getattr(servable, name, None)
    if not callable(method):
        raise RayServeException(
            f"Tried to call a method {name!r} that does not exist. "
            f"Available methods: {_methods_of(servable)}."
        )
    result = (on_thread(method) if SYNC_IN_THREADS else method)(*args, **kwargs)
    if inspect.iscoroutine(result):
        result = await result
    if stream == (inspect.isasyncgen(result) or inspect.isgenerator(result)):
        return result
    if stream:
        raise TypeError(f"Called method {name!r} with stream=True, but it returned no generator.")
    raise TypeError(
        f"Method {name!r} returned a generator. Call it by handle.options(stream=True)."
    )


async def drain(generator: Any, emit: Callable[[Any], Awaitable[None]]) -> None:
    """Emits each item. The generator is closed however this ends."""
    turn_ends = time.monotonic() + _LONGEST_TURN_S

    async def pass_on(item: object) -> None:
        nonlocal turn_ends
        await emit(item)
        if time.monotonic() > turn_ends:
            await asyncio.sleep(0)
            turn_ends = time.monotonic() + _LONGEST_TURN_S

    if inspect.isasyncgen(generator):
        try:
            async for item in generator:
                await pass_on(item)
        finally:
            await generator.aclose()
    else:
        try:
            for item in generator:
                await pass_on(item)
        finally:
            generator.close()


def _methods_of(servable: object) -> list[str]:
    members = inspect.getmembers(type(servable), inspect.isfunction)
    return [name for name, _ in members if name == "__call__" or not name.startswith("_")]
