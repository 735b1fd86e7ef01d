"""Finds the application that the runner names, and describes it."""

from __future__ import annotations

import inspect
import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from muster._host import app_folder
from muster.serve._application import Node, nodes_of, require_application
from muster.serve._ingress import ingress_of
from muster.serve.deployment import Application, Deployment


@dataclass(frozen=True)
class Code:
    import_path: str
    args: dict[str, Any]
    pickle_file: str

    @staticmethod
    def parse(fields: dict[str, str]) -> Code:
        return Code(fields["import_path"], json.loads(fields["args"]), fields["pickle_file"])


def load_application(code: Code) -> Application:
    if code.pickle_file:
        with app_folder.Hidden():
            from muster.serve import _pickling
        with open(code.pickle_file, "rb") as file:
            return require_application(_pickling.load(file), "what serve.run sent")

    target = import_target(code.import_path)
    if inspect.isroutine(target):
        built = _call_builder(target, code)
        return require_application(built, f"what {code.import_path} returned")
    application = require_application(target, code.import_path)
    if code.args:
        raise ValueError(
            f"args are for a builder function, but {code.import_path} is already bound"
        )
    return application


def describe(application: Application) -> str:
    description = {
        "deployments": [_entry(node) for node in nodes_of(application)],
        "docs_path": _docs_path(application._deployment),
    }
    return json.dumps(description, ensure_ascii=False, allow_nan=False)


def find_node(application: Application, name: str) -> Node:
    nodes = {node.name: node for node in nodes_of(application)}
    if name not in nodes:
        raise LookupError(
            f"the code now defines {', '.join(map(repr, nodes))} in place of {name!r}; "
            "roll the change out with `muster deploy --restart`"
        )
    return nodes[name]


def _entry(node: Node) -> dict[str, Any]:
    return {
        "name": node.name,
        "options": {key: value for key, value in node.deployment._options.items() if key != "name"},
        "reconfigurable": hasattr(node.deployment.func_or_class, "reconfigure"),
        "callees": [callee.name for callee in node.callees],
    }


def _docs_path(deployment: Deployment) -> str | None:
    ingress = ingress_of(deployment.func_or_class)
    if ingress is None or not getattr(ingress.app, "openapi_url", None):
        return None
    return getattr(ingress.app, "docs_url", None)


def import_target(import_path: str) -> object:
    module_name, _, attribute = import_path.rpartition(":" if ":" in import_path else ".")
    try:
        __import__(module_name)  # Unlike importlib's function, this adds no frame to tracebacks.
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise  # The module is there, but something that it imports is not.
        raise ModuleNotFoundError(
            f"No module named {error.name!r} in {os.getcwd()} or among the packages of "
            f"{sys.executable} (the import path is {import_path})"
        ) from None

    target: object = sys.modules[module_name]
    for name in attribute.split("."):
        if not hasattr(target, name):
            raise AttributeError(f"{target!r} has no attribute {name!r}{_applications_in(target)}")
        target = getattr(target, name)
    return target


def _applications_in(namespace: object) -> str:
    members = getattr(namespace, "__dict__", {})
    names = [name for name, value in members.items() if isinstance(value, Application)]
    return f"; its applications are: {', '.join(names)}" if names else ""


def _call_builder(builder: Callable[..., object], code: Code) -> object:
    parameters = list(inspect.signature(builder).parameters.values())
    if len(parameters) != 1:
        raise TypeError(
            f"the builder function {code.import_path} must take exactly one parameter, its args, "
            f"but takes {len(parameters)}"
        )
    annotation = _evaluate(parameters[0].annotation, builder)
    # The second is the name in pydantic 1.
    parse = getattr(annotation, "model_validate", None) or getattr(annotation, "parse_obj", None)
    return builder(parse(code.args) if parse else code.args)


def _evaluate(annotation: object, function: Callable[..., object]) -> object:
    if not isinstance(annotation, str):
        return annotation
    try:
        return eval(annotation, inspect.unwrap(function).__globals__)
    except NameError:  # Imported only for type checkers, so it cannot be meant to parse.
        return None
