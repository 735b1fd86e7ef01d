"""One attempt at a call, as the worker sees it."""

from __future__ import annotations

import dataclasses
import pickle
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from muster._tasks import messages
from muster._tasks.calls import Call, Terms
from muster._tasks.values import Value, pack, pack_error
from muster._tasks.worker.failures import pack_failure
from muster.exceptions import TaskCancelledError

if TYPE_CHECKING:
    from muster._tasks.worker.caller_link import CallerLink

# The values of a job's results, or one error for them all, and the flags of DONE.
Outcome = tuple[list[Value], int]


@dataclasses.dataclass(slots=True)
class Function:
    pickled: Value
    loaded: Callable[..., Any] | None = None

    def load(self) -> Callable[..., Any]:
        if self.loaded is None:
            self.loaded = self.pickled.load()
        return self.loaded


def load_arguments(
    plain: Value | None, dependencies: list[tuple[int | str, Value]]
) -> tuple[list[Any], dict[str, Any]]:
    if plain is None:
        return [], {}
    args, named = plain.load()
    positional = list(args)
    for place, value in dependencies:
        if isinstance(place, int):
            positional[place] = value.load()
        else:
            named[place] = value.load()
    return positional, named


@dataclasses.dataclass(slots=True, eq=False)
class Job:
    caller: CallerLink
    number: int
    attempt: int
    terms: Terms
    function: Function | None  # None for an actor's method.
    arguments: Value | None
    dependencies: list[tuple[int | str, Value]]
    children: set[Call] = dataclasses.field(default_factory=set)  # Its unfinished calls.
    is_cancelled: bool = False
    interrupt: Callable[[], object] | None = None  # Set while it can be interrupted.

    def call(self, actor: object) -> Any:
        target = self.function.load() if self.function else getattr(actor, self.terms.target)
        if self.arguments is None:
            return target()
        positional, named = load_arguments(self.arguments, self.dependencies)
        return target(*positional, **named)

    def returned(self, result: Any) -> Outcome:
        """Raises if the result cannot be sent."""
        what, count = f"the result of {self.terms.name}", self.terms.num_returns
        if count <= 1:
            return [pack(result if count else None, what)], 0
        results = list(result)
        if len(results) != count:
            raise ValueError(f"{what} has {len(results)} values, but num_returns is {count}")
        return [pack(each, what) for each in results], 0

    def raised(self, error: BaseException) -> Outcome:
        if self.is_cancelled:
            return [pack_error(TaskCancelledError(f"{self.terms.name} was cancelled"))], 0
        retry_on = self.terms.retry_on
        if isinstance(retry_on, bytes):
            retry_on = isinstance(error, pickle.loads(retry_on))
        return [pack_failure(self.terms.name, error)], messages.RETRYABLE if retry_on else 0
