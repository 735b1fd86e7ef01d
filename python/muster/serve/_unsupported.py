"""Refusals of the Ray features that Muster lacks."""

from collections.abc import Callable
from typing import NoReturn


def unsupported(feature: str) -> NotImplementedError:
    return NotImplementedError(f"Muster does not support {feature}")


def refuse_names(module: str, *ray_names: str) -> Callable[[str], NoReturn]:
    """Makes a module's `__getattr__`. It raises AttributeError so that `hasattr` still works."""

    def refuse(name: str) -> NoReturn:
        if name in ray_names:
            raise AttributeError(f"Muster does not support Ray Serve's {name}")
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return refuse
