"""Deployments, and the applications that binding them gives."""

from __future__ import annotations

import copy
import inspect
import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NoReturn, overload

from muster._refusal import refuse_missing
from muster.serve._options import as_mappings, check_options

__all__ = ["Application", "Deployment", "deployment"]

_serials = itertools.count()


class Deployment:
    """A class or function with the options to serve it by. Made by `@serve.deployment`."""

    def __init__(self, func_or_class: Callable[..., Any], options: dict[str, Any]) -> None:
        if not (inspect.isclass(func_or_class) or inspect.isfunction(func_or_class)):
            raise TypeError(
                f"@serve.deployment goes on a class or a function, not on {func_or_class!r}"
            )
        self._func_or_class = func_or_class
        # Only what the code set: the defaults are settled outside Python.
        self._options = copy.deepcopy(options)

    @property
    def name(self) -> str:
        return str(self._options.get("name") or self._func_or_class.__name__)

    @property
    def func_or_class(self) -> Callable[..., Any]:
        return self._func_or_class

    @property
    def num_replicas(self) -> int | Literal["auto"]:
        count = self._option("num_replicas", 1)
        return "auto" if count == "auto" else int(count)

    @property
    def max_ongoing_requests(self) -> int:
        return int(self._option("max_ongoing_requests", self._option("max_concurrent_queries", 5)))

    @property
    def max_queued_requests(self) -> int:
        return int(self._option("max_queued_requests", -1))

    @property
    def user_config(self) -> Any:
        return self._option("user_config")

    @property
    def ray_actor_options(self) -> dict[str, Any]:
        return {"num_cpus": 1, **self._option("ray_actor_options", {})}

    @property
    def logging_config(self) -> Any:
        return self._option("logging_config")

    def options(
        self, func_or_class: Callable[..., Any] | None = None, **options: Any
    ) -> Deployment:
        """Returns a copy in which each given option replaces the present one whole."""
        options = as_mappings(options)
        check_options(options, self._options)
        return Deployment(func_or_class or self._func_or_class, self._options | options)

    def bind(self, /, *args: Any, **kwargs: Any) -> Application:
        """Returns an application whose replicas pass these arguments to the constructor.

        Bound deployments among them, at any depth, arrive as handles.
        """
        if (args or kwargs) and not inspect.isclass(self._func_or_class):
            raise ValueError(f"{self.name} is a function, so bind() takes no arguments")
        return Application(self, args, kwargs)

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise RuntimeError(
            f"a deployment cannot be called; pass {self.name}.bind(...) to serve.run, "
            f"or use {self.name}.func_or_class"
        )

    def __mro_entries__(self, bases: tuple[object, ...]) -> NoReturn:
        raise TypeError(f"a deployment is not a class; inherit from {self.name}.func_or_class")

    def __repr__(self) -> str:
        return f"Deployment(name={self.name!r})"

    def _option(self, name: str, default: Any = None) -> Any:
        value = self._options.get(name)
        return default if value is None else copy.deepcopy(value)


class Application:
    """A deployment bound to its constructor's arguments. Made by `Deployment.bind`."""

    def __init__(
        self, deployment: Deployment, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self._deployment = deployment
        self._args = args
        self._kwargs = kwargs
        self._serial = next(_serials)  # Orders those that are bound inside a set.

    def __repr__(self) -> str:
        return f"Application(ingress={self._deployment.name!r})"


@overload
def deployment(func_or_class: Callable[..., Any], /, **options: Any) -> Deployment: ...
@overload
def deployment(**options: Any) -> Callable[[Callable[..., Any]], Deployment]: ...
def deployment(
    func_or_class: Callable[..., Any] | None = None, /, **options: Any
) -> Deployment | Callable[[Callable[..., Any]], Deployment]:
    """Makes a class or function a deployment.

    The options are the keys of a deployment in a config file. A bad one raises ValueError.
    """
    options = as_mappings(options)
    check_options(options)
    if func_or_class is None:
        return lambda decorated: Deployment(decorated, options)
    return Deployment(func_or_class, options)


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
