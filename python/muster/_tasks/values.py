"""Values as they are kept and sent: pickled, beside the references that lie within them."""

from __future__ import annotations

import collections
import contextvars
import io
import marshal
import pickle
from types import CodeType
from typing import Any, ClassVar, NamedTuple

import cloudpickle

from muster._tasks import process
from muster._tasks.refs import Name, ObjectRef
from muster.exceptions import RayError, RayTaskError, ValueTooLargeError

MAX_BYTES = 256 << 20

_PLAIN_TYPES = frozenset((type(None), bool, int, float, str, bytes))

Refs = tuple[ObjectRef[Any], ...]

# Those met so far in the value that is being packed.
_found: contextvars.ContextVar[list[ObjectRef[Any]]] = contextvars.ContextVar("found")


class Value(NamedTuple):
    data: bytes
    refs: Refs = ()  # Kept alive for as long as it is.
    is_error: bool = False

    def load(self) -> Any:
        """A fresh copy. An error is raised."""
        if self.is_error:
            # In a variable it would form a cycle, which keeps the caller's actors alive.
            raise _as_raised(pickle.loads(self.data))
        return pickle.loads(self.data)


def _as_raised(error: RayError) -> RayError:
    return error.as_instanceof_cause() if isinstance(error, RayTaskError) else error


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    # cloudpickle drops the name of a function's file, and with it the lines of a traceback.
    dispatch_table: ClassVar = collections.ChainMap(
        {CodeType: lambda code: (marshal.loads, (marshal.dumps(code),))},
        cloudpickle.Pickler.dispatch_table,
    )


def pack(thing: object, what: str) -> Value:
    """Raises TypeError or ValueTooLargeError, which name it as `what`."""
    value = Value(pickle.dumps(thing, 5)) if type(thing) in _PLAIN_TYPES else _pack(thing, what)
    if len(value.data) > MAX_BYTES:
        raise too_large(what, len(value.data))
    return value


def _pack(thing: object, what: str) -> Value:
    file = io.BytesIO()
    found: list[ObjectRef[Any]] = []
    token = _found.set(found)
    try:
        _Pickler(file, 5).dump(thing)
    except RayError:
        raise
    except Exception as error:
        raise TypeError(f"cannot pickle {what}: {error}") from error
    finally:
        _found.reset(token)
    return Value(file.getvalue(), tuple(found))


def pack_error(error: RayError) -> Value:
    return Value(pickle.dumps(error, 5), (), True)


def too_large(what: str, size: int) -> ValueTooLargeError:
    return ValueTooLargeError(
        f"cannot send {what}: {size:,} bytes are over the limit of {MAX_BYTES >> 20} MiB. Values "
        "travel by copy, so pass large data in pieces, or as the path of a file"
    )


def reduce_ref(ref: ObjectRef[Any]) -> tuple[Any, ...]:
    runtime = ref._runtime
    runtime.require_live()
    runtime.register(ref)
    found = _found.get(None)
    if found is None:  # Someone else is pickling, so there is no telling where it will turn up.
        runtime.kept_for_ever.add(ref)
    else:
        found.append(ref)
    return _restore_ref, (ref._name,)


def _restore_ref(name: Name) -> ObjectRef[Any]:
    if process.runtime is None:
        from muster._tasks.startup import require_runtime

        return require_runtime().find(name)
    return process.runtime.find(name)
