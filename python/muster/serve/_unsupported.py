"""Refusals of the Ray features that Muster lacks."""

from collections.abc import Callable
from typing import NoReturn

from muster._refusal import refusal
from muster._refusal import unsupported as unsupported


def refuse_names(module: str, *ray_names: str) -> Callable[[str], NoReturn]:
    """Makes a module's `__getattr__`."""

    def refuse(name: str) -> NoReturn:
        if name in ray_names:
            raise refusal(f"Muster does not support Ray Serve's {name}")
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return refuse
