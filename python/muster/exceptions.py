"""Ray Core's exceptions, under Ray's names so that existing `except` clauses keep working."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING, Any

from muster._refusal import refuse_missing


class RayError(Exception):
    """The base of all that follow."""


class RayTaskError(RayError):
    """A task or method raised `cause`. The message is its traceback in the worker."""

    def __init__(
        self, function_name: str, traceback_str: str, cause: BaseException, pid: int | None = None
    ) -> None:
        self.function_name = function_name
        self.traceback_str = traceback_str
        self.cause = cause
        self.pid = pid or os.getpid()

    def __str__(self) -> str:
        return f"{self.function_name}() failed (pid={self.pid})\n{self.traceback_str}"

    def __reduce__(self) -> tuple[Any, ...]:
        fields = (self.function_name, self.traceback_str, self.cause, self.pid)
        return (RayTaskError if type(self) is RayTaskError else _make_dual), fields

    def as_instanceof_cause(self) -> RayTaskError:
        """An equal error that is of the cause's class too, where Python allows that."""
        return _make_dual(self.function_name, self.traceback_str, self.cause, self.pid)


def _make_dual(name: str, traceback: str, cause: BaseException, pid: int) -> RayTaskError:
    plain = RayTaskError(name, traceback, cause, pid)
    if not isinstance(cause, Exception):  # A task's SystemExit must not end its caller.
        return plain
    kind: type = type(cause)
    try:
        dual: RayTaskError = _built_in_base(kind).__new__(_dual_class(kind), *cause.args)
        dual.args = cause.args
    except (AttributeError, TypeError):
        return plain
    vars(dual).update(vars(cause), **vars(plain))
    return dual


@functools.lru_cache(maxsize=256)
def _dual_class(kind: type) -> type[RayTaskError]:
    # Fields that live outside the instance's dict, as OSError's do, are read from the cause.
    members: dict[str, Any] = {
        field: property(lambda self, field=field: getattr(self.cause, field))  # type: ignore[misc]
        for base in kind.__mro__
        for field, member in vars(base).items()
        if type(member).__name__ == "member_descriptor" and not field.startswith("__")
    }
    name = f"RayTaskError({kind.__name__})"
    return type(name, (RayTaskError, kind), {**members, "__module__": __name__})


def _built_in_base(kind: type) -> Any:
    return next(base for base in kind.__mro__ if base.__module__ == "builtins")


class TaskCancelledError(RayError):
    """`cancel` stopped the task."""


class GetTimeoutError(RayError, TimeoutError):
    """The timeout of `get` ran out. The task goes on."""


class WorkerCrashedError(RayError):
    """The task's worker died, and no retry is left."""


class NodeDiedError(RayError):
    """The task's node was removed, and no retry is left."""


class RayActorError(RayError):
    """The actor could not answer the call."""

    def __init__(
        self,
        actor_id: str | None = None,
        error_msg: str = "the actor could not answer",
        actor_init_failed: bool = False,
    ) -> None:
        super().__init__(actor_id, error_msg, actor_init_failed)
        self.actor_id = actor_id
        self.error_msg = error_msg
        self.actor_init_failed = actor_init_failed

    def __str__(self) -> str:
        return self.error_msg


class ActorDiedError(RayActorError):
    """The actor is dead for good."""


class ActorUnavailableError(RayActorError):
    """The actor died during the call, which has no retry left. The actor is restarting."""


class ActorAlreadyExistsError(ValueError, RayError):
    """A live actor has that name in that namespace."""


class TaskUnschedulableError(RayError):
    """The task is pinned to a node that is gone or can never fit it."""


class ActorUnschedulableError(RayError):
    """The actor is pinned to a node that is gone or can never fit it."""


class TaskPlacementGroupRemoved(RayError):
    """The task's placement group was removed."""


class ActorPlacementGroupRemoved(RayError):
    """For `except` clauses. An actor whose group was removed gives ActorDiedError."""


class RuntimeEnvSetupError(RayError):
    """No worker could be started in the task's environment."""


class ObjectLostError(RayError):
    """The value of a reference cannot be had."""


class OwnerDiedError(ObjectLostError):
    """The process that made the reference has ended, and its value went with it."""


class UnserializableException(RayError):
    """The cause of a RayTaskError, in place of an exception that does not survive pickling."""


class RaySystemError(RayError):
    """Muster could not do what was asked."""


class ClusterDeletedError(RaySystemError):
    """The cluster that this process joined has been deleted or shut down. Muster's own."""


class ValueTooLargeError(RayError, ValueError):
    """A value, or the arguments of one call, are over the size limit. Muster's own."""


class ObjectReconstructionFailedError(ObjectLostError):
    """For `except` clauses. Muster rebuilds no values."""


class ObjectStoreFullError(RayError):
    """For `except` clauses. Muster has no object store."""


class OutOfMemoryError(RayError):
    """For `except` clauses. A worker that the kernel kills gives WorkerCrashedError."""


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
