"""The deployments of an application, and the handles by which they reach each other."""

from __future__ import annotations

import copy
import gc
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import FrameType, FunctionType, ModuleType
from typing import Any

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
    return value


@dataclass(frozen=True)
class Node:
    """One bound deployment, however often it is an argument."""

    name: str  # The deployment's, with a suffix if another has that.
    application: Application
    callees: list[Node]

    @property
    def deployment(self) -> Deployment:
        return self.application._deployment

    def arguments(
        self, handle_to: Callable[[str], object]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The constructor's. Those with bound deployments inside are copies, with handles there."""
        copies: dict[int, Any] = {
            id(each.application): handle_to(each.name) for each in self.callees
        }

        def replace(value: object) -> Any:
            return copy.deepcopy(value, copies) if copies and _applications_in(value) else value

        args, kwargs = self.application._args, self.application._kwargs
        return tuple(map(replace, args)), {name: replace(each) for name, each in kwargs.items()}


def nodes_of(ingress: Application) -> list[Node]:
    """The ingress first, and each before all that it calls. Every process gives the same names."""
    nodes: dict[Application, Node] = {}
    names: set[str] = set()

    def visit(application: Application) -> Node:
        if application not in nodes:
            arguments = application._args, application._kwargs
            callees = [visit(each) for each in _applications_in(arguments)]
            plain = application._deployment.name
            choices = itertools.chain([plain], (f"{plain}_{n}" for n in itertools.count(1)))
            names.add(name := next(each for each in choices if each not in names))
            nodes[application] = Node(name, application, callees)
        return nodes[application]

    visit(ingress)
    return list(reversed(nodes.values()))


def _applications_in(data: object) -> list[Application]:
    """In order, at any depth. Code is not searched, since it leads to every global."""
    found = []
    seen: set[int] = set()
    pending = [data]
    while pending:
        value = pending.pop()
        if id(value) in seen or isinstance(value, (type, FunctionType, ModuleType, FrameType)):
            continue
        seen.add(id(value))
        if isinstance(value, Application):
            found.append(value)
        else:
            pending.extend(reversed([*filter(gc.is_tracked, _parts_of(value))]))
    return found


def _parts_of(value: object) -> Iterable[object]:
    if type(value) in (list, tuple):
        return value  # type: ignore[return-value]
    if isinstance(value, set | frozenset):  # Its own order differs from process to process.
        return sorted(value, key=lambda each: each._serial if type(each) is Application else 0)
    return gc.get_referents(value)
