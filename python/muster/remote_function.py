"""What `@ray.remote` makes of a function."""

from __future__ import annotations

import functools
import hashlib
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from muster._refusal import refuse_missing, unsupported
from muster._tasks import process
from muster._tasks.calls import Call, Routine, Terms, pack_arguments
from muster._tasks.options import (
    Options,
    current_legacy,
    pack_retry_exceptions,
    pass_on_warnings,
    refuse_generator,
    spell,
    to_json,
)
from muster._tasks.pool import Pool
from muster._tasks.runtime import Runtime
from muster._tasks.signatures import Fit, bare_signature
from muster._tasks.startup import require_runtime
from muster._tasks.values import pack

# They say nothing about the worker, so tasks that differ only in these share their leases.
_CALLERS_OPTIONS = ("max_retries", "retry_exceptions", "num_returns")
_MAX_VARIANTS = 256


class _Definition:
    """A function as one session sends it. It is pickled at its first call, and only then."""

    def __init__(self, runtime: Runtime, function: Callable[..., Any], name: str) -> None:
        self.runtime = runtime
        self.fit = Fit(name, bare_signature(function))
        self.pickled = pack(function, f"the function {name}, or something that it refers to")
        self.target = hashlib.blake2b(self.pickled.data, digest_size=12).hexdigest()
        self.routine_for = functools.lru_cache(_MAX_VARIANTS)(self._make_routine)

    def _make_routine(self, terms: Terms, max_retries: int) -> Routine:
        return Routine(terms, max_retries, self.pickled)


class RemoteFunction:
    def __init__(self, function: Callable[..., Any], options: Options) -> None:
        self._name = getattr(function, "__name__", type(function).__name__)
        if inspect.iscoroutinefunction(function):
            raise ValueError(
                f"a task cannot be `async def`, as {self._name} is; call asyncio.run in a plain "
                "function, or use an actor"
            )
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._options = options
        self._definitions: list[_Definition] = []  # The latest. Shared with its `options()`.
        self._plan: tuple[_Definition, str, Pool, Routine] | None = None

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError(f"call a remote function as {self._name}.remote(...), not directly")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_definitions": [], "_plan": None, "__annotations__": {}}

    def options(self, **options: Any) -> RemoteFunction:
        """The same function, with these options in place of the decorator's."""
        other = object.__new__(RemoteFunction)
        vars(other).update(vars(self), _options=self._options | options, _plan=None)
        return other

    def remote(self, *args: Any, **kwargs: Any) -> Any:
        """Returns an ObjectRef, or a list of them with `num_returns`."""
        runtime = process.runtime or require_runtime()
        runtime.require_live()
        inherited, plan = current_legacy(), self._plan
        if plan is None or plan[0].runtime is not runtime or plan[1] != inherited:
            plan = self._plan = self._make_plan(runtime, inherited)
        definition, _, pool, routine = plan
        definition.fit.require(args, kwargs)
        return Call(runtime, pool, routine, pack_arguments(args, kwargs, self._name)).submit()

    def bind(self, *args: object, **kwargs: object) -> NoReturn:
        raise unsupported("Ray's graphs, which bind() builds")

    def _make_plan(
        self, runtime: Runtime, inherited: str
    ) -> tuple[_Definition, str, Pool, Routine]:
        options, legacy = spell(self._options, inherited)
        refuse_generator(self._name, inspect.isgeneratorfunction(self._function), options)
        name = str(options.pop("name", self._name))
        retry_on = pack_retry_exceptions(self._options.get("retry_exceptions"))
        checked = pass_on_warnings(runtime.check_task(to_json(options)))["terms"]
        if not self._definitions or self._definitions[0].runtime is not runtime:
            self._definitions[:] = [_Definition(runtime, self._function, self._name)]
        definition = self._definitions[0]
        terms = Terms(
            definition.target, name, checked["num_returns"], retry_on, checked["max_calls"], legacy
        )
        for key in _CALLERS_OPTIONS:
            options.pop(key, None)
        pool = runtime.leasing.pool_for(to_json(options))
        return definition, inherited, pool, definition.routine_for(terms, checked["max_retries"])


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
