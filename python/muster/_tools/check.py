"""Reads applications' code for what would not work on Muster."""

from __future__ import annotations

import ast
import collections
import warnings
from pathlib import Path
from typing import Any

from muster._tools import ray_calls, sources
from muster._tools.ray_names import Reader, is_ours
from muster._tools.sources import Place, Source


def run(request: dict[str, Any]) -> dict[str, Any]:
    """With no `import_path`, every file in the `places` is read."""
    places = [Place(Path(place["folder"]), place["label"]) for place in request["places"]]
    survey = _Survey(places, request)
    if request["import_path"]:
        survey.follow_import_path()
    else:
        survey.follow([source for place in places for source in place.all_sources()])
    return survey.answer


class _Survey:
    def __init__(self, places: list[Place], request: dict[str, Any]) -> None:
        self.answer: dict[str, Any] = {"findings": [], "options": [], "ray_import": "", "files": 0}
        self._places = places
        self._request = request
        path = request["import_path"]
        self._module, _, self._attribute = path.rpartition(":" if ":" in path else ".")

    def follow_import_path(self) -> None:
        origin = self._request["origin"]
        if is_ours(self._module):
            reader = Reader()
            reader.member(reader.module(self._module, 0), self._attribute, 0)
            for fault in reader.faults:
                self._note(origin, fault.message)
            return
        found = self._find(self._module)
        if self._module not in [source.module for source in found]:
            late = self._request["brings_packages"]
            why = "is not installed here, so it was not read" if late else "cannot be found"
            self._note(origin, f"the module {self._module!r} {why}", is_fault=not late)
        self.follow(found)

    def follow(self, first: list[Source]) -> None:
        """Reads these, and whatever they import."""
        seen = {source.path for source in first}
        queue = collections.deque(first)
        while queue:
            source = queue.popleft()
            for module in self._read(source):
                fresh = [each for each in self._find(module) if each.path not in seen]
                seen.update(each.path for each in fresh)
                queue.extend(fresh)

    def _find(self, module: str) -> list[Source]:
        return sources.find(module, self._places, own_package=self._module.partition(".")[0])

    def _read(self, source: Source) -> list[str]:
        """Returns what it imports."""
        reader = Reader()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(source.path.read_bytes())
            reader.read(tree)
        except (SyntaxError, ValueError, OSError, RecursionError) as error:
            line = getattr(error, "lineno", None) or 1
            self._note(f"{source.label}:{line}", f"cannot be read: {getattr(error, 'msg', error)}")
            return []
        self.answer["files"] += 1
        for fault in [*reader.faults, *ray_calls.faults_of_calls(reader)]:
            note = " (The code allows for its absence.)" if fault.guarded else ""
            self._note(f"{source.label}:{fault.line}", fault.message + note, not fault.guarded)
        self.answer["options"] += [
            {"place": f"{source.label}:{each.line}", "kind": each.kind, "text": each.text}
            for each in ray_calls.options_in(tree, reader)
        ]
        if reader.first_ray_import and not self.answer["ray_import"]:
            self.answer["ray_import"] = f"{source.label}:{reader.first_ray_import}"
        return [module for module in source.imports(tree) if not is_ours(module)]

    def _note(self, place: str, message: str, is_fault: bool = True) -> None:
        self.answer["findings"].append({"place": place, "message": message, "is_fault": is_fault})
