"""What `@ray.remote` makes of a class."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from muster._refusal import refuse_missing, unsupported
from muster._tasks import process
from muster._tasks.blueprint import ActorExit
from muster._tasks.calls import pack_arguments
from muster._tasks.creation import create_actor
from muster._tasks.description import OPTIONS_ATTRIBUTE
from muster._tasks.handles import ActorHandle, ActorMethod, require_method_options
from muster._tasks.options import Options
from muster._tasks.signatures import Fit, bare_signature
from muster._tasks.startup import require_runtime
from muster._tasks.values import pack

__all__ = ["ActorClass", "ActorHandle", "ActorMethod", "exit_actor", "method"]

F = TypeVar("F", bound=Callable[..., Any])


class ActorClass:
    def __init__(self, cls: type, options: Options) -> None:
        if hasattr(cls, "__ray_shutdown__"):
            raise unsupported(f"__ray_shutdown__, which {cls.__name__} has")
        self.__name__, self.__doc__ = cls.__name__, cls.__doc__
        self._cls = cls
        self._options = options

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError(f"make an actor with {self.__name__}.remote(...), not directly")

    def __getattr__(self, name: str) -> Any:
        """The decorator took the class's name, by which its methods find its constants."""
        if name.startswith("__") or "_cls" not in vars(self):
            raise AttributeError(name)
        return getattr(self._cls, name)

    def __mro_entries__(self, bases: object) -> NoReturn:
        raise TypeError(
            f"the actor class {self.__name__} cannot be inherited from; inherit from a plain "
            "class, and decorate the subclass"
        )

    def options(self, **options: Any) -> ActorClass:
        """The same class, with these options in place of the decorator's."""
        return ActorClass(self._cls, self._options | options)

    def remote(self, *args: Any, **kwargs: Any) -> ActorHandle:
        """Returns at once. Calls wait for the constructor."""
        name = self.__name__
        Fit(name, bare_signature(self._cls)).require(args, kwargs)
        runtime = require_runtime()
        pickled = pack(self._cls, f"the class {name}, or something that it refers to")
        arguments = pack_arguments(args, kwargs, name)
        return create_actor(runtime, self._cls, pickled, self._options, arguments)

    def bind(self, *args: object, **kwargs: object) -> NoReturn:
        raise unsupported("Ray's graphs, which bind() builds")


def method(**options: Any) -> Callable[[F], F]:
    """Sets a method's `num_returns`, `max_task_retries` or `retry_exceptions`."""
    require_method_options(options)

    def decorate(function: F) -> F:
        setattr(function, OPTIONS_ATTRIBUTE, options)
        return function

    return decorate


def exit_actor() -> NoReturn:
    """Ends the actor that calls it, with no restart."""
    if process.worker is None or not process.worker.brief["actor"]:
        raise TypeError("exit_actor was called outside an actor")
    raise ActorExit


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
