"""Many models in one replica, each loaded when a request first asks for it."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, overload

from muster.serve import _request

_Loader = TypeVar("_Loader", bound=Callable[..., Awaitable[Any]])

_NO_LIMIT = -1


def get_multiplexed_model_id() -> str:
    """The model id of the present request, or "" if it has none."""
    request = _request.current.get()
    return request.multiplexed_model_id if request else ""


@overload
def multiplexed(func: _Loader, max_num_models_per_replica: int = 3) -> _Loader: ...
@overload
def multiplexed(
    func: None = None, max_num_models_per_replica: int = 3
) -> Callable[[_Loader], _Loader]: ...
def multiplexed(func: Any = None, max_num_models_per_replica: int = 3) -> Any:
    """Caches what an async function or method loads for a model id.

    Beyond the limit (-1 is none), the least recently used model is unloaded first, which calls its
    `__del__`. Requests go to the replicas that hold their model.
    """
    limit = max_num_models_per_replica
    if not isinstance(limit, int):
        raise TypeError(f"max_num_models_per_replica must be an integer, not {limit!r}")
    if limit < 1 and limit != _NO_LIMIT:
        raise ValueError(f"max_num_models_per_replica must be positive or -1, not {limit}")
    if func is None:
        return functools.partial(multiplexed, max_num_models_per_replica=limit)
    if not inspect.iscoroutinefunction(func):
        raise TypeError(f"@serve.multiplexed goes on an `async def` function, not on {func!r}")
    signature = inspect.signature(func)
    if len(signature.parameters) not in (1, 2):
        raise TypeError(f"{func.__qualname__} must take one argument, the model id")

    from muster.serve._model_cache import cache_of

    @functools.wraps(func)
    async def get_model(*args: Any, **kwargs: Any) -> Any:
        if kwargs or len(args) != len(signature.parameters):
            args = tuple(signature.bind(*args, **kwargs).arguments.values())
        *owner, model_id = args
        cache = cache_of(owner[0] if owner else func, func.__qualname__, limit)
        return await cache.get(model_id, functools.partial(func, *args))

    return get_model
