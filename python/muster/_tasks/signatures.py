"""Refuses arguments that do not fit a function where the call is made, rather than in a worker."""

import contextlib
import inspect
from collections.abc import Callable
from typing import Any

_MAX_SHAPES = 64


def bare_signature(function: Callable[..., Any], *, skip: int = 0) -> inspect.Signature | None:
    """Without the annotations and default values, which may not pickle."""
    with contextlib.suppress(TypeError, ValueError):
        parameters = list(inspect.signature(function, follow_wrapped=False).parameters.values())
        if parameters and parameters[0].kind is parameters[0].VAR_POSITIONAL:
            skip = 0
        return inspect.Signature(
            [
                inspect.Parameter(each.name, each.kind, default=_blank(each.default))
                for each in parameters[skip:]
            ]
        )
    return None


def _blank(default: object) -> object:
    return default if default is inspect.Parameter.empty else None


class Fit:
    def __init__(self, name: str, signature: inspect.Signature | None) -> None:
        self._name = name
        self._signature = signature
        self._fitting: set[object] = set()  # Binding costs as much as all the rest of a call.

    def require(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        shape = (len(args), *kwargs) if kwargs else len(args)
        if shape in self._fitting or self._signature is None:
            return
        try:
            self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self._name}(): {error}") from None
        if len(self._fitting) < _MAX_SHAPES:
            self._fitting.add(shape)
