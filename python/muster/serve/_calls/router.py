"""Starts calls from any thread.

A replica's event loop carries its own. All other code shares one background loop, so that a call
outlives the loop or thread that made it.
"""

from __future__ import annotations

import abc
import asyncio
import functools
import os
import threading
from collections.abc import Callable, Coroutine
from typing import Any

from muster._tasks.loop import Loop
from muster._tasks.refs import ObjectRef
from muster.serve import _process
from muster.serve._calls.call import Call
from muster.serve._calls.options import Options
from muster.serve.exceptions import RayServeException
from muster.serve.handle import DeploymentResponse, DeploymentResponseGenerator

_AWAITED = frozenset((DeploymentResponse, DeploymentResponseGenerator, ObjectRef))


class Router(abc.ABC):
    """The way to one deployment."""

    @abc.abstractmethod
    def send(self, call: Call, options: Options, args: Any, kwargs: dict[str, Any]) -> None:
        """From any thread. No argument is a response."""

    def start(self, options: Options, args: Any, kwargs: dict[str, Any]) -> Call:
        call = Call()
        if _AWAITED.isdisjoint(map(type, (*args, *kwargs.values()))):
            try:
                self.send(call, options, args, kwargs)
            except Exception as error:  # The arguments cannot be pickled.
                call.end(error)
        else:
            run_on_loop(_spawn, call, self._send_when_ready(call, options, args, kwargs))
        return call

    async def _send_when_ready(
        self, call: Call, options: Options, args: Any, kwargs: dict[str, Any]
    ) -> None:
        try:
            args = [await _value_of(each) for each in args]
            kwargs = {name: await _value_of(each) for name, each in kwargs.items()}
            if not call.has_ended:
                self.send(call, options, args, kwargs)
        except Exception as error:
            call.end(error)


async def _value_of(argument: object) -> object:
    if isinstance(argument, DeploymentResponseGenerator):
        raise RayServeException("the response of a streaming call cannot be passed to another call")
    return await argument if isinstance(argument, DeploymentResponse | ObjectRef) else argument


_tasks: set[asyncio.Task[None]] = set()


def _spawn(loop: asyncio.AbstractEventLoop, call: Call, work: Coroutine[Any, Any, None]) -> None:
    task = loop.create_task(work)
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)
    call.abort = functools.partial(loop.call_soon_threadsafe, task.cancel)


def run_on_loop(function: Callable[..., object], *arguments: object) -> None:
    """Calls `function(loop, *arguments)` on the loop that carries this thread's calls."""
    loop = asyncio._get_running_loop()
    if loop is not None and loop is _process.loop:
        function(loop, *arguments)
    else:
        with _starting:
            background = _background()
        background.post(function, background.events, *arguments)


_starting = threading.Lock()
_background = functools.cache(Loop)

os.register_at_fork(
    before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_starting.release
)
os.register_at_fork(after_in_child=_background.cache_clear)
