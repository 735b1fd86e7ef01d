"""The models that `@serve.multiplexed` has loaded in this process."""

from __future__ import annotations

import asyncio
import collections
import inspect
import logging
import weakref
from collections.abc import Awaitable, Callable
from typing import Any

from muster.serve import _built_in_metrics as metrics

_logger = logging.getLogger("muster.serve")

_caches: weakref.WeakSet[_Cache] = weakref.WeakSet()


def held_models() -> list[str] | None:
    """None if nothing in this process has been multiplexed."""
    return [model_id for cache in _caches for model_id in cache.models] if _caches else None


async def unload_all() -> None:
    for cache in list(_caches):
        while cache.models:
            await cache.unload_oldest()


def cache_of(owner: object, name: str, limit: int) -> _Cache:
    """It is made on first use, so that a loader can be pickled."""
    caches: dict[str, _Cache] = vars(owner).setdefault("_multiplexed_models", {})
    if name not in caches:
        _caches.add(caches.setdefault(name, _Cache(limit)))
    return caches[name]


class _Cache:
    def __init__(self, limit: int) -> None:
        self.models: collections.OrderedDict[str, Any] = collections.OrderedDict()
        self._limit = limit
        self._loading = asyncio.Lock()

    async def get(self, model_id: str, load: Callable[[], Awaitable[Any]]) -> Any:
        if not isinstance(model_id, str):
            raise TypeError(f"The model ID must be a string, not {model_id!r}.")
        if not model_id:
            raise ValueError(
                "The model ID cannot be empty. Send the header serve_multiplexed_model_id, or set "
                "the handle's option multiplexed_model_id."
            )
        if model_id not in self.models:
            async with self._loading:
                if model_id not in self.models:
                    if len(self.models) == self._limit:
                        await self.unload_oldest()
                    with metrics.timing(metrics.model_load_latency):
                        self.models[model_id] = await load()
                    metrics.model_loads.inc()
                    metrics.models.set(len(held_models() or ()))
        self.models.move_to_end(model_id)
        return self.models[model_id]

    async def unload_oldest(self) -> None:
        model_id, model = self.models.popitem(last=False)
        metrics.model_unloads.inc()
        metrics.models.set(len(held_models() or ()))
        hook = getattr(model, "__del__", None)
        if hook is None:
            return
        try:
            await (hook() if inspect.iscoroutinefunction(hook) else asyncio.to_thread(hook))
        except Exception:
            _logger.exception("Unloading the model %r failed", model_id)
