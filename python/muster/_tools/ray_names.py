"""Tries each Ray name in a file's syntax tree against Muster's own modules."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import importlib
import inspect
from collections.abc import Iterator
from typing import Any

from muster._refusal import explain
from muster._tools.sources import imported_by_call

_GUARDS = {"ImportError", "ModuleNotFoundError", "NotImplementedError"}


@dataclasses.dataclass(frozen=True)
class Named:
    """Something of Muster's that an expression stands for."""

    name: str
    value: Any


@dataclasses.dataclass(frozen=True)
class Fault:
    line: int
    message: str
    guarded: bool  # The code catches the error.


def is_ours(module: str) -> bool:
    return module.partition(".")[0] in ("ray", "muster")


class Reader(ast.NodeVisitor):
    """Leaves the faults of names in `faults`, and the calls of names that exist in `calls`."""

    def __init__(self) -> None:
        self.faults: list[Fault] = []
        self.calls: dict[ast.Call, Named] = {}
        self.decorators: dict[ast.expr, Named] = {}
        self.first_ray_import: int | None = None
        self._bound: dict[str, Named | None] = {}
        self._guarded = False
        self._bodies: list[ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda] = []

    def read(self, tree: ast.AST) -> None:
        """Functions are read after their surroundings, whose later imports they see too."""
        self.generic_visit(tree)
        bodies, self._bodies, outer = self._bodies, [], self._bound
        for function in bodies:
            hidden = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
            self._bound = {name: each for name, each in outer.items() if name not in hidden}
            body = function.body
            self.read(ast.Expression(body) if isinstance(body, ast.expr) else ast.Module(body, []))
        self._bound = outer

    def module(self, name: str, line: int) -> Named | None:
        if not is_ours(name):
            return None
        if name.startswith("ray") and self.first_ray_import is None:
            self.first_ray_import = line
        try:
            return Named(name, importlib.import_module(".".join(["muster", *name.split(".")[1:]])))
        except ImportError:
            self._refuse(name, line)
            return None

    def member(self, owner: Named | None, name: str, line: int) -> Named | None:
        if owner is None or not (inspect.ismodule(owner.value) or inspect.isclass(owner.value)):
            return None
        try:
            return Named(f"{owner.name}.{name}", getattr(owner.value, name))
        except (AttributeError, ImportError):
            self._refuse(f"{owner.name}.{name}", line)
            return None

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            found = self.module(alias.name, node.lineno)
            if alias.asname:
                self._bound[alias.asname] = found
            else:
                top = alias.name.partition(".")[0]
                self._bound[top] = self.module(top, node.lineno)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = None if node.level else self.module(node.module or "", node.lineno)
        for alias in node.names:
            if alias.name != "*":
                found = self.member(module, alias.name, alias.lineno)
                self._bound[alias.asname or alias.name] = found

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store):
            self._bound.pop(node.id, None)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        self._evaluate(node if isinstance(node.ctx, ast.Load) else node.value)

    def visit_Call(self, node: ast.Call) -> None:
        self._evaluate(node)

    def visit_If(self, node: ast.If) -> None:
        match node.test:
            case ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"):
                self._visit_all(node.orelse)
            case ast.Call(func=ast.Name(id="hasattr")):
                self.visit(node.test)
                with self._guard(True):
                    self._visit_all(node.body + node.orelse)
            case _:
                self.generic_visit(node)

    def visit_Try(self, node: ast.Try) -> None:
        caught = [
            each for handler in node.handlers if handler.type for each in ast.walk(handler.type)
        ]
        with self._guard(any(isinstance(each, ast.Name) and each.id in _GUARDS for each in caught)):
            self._visit_all(node.body)
        # A fallback such as `ray = None` does not end what the body bound.
        bound = dict(self._bound)
        self._visit_all(node.handlers)
        self._bound |= {name: each for name, each in bound.items() if each}
        self._visit_all(node.orelse + node.finalbody)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self._read_decorators(node.decorator_list)
        outer = dict(self._bound)
        self._visit_all([*node.bases, *node.keywords, *node.body])
        self._bound = outer

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self._read_decorators(node.decorator_list)
        self._visit_all([node.args, *filter(None, [node.returns])])
        self._bodies.append(node)

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> None:
        self.visit_FunctionDef(node)

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self._bodies.append(node)

    def _read_decorators(self, decorators: list[ast.expr]) -> None:
        for decorator in decorators:
            found = self._evaluate(decorator)
            if isinstance(decorator, ast.Call):
                found = self.calls.get(decorator)
            if found:
                self.decorators[decorator] = found

    def _evaluate(self, node: ast.expr) -> Named | None:
        match node:
            case ast.Name():
                return self._bound.get(node.id)
            case ast.Attribute():
                return self.member(self._evaluate(node.value), node.attr, node.end_lineno or 0)
            case ast.Call():
                if callee := self._evaluate(node.func):
                    self.calls[node] = callee
                self._visit_all([*node.args, *node.keywords])
                return self.module(imported_by_call(node) or "", node.lineno)
        self.visit(node)
        return None

    def _visit_all(self, nodes: list[Any]) -> None:
        for node in nodes:
            self.visit(node)

    def _refuse(self, name: str, line: int) -> None:
        self.faults.append(Fault(line, explain(name), self._guarded))

    @contextlib.contextmanager
    def _guard(self, guards: bool) -> Iterator[None]:
        before, self._guarded = self._guarded, self._guarded or guards
        yield
        self._guarded = before
