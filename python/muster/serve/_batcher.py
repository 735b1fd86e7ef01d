"""The queue behind `@serve.batch`."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
from collections import deque
from collections.abc import Callable, Sized
from dataclasses import dataclass
from types import TracebackType
from typing import Any

from muster.serve import _built_in_metrics as metrics
from muster.serve import _request, _tracing
from muster.serve._batch import BatchSettings
from muster.serve.exceptions import RayServeException

# A stream whose caller falls this far behind holds up its batch.
MAX_UNREAD_RESULTS = 1024


@dataclass(frozen=True)
class _End:
    error: BaseException | None
    # Callers share the error, and each must see only its own frames on top of these.
    traceback: TracebackType | None


class Call:
    """One caller's place in a batch. The caller reads results from it inside a `with`."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.args = args
        self.kwargs = kwargs
        self.request = _request.current.get() or _request.Request()
        self.made_at = asyncio.get_running_loop().time()
        self.ended = False
        self.abandoned = False
        self._results: asyncio.Queue[Any] = asyncio.Queue(MAX_UNREAD_RESULTS)

    @property
    def first_argument(self) -> Any:
        return self.args[0] if self.args else next(iter(self.kwargs.values()))

    def can_share_batch_with(self, other: Call) -> bool:
        return (
            self.request.multiplexed_model_id == other.request.multiplexed_model_id
            and len(self.args) == len(other.args)
            and self.kwargs.keys() == other.kwargs.keys()
        )

    async def give(self, result: Any) -> None:
        if not self.ended and not self.abandoned:
            self.ended = isinstance(result, _End)
            await self._results.put(result)

    async def end(self, error: BaseException | None = None) -> None:
        await self.give(_End(error, error.__traceback__ if error else None))

    def __enter__(self) -> Call:
        return self

    def __exit__(self, *exception: object) -> None:
        self.abandoned = not self.ended
        if self._results.full():
            self._results.get_nowait()  # Frees a batch that waits to give one more.

    def __aiter__(self) -> Call:
        return self

    async def __anext__(self) -> Any:
        result = await self._results.get()
        if isinstance(result, _End):
            raise (result.error or StopAsyncIteration()).with_traceback(result.traceback)
        return result


