"""`@serve.ingress`, which only records the ASGI app. The replica host does the rest."""

import inspect
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

_Class = TypeVar("_Class", bound=type)

_ATTRIBUTE = "_muster_ingress"


@dataclass(frozen=True)
class Ingress:
    app: Callable[..., Any]
    # The module and qualified name of the class and each base. Pickling forgets a class's.
    class_names: frozenset[tuple[str, str]]

    @property
    def is_builder(self) -> bool:
        try:
            inspect.signature(self.app).bind(None, None, None)
        except TypeError:
            return True
        return False


def ingress_of(func_or_class: object) -> Ingress | None:
    return getattr(func_or_class, _ATTRIBUTE, None)


def ingress(app: Callable[..., Any]) -> Callable[[_Class], _Class]:
    """Sends a deployment's requests to an ASGI app. Goes under `@serve.deployment`.

    `app` may also be a function of no arguments, which each replica calls to build the app.
    FastAPI routes that are methods of the class get the replica's instance as `self`.
    """
    if inspect.isclass(app) or not callable(app):
        raise TypeError(f"serve.ingress takes an ASGI app or a function that builds one: {app!r}")

    def decorate(cls: _Class) -> _Class:
        if not inspect.isclass(cls):
            raise ValueError("@serve.ingress goes directly on a class, under @serve.deployment")
        if any("__call__" in vars(base) for base in cls.__mro__):
            raise ValueError(
                f"{cls.__name__} must not define __call__: @serve.ingress sends its requests "
                "to the ASGI app"
            )
        class_names = frozenset((base.__module__, base.__qualname__) for base in cls.__mro__)
        body = {
            "__module__": cls.__module__,
            "__qualname__": cls.__qualname__,
            "__doc__": cls.__doc__,
            _ATTRIBUTE: Ingress(app, class_names),
        }
        # A subclass, so that one class can stand behind several apps.
        subclass = types.new_class(cls.__name__, (cls,), exec_body=lambda ns: ns.update(body))
        return cast(_Class, subclass)

    return decorate
