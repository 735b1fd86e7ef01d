"""Judges the keywords of the calls that a file makes to Ray."""

from __future__ import annotations

import ast
import dataclasses
import inspect
import json
import warnings
from collections.abc import Iterator
from typing import Any

import muster
from muster import serve
from muster._tasks import startup
from muster._tools.ray_names import Fault, Named, Reader

_COMPUTED = "?"  # Stands for a value that only running the code would tell.


@dataclasses.dataclass(frozen=True)
class Options:
    """For the native validator."""

    line: int
    kind: str  # deployment, task or actor.
    text: str


def faults_of_calls(reader: Reader) -> Iterator[Fault]:
    for call, callee in reader.calls.items():
        for keyword in call.keywords:
            if keyword.arg and (message := _judge(callee, keyword.arg, _sketch(keyword.value))):
                yield Fault(keyword.lineno, message, guarded=False)


def options_in(tree: ast.AST, reader: Reader) -> Iterator[Options]:
    kinds: dict[str, str] = {}  # By the name of what is decorated.
    for node in ast.walk(tree):
        if not isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        for decorator in filter(reader.decorators.__contains__, node.decorator_list):
            if reader.decorators[decorator].value is serve.deployment:
                kinds[node.name] = "deployment"
            elif reader.decorators[decorator].value is muster.remote:
                kinds[node.name] = "actor" if isinstance(node, ast.ClassDef) else "task"
                if isinstance(decorator, ast.Call):
                    yield from _each_option(decorator, kinds[node.name])
    for call, callee in reader.calls.items():
        if callee.value is serve.deployment:
            yield from _each_option(call, "deployment")
        elif keys := inspect.isclass(callee.value) and getattr(callee.value, "_keys", None):
            yield from _each_option(call, "deployment", within=keys)  # An OptionGroup.
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Attribute(ast.Name(name), "options")) if name in kinds:
                yield from _each_option(node, kinds[name])


def _each_option(call: ast.Call, kind: str, within: tuple[str, ...] = ()) -> Iterator[Options]:
    """One at a time, so that each fault gets its own line."""
    for keyword in call.keywords:
        name = keyword.arg or ""
        # The SDK takes these in itself.
        if name in ("", "func_or_class") or (
            kind != "deployment" and name.startswith("placement_")
        ):
            continue
        option = {name: _sketch(keyword.value)}
        for key in reversed(within):
            option = {key: option}
        yield Options(keyword.lineno, kind, json.dumps(option))


def _judge(callee: Named, keyword: str, value: Any) -> str | None:
    try:
        signature = inspect.signature(callee.value)
    except (TypeError, ValueError):
        return None
    try:
        signature.bind_partial(**{keyword: value})
    except TypeError:
        return f"Muster does not support the argument {keyword!r} of {callee.name}."
    if callee.value is not muster.init:
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if keyword not in signature.parameters:
                startup.refuse_others("ray.init", {keyword: value})
            elif keyword == "runtime_env" and isinstance(value, dict):
                startup.refuse_lacking_keys(value)
    except NotImplementedError as error:
        return f"{error}."
    return None


def _sketch(node: ast.expr) -> Any:
    """As much of the value as the source tells."""
    match node:
        case ast.Constant(value=None | bool() | int() | float() | str()):
            return node.value
        case ast.UnaryOp(ast.USub(), ast.Constant(value=int(number) | float(number))):
            return -number
        case ast.List(items) | ast.Tuple(items):
            return [_sketch(item) for item in items]
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            return {str(k.value): _sketch(v) for k, v in pairs if isinstance(k, ast.Constant)}
    return _COMPUTED
