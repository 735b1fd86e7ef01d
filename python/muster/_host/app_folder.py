"""Keeps the user's modules apart from those that the host needs.

The application's folder leads the search path, as a script's does, so a `queue.py` there stands
in for the standard one. That must hold for the user's imports and not for ours.
"""

import os
import sys
from types import ModuleType

_FOLDER = os.getcwd()

# WebSockets need the last two. A Starlette or pydantic in the folder is the user's choice for both.
_NEEDED = sys.stdlib_module_names | {"click", "h11"}

# Those of them that the folder has its own of. The ones loaded by now cannot be replaced.
_SHADOWED = {
    name
    for name in {entry.removesuffix(".py") for entry in os.listdir(_FOLDER)}
    if name in _NEEDED and name not in sys.modules
    if os.path.isfile(f"{name}.py") or os.path.isfile(f"{name}/__init__.py")
}

# Whichever side's versions of those modules are not in sys.modules at present.
_set_aside: dict[str, ModuleType] = {}


def put_on_path() -> None:
    if _FOLDER not in sys.path:  # `python -m` adds it, unless PYTHONSAFEPATH is set.
        sys.path.insert(0, _FOLDER)


class Hidden:
    """A `with` block for the host's own imports. It does nothing unless names clash."""

    def __enter__(self) -> None:
        if _SHADOWED:
            self._path = sys.path.copy()
            sys.path[:] = [entry for entry in sys.path if entry not in ("", _FOLDER)]
            _swap_modules()

    def __exit__(self, *exception: object) -> None:
        if _SHADOWED:
            _swap_modules()
            sys.path[:] = self._path


def _swap_modules() -> None:
    names = [name for name in list(sys.modules) if name.partition(".")[0] in _SHADOWED]
    taken = {name: sys.modules.pop(name) for name in names}
    sys.modules.update(_set_aside)
    _set_aside.clear()
    _set_aside.update(taken)
