"""Turns what user code raised into a value for its caller."""

import contextlib
import pickle
from typing import Any

from muster._host.failures import describe_failure
from muster._tasks.values import Value, pack
from muster.exceptions import RayTaskError, UnserializableException


class _WithoutConstructor:
    """Pickle calls an exception's class with its `args`, which many constructors do not take."""

    def __init__(self, error: BaseException) -> None:
        self._error = error

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self._error), self._error.args), vars(self._error)


def _rebuild(kind: type[BaseException], args: tuple[Any, ...]) -> BaseException:
    error = kind.__new__(kind, *args)
    error.args = args
    return error


class _Sealed:
    """A cause that is unpickled apart, so that a caller without its class still gets the rest."""

    def __init__(self, cause: Value) -> None:
        self._data = cause.data

    def __reduce__(self) -> tuple[Any, ...]:
        return _unseal, (self._data,)


def _unseal(data: bytes) -> Any:
    try:
        return pickle.loads(data)
    except Exception as error:
        return UnserializableException(f"the exception cannot be unpickled here: {error}")


def pack_failure(name: str, error: BaseException) -> Value:
    traceback = describe_failure(error)
    cause = error.cause if isinstance(error, RayTaskError) else error

    def pack_with(packed_cause: Value) -> Value:
        sealed: Any = _Sealed(packed_cause)
        data = pack(RayTaskError(name, traceback, sealed), "an exception").data
        return Value(data, packed_cause.refs, is_error=True)

    with contextlib.suppress(Exception):
        value = pack(cause, "an exception")
        if str(value.load()) == str(cause):
            return pack_with(value)
    with contextlib.suppress(Exception):
        value = pack(_WithoutConstructor(cause), "an exception")
        value.load()
        return pack_with(value)
    stand_in = UnserializableException(f"a {type(cause).__name__} does not survive pickling")
    return pack_with(pack(stand_in, "an exception"))
