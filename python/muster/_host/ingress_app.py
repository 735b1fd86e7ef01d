"""The ASGI app of a deployment with `@serve.ingress`."""

import inspect
from types import MethodType
from typing import Any

from muster._host.asgi import App
from muster._host.replica import call
from muster.serve._ingress import Ingress


async def ingress_app(ingress: Ingress, instance: object) -> App:
    app: App = await call(ingress.app) if ingress.is_builder else ingress.app
    if not callable(app):
        raise TypeError(f"the function given to serve.ingress returned {app!r}, not an ASGI app")
    _bind_routes(app, ingress, instance)
    return app


def _bind_routes(node: Any, ingress: Ingress, instance: object) -> None:
    """Binds the FastAPI routes that are methods, in place: a process has only one instance."""
    if hasattr(node, "routes"):
        for route in list(node.routes):
            if not hasattr(route, "dependant"):
                _bind_routes(route, ingress, instance)
            elif _is_own_method(route.endpoint, ingress, type(instance)):
                _bind(route, instance)
            elif _takes_self(route.endpoint):
                node.routes.remove(route)  # It is another deployment's, which shares the app.
    elif hasattr(node, "original_router"):
        # Recent FastAPI keeps an included router whole, and caches what it derives from it.
        _bind_routes(node.original_router, ingress, instance)
        node.original_router._mark_routes_changed()
    elif hasattr(node, "app"):  # Middleware around the app.
        _bind_routes(node.app, ingress, instance)


def _is_own_method(endpoint: Any, ingress: Ingress, cls: type) -> bool:
    if not inspect.isfunction(endpoint):
        return False
    if isinstance(inspect.getattr_static(cls, endpoint.__name__, None), staticmethod):
        return False
    # By name too, since a later definition or decorator may hide the function that was routed.
    defined_in = (endpoint.__module__, endpoint.__qualname__.rpartition(".")[0])
    return defined_in in ingress.class_names or any(
        member is endpoint for base in cls.__mro__ for member in vars(base).values()
    )


def _takes_self(endpoint: Any) -> bool:
    return _first_parameter(endpoint) == "self"


def _first_parameter(endpoint: Any) -> str | None:
    return next(iter(inspect.signature(endpoint).parameters), None)


def _bind(route: Any, instance: object) -> None:
    # FastAPI took `self` for a query parameter when the route was declared.
    self_name = _first_parameter(route.endpoint)
    dependant = route.dependant
    dependant.query_params[:] = [each for each in dependant.query_params if each.name != self_name]
    route.endpoint = dependant.call = MethodType(route.endpoint, instance)
