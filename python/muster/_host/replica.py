"""The user's deployment object and its hooks."""

from __future__ import annotations

import dataclasses
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from muster.serve import _model_cache, _process
from muster.serve._application import Node
from muster.serve.context import ReplicaRank, get_replica_context
from muster.serve.handle import DeploymentHandle


@dataclass(frozen=True)
class Settings:
    user_config: str  # JSON text, so that user code cannot change our copy.
    max_ongoing_requests: int
    rank: ReplicaRank
    world_size: int
    logging_config: str | None

    @staticmethod
    def parse(fields: dict[str, Any], rank: int) -> Settings:
        return Settings(
            user_config=fields["user_config"] or "null",
            max_ongoing_requests=fields["max_ongoing_requests"],
            rank=ReplicaRank(rank, fields["node_rank"], fields["local_rank"]),
            world_size=fields["world_size"],
            logging_config=fields.get("logging_config"),
        )


async def call(hook: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls a function that may be sync or async."""
    result = hook(*args, **kwargs)
    return await result if inspect.isawaitable(result) else result


async def construct(node: Node, handle_to: Callable[[str], object]) -> Any:
    target: Any = node.deployment.func_or_class
    if not isinstance(node.deployment.func_or_class, type):
        return target
    args, kwargs = node.arguments(handle_to)
    if not inspect.iscoroutinefunction(target.__init__):
        return target(*args, **kwargs)
    servable = target.__new__(target)
    await target.__init__(servable, *args, **kwargs)
    return servable


class Replica:
    def __init__(self, servable: Any) -> None:
        self.servable = servable
        self._applied: Settings | None = None

    @staticmethod
    async def build(node: Node) -> Replica:
        app_name = get_replica_context().app_name
        servable = await construct(node, lambda name: DeploymentHandle(name, app_name))
        _update_context(servable_object=servable)
        return Replica(servable)

    async def configure(self, settings: Settings, force: bool = False) -> None:
        """If this raises, the context is as it was."""
        before = get_replica_context()
        _update_context(rank=settings.rank, world_size=settings.world_size)
        try:
            await self._reconfigure(None if force else self._applied, settings)
        except BaseException:
            _process.replica = before
            raise
        self._applied = settings

    async def check_health(self) -> None:
        if hook := getattr(self.servable, "check_health", None):
            await call(hook)

    async def destroy(self) -> None:
        await _model_cache.unload_all()
        if hook := getattr(self.servable, "__del__", None):
            await call(hook)

    async def _reconfigure(self, old: Settings | None, new: Settings) -> None:
        user_config = json.loads(new.user_config)
        hook = getattr(self.servable, "reconfigure", None)
        if hook is None:
            if user_config is not None:
                name = get_replica_context().deployment
                raise TypeError(f"{name} has a user_config, so it needs a reconfigure method")
            return

        changed = old is None or (old.user_config, old.rank) != (new.user_config, new.rank)
        resized = old is not None and old.world_size != new.world_size
        if "rank" in inspect.signature(hook).parameters:
            if changed or resized:
                await call(hook, user_config, rank=new.rank)
        elif changed and user_config is not None:
            await call(hook, user_config)


def _update_context(**changes: Any) -> None:
    _process.replica = dataclasses.replace(get_replica_context(), **changes)