class Batcher:
    """Keeps a queue for each instance with calls under way, so an idle one can be pickled."""

    def __init__(self, func: Callable[..., Any], settings: BatchSettings) -> None:
        self._func = func
        self._settings = settings
        self._signature = inspect.signature(func)
        self._is_method = next(iter(self._signature.parameters), None) in ("self", "cls")
        self._queues: dict[tuple[object, ...], _Queue] = {}

    def submit(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        bound = self._signature.bind(*args, **kwargs)
        args = bound.args
        receiver = args[:1] if self._is_method else ()
        call = Call(args[len(receiver) :], bound.kwargs)

        key = (asyncio.get_running_loop(), *map(id, receiver))
        if key not in self._queues:
            self._queues[key] = _Queue(
                self._func, receiver, self._settings, on_idle=lambda: self._queues.pop(key)
            )
        self._queues[key].add(call)
        return call


class _Queue:
    def __init__(
        self,
        func: Callable[..., Any],
        receiver: tuple[Any, ...],
        settings: BatchSettings,
        on_idle: Callable[[], object],
    ) -> None:
        self._func = func
        self._receiver = receiver
        self._settings = settings
        self._tags = {"function_name": getattr(func, "__name__", "")}
        self._waiting: deque[Call] = deque()
        self._running: set[asyncio.Task[None]] = set()
        self._changed = asyncio.Event()
        self._dispatcher = asyncio.create_task(self._dispatch(on_idle))

    def add(self, call: Call) -> None:
        self._waiting.append(call)
        self._changed.set()

    async def _dispatch(self, on_idle: Callable[[], object]) -> None:
        try:
            while self._waiting or self._running:
                if not self._waiting or len(self._running) >= self._settings.max_concurrent_batches:
                    await self._next_change()
                elif calls := await self._gather():
                    task = asyncio.create_task(self._run_measured(calls))
                    self._running.add(task)
                    task.add_done_callback(self._finished)
        finally:
            on_idle()

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        self._changed.set()

    async def _next_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    async def _gather(self) -> list[Call]:
        loop = asyncio.get_running_loop()
        first_call_at = self._waiting[0].made_at
        timer_rang = False

        def ring() -> None:
            nonlocal timer_rang
            timer_rang = True
            self._changed.set()

        timer = loop.call_at(first_call_at + self._settings.batch_wait_timeout_s, ring)
        calls: list[Call] = []
        while not await self._fill(calls) and not timer_rang:
            await self._next_change()
            calls = [call for call in calls if not call.abandoned]
        timer.cancel()
        return calls

    async def _fill(self, calls: list[Call]) -> bool:
        """Moves waiting calls into `calls`, and says whether it can take no more."""
        passed_over: list[Call] = []
        try:
            return await self._fill_passing_over(calls, passed_over)
        finally:
            self._waiting.extendleft(reversed(passed_over))

    async def _fill_passing_over(self, calls: list[Call], passed_over: list[Call]) -> bool:
        limit = self._settings.max_batch_size
        while self._waiting:
            call = self._waiting.popleft()
            if call.abandoned:
                continue
            if calls and not call.can_share_batch_with(calls[0]):
                passed_over.append(call)
                continue
            try:
                size = self._size([*calls, call])
                if size > limit and not calls:
                    raise RuntimeError(f"this call's size, {size}, exceeds max_batch_size={limit}")
            except Exception as error:
                await call.end(error)
                continue
            if size > limit:
                passed_over.append(call)
                return True
            calls.append(call)
            if size == limit:
                return True
        # A whole batch of other calls does not wait for this one to fill.
        return len(passed_over) >= limit

    def _size(self, calls: list[Call]) -> float:
        measure = self._settings.batch_size_fn
        return measure([call.first_argument for call in calls]) if measure else len(calls)

    async def _run_measured(self, calls: list[Call]) -> None:
        waited_s = asyncio.get_running_loop().time() - calls[0].made_at
        metrics.batch_wait.observe(waited_s * 1000, self._tags)
        metrics.batch_size.observe(len(calls), self._tags)
        metrics.batch_queue.set(len(self._waiting), self._tags)
        with metrics.timing(metrics.batch_execution, self._tags):
            await self._run(calls)
        metrics.batches.inc(tags=self._tags)
        metrics.batch_queue.set(len(self._waiting), self._tags)

    async def _run(self, calls: list[Call]) -> None:
        # A request of its own: cancelling one caller must not cancel the batch's handle calls.
        first = calls[0].request
        _request.current.set(
            _request.Request(first.request_id, first.route, first.multiplexed_model_id, first.trace)
        )
        _tracing.resume(first.trace)
        args = map(list, zip(*(call.args for call in calls), strict=True))
        kwargs = {name: [call.kwargs[name] for call in calls] for name in calls[0].kwargs}
        failure = None
        try:
            outcome = self._func(*self._receiver, *args, **kwargs)
            if inspect.isasyncgen(outcome):
                await self._stream(calls, outcome)
            else:
                for call, result in self._pair(calls, await outcome):
                    await call.give(result)
        except BaseException as error:  # Whatever it was, no caller may be left waiting.
            failure = error
        for call in calls:
            await call.end(failure)

    async def _stream(self, calls: list[Call], steps: Any) -> None:
        async with contextlib.aclosing(steps):
            async for results in steps:
                for call, result in self._pair(calls, results):
                    is_last = result is StopIteration or result is StopAsyncIteration
                    await (call.end() if is_last else call.give(result))
                unfinished = [call for call in calls if not call.ended]
                if unfinished and all(call.abandoned for call in unfinished):
                    return

    def _pair(self, calls: list[Call], results: Any) -> list[tuple[Call, Any]]:
        if isinstance(results, Sized) and len(results) == len(calls):
            return list(zip(calls, results, strict=True))  # type: ignore[call-overload]
        found = len(results) if isinstance(results, Sized) else type(results).__name__
        raise RayServeException(
            f"{self._func.__qualname__} must give a list with one result for each of the "
            f"{len(calls)} calls in its batch, but gave {found}"
        )
