"""One call of a task or method, from its submission to its results."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from muster._tasks import process
from muster._tasks.refs import ObjectRef
from muster._tasks.values import MAX_BYTES, Value, pack, pack_error, too_large
from muster.exceptions import RayError, TaskCancelledError

if TYPE_CHECKING:
    from muster._tasks.runtime import Runtime
    from muster._tasks.worker_link import WorkerLink

# How often a call may be sent to a worker that dies before beginning it. That costs no retry.
_MAX_FALSE_STARTS = 20


class Terms(NamedTuple):
    """What a worker needs to know of a function or method and its options."""

    target: str  # The function's id, or the method's name.
    name: str
    num_returns: int
    retry_on: bool | bytes  # If bytes, pickled exception classes.
    max_calls: int = 0
    legacy: str = ""  # The options that its children inherit, as JSON.


@dataclasses.dataclass(slots=True, eq=False)
class Routine:
    """What calls of one function or method with equal options have in common."""

    terms: Terms
    max_retries: int
    function: Value | None = None
    is_quick: bool = False  # By its last run.


class Arguments(NamedTuple):
    plain: Value | None  # (args, kwargs), with None in place of each dependency.
    dependencies: tuple[tuple[int | str, ObjectRef[Any]], ...]  # Each with its position or name.


_NO_ARGUMENTS = Arguments(None, ())


def pack_arguments(args: tuple[Any, ...], kwargs: dict[str, Any], callee: str) -> Arguments:
    if not args and not kwargs:
        return _NO_ARGUMENTS
    everything: list[tuple[int | str, Any]] = [*enumerate(args), *kwargs.items()]
    dependencies = tuple(pair for pair in everything if type(pair[1]) is ObjectRef)
    if dependencies:
        args = tuple(None if type(each) is ObjectRef else each for each in args)
        kwargs = {key: None if type(each) is ObjectRef else each for key, each in kwargs.items()}
    return Arguments(pack((args, kwargs), f"the arguments of {callee}"), dependencies)


class Route(Protocol):
    """Takes calls to workers: a pool of leases, or an actor."""

    def admit(self, call: Call) -> None:
        """The call has been made."""

    def on_ready(self, call: Call) -> None:
        """Its arguments have their values."""

    def withdraw(self, call: Call) -> None:
        """It ended while no worker had it."""


class Call:
    """Made on a user's thread. All else happens on the loop's."""

    __slots__ = (
        *("_false_starts", "_retries_left", "_runtime", "_siblings", "_unready", "arguments"),
        *("attempt", "cancelled", "has_begun", "keeps", "link", "number", "results", "route"),
        *("routine", "setback", "size"),
    )

    def __init__(
        self, runtime: Runtime, route: Route, routine: Routine, arguments: Arguments
    ) -> None:
        self.route = route
        self.routine = routine
        self.arguments = arguments
        count = routine.terms.num_returns
        self.results = [runtime.new_ref() for _ in range(count or 1)]  # Empty once it has ended.
        self.number = self.results[0]._name[1]
        self.size = len(arguments.plain.data) if arguments.plain else 0
        self.attempt = 0
        self.setback: tuple[str, str] | None = None  # Where and why it failed, until its retry.
        self.link: WorkerLink | None = None  # Set while a worker has it.
        self.has_begun = False
        self.cancelled: tuple[bool, bool] | None = None  # With force, and recursively.
        self.keeps: object = None  # Alive until it ends.
        self._runtime = runtime
        self._retries_left = routine.max_retries
        self._false_starts = 0
        self._unready = len(arguments.dependencies)
        parent = process.job.get()
        self._siblings = parent.children if parent else None

    @property
    def is_ready(self) -> bool:
        return self._unready == 0

    def submit(self) -> Any:
        """Returns what `.remote()` does."""
        results = self.results
        for ref in results:
            ref._call = self
        if self._siblings is not None:
            self._siblings.add(self)
        self._runtime.loop.post(self._start)
        count = self.routine.terms.num_returns
        return results[0] if count == 1 else results[:count] or None

    def finish(self, values: Sequence[Value]) -> None:
        results, self.results = self.results, []
        self._runtime.calls.discard(self)
        if self._siblings is not None:
            self._siblings.discard(self)
        if self._unready:
            for _, ref in self.arguments.dependencies:
                ref._ignore(self._on_dependency)
        self.arguments, self.keeps = _NO_ARGUMENTS, None
        for ref, value in zip(results, values, strict=False):
            ref._resolve(value)

    def fail(self, error: RayError | Value) -> None:
        self.finish([error if isinstance(error, Value) else pack_error(error)] * len(self.results))

    def fail_as_cancelled(self) -> None:
        self.fail(TaskCancelledError(f"{self.routine.terms.name} was cancelled"))

    def take_retry(self, *, is_free: bool = False) -> bool:
        """Says whether it may have another attempt, and counts that."""
        if self.cancelled or (self.routine.max_retries if is_free else self._retries_left) == 0:
            return False
        if self._retries_left > 0 and not is_free:
            self._retries_left -= 1
        self.attempt += 1
        return True

    def take_false_start(self) -> bool:
        self._false_starts += 1
        return self._false_starts <= _MAX_FALSE_STARTS

    def cancel(self, force: bool, recursive: bool) -> None:
        if not self.results:
            return
        self.cancelled = force, recursive
        if self.link is not None:
            self.link.cancel(self)
        else:
            self.fail_as_cancelled()
            self.route.withdraw(self)

    def _start(self) -> None:
        if self._runtime.ending is not None:
            self.fail(self._runtime.ending)
            return
        self._runtime.calls.add(self)
        self.route.admit(self)
        if not self._unready:
            self.route.on_ready(self)
            return
        distinct = {ref for _, ref in self.arguments.dependencies}
        self._unready = len(distinct)
        for ref in distinct:
            ref._listen(self._on_dependency)

    def _on_dependency(self, ref: ObjectRef[Any]) -> None:
        # Not at once, or a failure would recurse down a long chain of tasks.
        self._runtime.loop.post(self._take_dependency, ref._value)

    def _take_dependency(self, value: Value) -> None:
        if not self.results:
            return
        self.size += len(value.data)  # Once, as it is sent once however often it is given.
        if value.is_error or self.size > MAX_BYTES:
            what = f"the arguments of {self.routine.terms.name}"
            self.fail(value if value.is_error else too_large(what, self.size))
            self.route.withdraw(self)
            return
        self._unready -= 1
        if not self._unready:
            self.route.on_ready(self)
