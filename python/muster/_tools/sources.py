"""Finds the source files of an application, and runs none of them."""

from __future__ import annotations

import ast
import dataclasses
import functools
import importlib.metadata
import importlib.util
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path


@dataclasses.dataclass(frozen=True)
class Source:
    path: Path
    label: str  # What the user knows it as.
    module: str

    def imports(self, tree: ast.AST) -> Iterator[str]:
        """The names that may be modules, wherever in the file they are imported."""
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                parts = [*self._package(node.level), *filter(None, [node.module])]
                yield from (".".join([*parts, alias.name]) for alias in node.names)
            elif name := imported_by_call(node):
                yield name

    def _package(self, level: int) -> list[str]:
        parts = self.module.split(".") + ([""] if self.path.stem == "__init__" else [])
        return parts[:-level] if level else []


def imported_by_call(node: ast.AST) -> str | None:
    """The module that `importlib.import_module("name")` names."""
    match node:
        case ast.Call(
            func=ast.Attribute(attr="import_module") | ast.Name(id="import_module" | "__import__"),
            args=[ast.Constant(value=str(name)), *_],
        ):
            return name
    return None


@dataclasses.dataclass(frozen=True)
class Place:
    """A folder on the search path."""

    folder: Path
    label: str

    def source(self, path: Path) -> Source:
        relative = path.relative_to(self.folder)
        module = ".".join(relative.with_suffix("").parts).removesuffix(".__init__")
        return Source(path, os.path.join(self.label, relative), module)

    def all_sources(self) -> Iterator[Source]:
        for folder, folders, files in os.walk(self.folder):
            folders[:] = sorted(name for name in folders if _may_hold_code(Path(folder, name)))
            yield from (
                self.source(Path(folder, name)) for name in sorted(files) if name.endswith(".py")
            )

    def sources_of(self, module: str) -> Iterator[Source]:
        """The files that importing `module` runs, as far as it is a module."""
        path = self.folder
        for part in filter(None, module.split(".")):
            path /= part
            for file in (path / "__init__.py", path.with_name(f"{part}.py")):
                if os.path.isfile(file):
                    yield self.source(file)
                    break


def _may_hold_code(folder: Path) -> bool:
    is_environment = any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))
    return not folder.name.startswith(".") and not is_environment


def find(module: str, places: list[Place], *, own_package: str) -> list[Source]:
    """Of installed packages, only `own_package` and those that require Ray are read: many others
    have optional parts for Ray, which an application does not use."""
    for place in places:
        if sources := list(place.sources_of(module)):
            return sources
    top = module.partition(".")[0]
    is_wanted = top == own_package or (top not in sys.stdlib_module_names and _requires_ray(top))
    if not is_wanted or top in ("ray", "muster") or not top.isidentifier():
        return []
    spec = importlib.util.find_spec(top)
    locations = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    folders = [Path(location).parent for location in locations if location]
    return [each for folder in folders for each in Place(folder, str(folder)).sources_of(module)]


def _requires_ray(package: str) -> bool:
    return package in _packages_that_require_ray()


@functools.cache
def _packages_that_require_ray() -> set[str]:
    packages = set()
    for each in importlib.metadata.distributions():
        if any(
            re.match(r"ray(?![\w.-])(?!.*extra *==)", line, re.I) for line in each.requires or []
        ):
            packages |= {file.parts[0].removesuffix(".py") for file in each.files or []}
            packages |= set((each.read_text("top_level.txt") or "").split())
    return packages
