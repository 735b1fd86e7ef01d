"""Turns what user code raised into a value for its caller."""

import contextlib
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


def pack_failure(name: str, error: BaseException) -> Value:
    traceback = describe_failure(error)
    cause = error.cause if isinstance(error, RayTaskError) else error

    def pack_with(stand_in: Any) -> Value:
        return pack(RayTaskError(name, traceback, stand_in), "an exception")

    with contextlib.suppress(Exception):
        value = pack_with(cause)
        if str(value.load().cause) == str(cause):
            return value._replace(is_error=True)
    with contextlib.suppress(Exception):
        value = pack_with(_WithoutConstructor(cause))
        value.load()
        return value._replace(is_error=True)
    stand_in = UnserializableException(f"a {type(cause).__name__} does not survive pickling")
    return pack_with(stand_in)._replace(is_error=True)
