"""Makes `import ray`, and each import below it, yield Muster's own module object."""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import muster

# Holds a `ray.py` that installs the alias, for the interpreters that user code starts.
_FOR_CHILDREN = os.path.join(os.path.dirname(__file__), "path")


def install() -> None:
    if _Finder in sys.meta_path:
        return
    for name in [name for name in sys.modules if _is_below(name, "ray")]:
        del sys.modules[name]  # A sitecustomize module has imported the real one.
    sys.meta_path.insert(0, _Finder)
    # multiprocessing passes on the first, and subprocess the second.
    sys.path.insert(0, _FOR_CHILDREN)
    inherited = os.environ.get("PYTHONPATH")
    os.environ["PYTHONPATH"] = _FOR_CHILDREN + (os.pathsep + inherited if inherited else "")


def name_loaded_modules() -> None:
    """Gives each of Muster's modules its name under `ray`.

    All at once, because an import that loads `ray.util.placement_group` would also bind it in its
    package, over the function of that name.
    """
    for name, module in list(sys.modules.items()):
        if _is_below(name, "muster"):
            sys.modules["ray" + name.removeprefix("muster")] = module


def _is_below(name: str, package: str) -> bool:
    return name.partition(".")[0] == package


def _own_name(name: str) -> str:
    return "muster" + name.removeprefix("ray")


class _Finder:
    """Also the loader of what it finds."""

    @classmethod
    def find_spec(cls, name: str, *_: object) -> ModuleSpec | None:
        if not _is_below(name, "ray") or not (own := importlib.util.find_spec(_own_name(name))):
            return None
        spec = ModuleSpec(name, cls, origin=own.origin)  # type: ignore[arg-type]
        spec.submodule_search_locations = own.submodule_search_locations
        return spec

    @staticmethod
    def create_module(_spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(placeholder: ModuleType) -> None:
        """An import yields whatever this leaves in sys.modules."""
        importlib.import_module(_own_name(placeholder.__name__))
        name_loaded_modules()

    @staticmethod
    def find_distributions(context: Any = None) -> Iterator[object]:
        """So that `importlib.metadata.version("ray")` agrees with `ray.__version__`."""
        if getattr(context, "name", None) != "ray":
            return
        from importlib.metadata import Distribution

        class Ray(Distribution):
            def read_text(self, filename: str) -> str | None:
                text = f"Metadata-Version: 2.1\nName: ray\nVersion: {muster.__version__}\n"
                return text if filename == "METADATA" else None

            def locate_file(self, path: Any) -> Any:
                return path

        yield Ray()
