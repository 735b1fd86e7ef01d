"""Checks that a value is an application that Muster can serve."""

import gc
from types import FrameType, FunctionType, ModuleType

from muster.serve._unsupported import unsupported
from muster.serve.deployment import Application, Deployment


def require_application(value: object, origin: str) -> Application:
    """`origin` says where the value came from, for the error."""
    if isinstance(value, Deployment):
        raise TypeError(f"{origin} is a deployment that is not bound; use {value.name}.bind()")
    if not isinstance(value, Application):
        raise TypeError(
            f"{origin} must be an application, as Deployment.bind() returns, "
            f"but its type is {type(value).__name__}"
        )
    if nested := _find_application([value._args, value._kwargs]):
        raise unsupported(
            f"model composition: {nested._deployment.name}.bind() is among the arguments of "
            f"{value._deployment.name}.bind()"
        )
    return value


def _find_application(pending: list[object]) -> Application | None:
    """Searches data at any depth. Code is not searched, since it leads to every global."""
    seen: set[int] = set()
    while pending:
        value = pending.pop()
        if isinstance(value, Application):
            return value
        if id(value) in seen or isinstance(value, (type, FunctionType, ModuleType, FrameType)):
            continue
        seen.add(id(value))
        pending.extend(filter(gc.is_tracked, gc.get_referents(value)))
    return None
