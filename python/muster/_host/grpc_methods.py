"""Learns each RPC's message types from the user's `add_XServicer_to_server` functions."""

import pkgutil
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import grpc

from muster._host.grpc_wire import CallError


class _AnyServicer:
    """Has every method. They are never called: the deployment's own are."""

    def __getattr__(self, name: str) -> Any:
        return lambda *arguments: None


class Methods:
    """Stands in for a grpc.Server while the functions add their services."""

    def __init__(self, servicers: Iterable[str]) -> None:
        self._services: list[Any] = []
        self._failures: list[str] = []
        # Another application may be the one that has a servicer's module.
        for path in servicers:
            try:
                pkgutil.resolve_name(path)(_AnyServicer(), self)
            except Exception as error:
                self._failures.append(f" {path} failed in this application: {error!r}.")

    def add_generic_rpc_handlers(self, handlers: Iterable[Any]) -> None:
        self._services.extend(handlers)

    def add_registered_method_handlers(self, service: str, handlers: object) -> None:
        """Generated code adds the same methods both ways."""

    def find(self, path: str) -> Any:
        """The grpc.RpcMethodHandler of "/package.Service/Method"."""
        details = SimpleNamespace(method=path, invocation_metadata=())
        for service in self._services:
            if handler := service.service(details):
                return handler
        raise CallError(
            grpc.StatusCode.UNIMPLEMENTED,
            f"None of the grpc_servicer_functions defines {path}.{''.join(self._failures)}",
        )
