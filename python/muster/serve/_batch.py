"""`@serve.batch`: the decorator and its settings."""

from __future__ import annotations

import functools
import inspect
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any, Protocol, cast, overload


class Batched(Protocol):
    """A function that takes single values, and runs on lists of them."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    def set_max_batch_size(self, new_max_batch_size: int) -> None: ...
    def set_batch_wait_timeout_s(self, new_batch_wait_timeout_s: float) -> None: ...


@dataclass
class BatchSettings:
    max_batch_size: int
    batch_wait_timeout_s: float
    max_concurrent_batches: int
    batch_size_fn: Callable[[list[Any]], float] | None

    def __post_init__(self) -> None:
        self.set_max_batch_size(self.max_batch_size)
        self.set_batch_wait_timeout_s(self.batch_wait_timeout_s)
        _require_count("max_concurrent_batches", self.max_concurrent_batches)
        if self.batch_size_fn is not None and not callable(self.batch_size_fn):
            raise TypeError(f"batch_size_fn must be a function, not {self.batch_size_fn!r}")

    def set_max_batch_size(self, new_max_batch_size: int) -> None:
        _require_count("max_batch_size", new_max_batch_size)
        self.max_batch_size = new_max_batch_size

    def set_batch_wait_timeout_s(self, new_batch_wait_timeout_s: float) -> None:
        _require_number("batch_wait_timeout_s", new_batch_wait_timeout_s, least=0)
        self.batch_wait_timeout_s = new_batch_wait_timeout_s


def _require_number(name: str, value: object, least: int) -> None:
    if not isinstance(value, (int, float)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not least <= value < float("inf"):
        raise ValueError(f"{name} must be finite and at least {least}, not {value!r}")


def _require_count(name: str, value: float) -> None:
    _require_number(name, value, least=1)
    if value != int(value):
        raise TypeError(f"{name} must be a whole number, not {value!r}")


@overload
def batch(func: Callable[..., Any], /) -> Batched: ...
@overload
def batch(
    *,
    max_batch_size: int = ...,
    batch_wait_timeout_s: float = ...,
    max_concurrent_batches: int = ...,
    batch_size_fn: Callable[[list[Any]], float] | None = ...,
) -> Callable[[Callable[..., Any]], Batched]: ...
def batch(
    func: Callable[..., Any] | None = None,
    /,
    *,
    max_batch_size: int = 10,
    batch_wait_timeout_s: float = 0.01,
    max_concurrent_batches: int = 1,
    batch_size_fn: Callable[[list[Any]], float] | None = None,
) -> Batched | Callable[[Callable[..., Any]], Batched]:
    """Gathers concurrent calls of an `async def` into one.

    Callers pass single values. The function gets a list for each parameter, and returns a list
    with a result for each caller; an async generator yields such a list at each step.

    The calls of a batch all have the same multiplexed model id.

    A batch runs once it is full, or `batch_wait_timeout_s` after its first call. Its size is the
    number of calls, or what `batch_size_fn` returns for the list of their first arguments.
    """
    settings = BatchSettings(
        max_batch_size, batch_wait_timeout_s, max_concurrent_batches, batch_size_fn
    )
    if func is None:
        return lambda decorated: _wrap(decorated, BatchSettings(**vars(settings)))
    return _wrap(func, settings)


def _wrap(func: Callable[..., Any], settings: BatchSettings) -> Batched:
    from muster.serve._batcher import Batcher  # Brings in asyncio.

    streams = inspect.isasyncgenfunction(func)
    if not streams and not inspect.iscoroutinefunction(func):
        raise TypeError(f"@serve.batch goes on an `async def`, not on {func!r}")
    batcher = Batcher(func, settings)

    async def call(*args: Any, **kwargs: Any) -> Any:
        with batcher.submit(args, kwargs) as results:
            return await anext(results)

    async def stream(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        with batcher.submit(args, kwargs) as results:
            async for result in results:
                yield result

    # A true function, so that it binds as a method and FastAPI sees that it is async.
    wrapper = functools.update_wrapper(stream if streams else call, func)
    vars(wrapper).update(
        set_max_batch_size=settings.set_max_batch_size,
        set_batch_wait_timeout_s=settings.set_batch_wait_timeout_s,
    )
    return cast(Batched, wrapper)
