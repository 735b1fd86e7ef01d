"""Keeps the user's modules apart from those that the host needs.

The application's folder leads the search path, as a script's does, so a `queue.py` there stands
in for the standard one. That must hold for the user's imports and not for ours.
"""

import os
import sys
from types import ModuleType

_FOLDER = os.getcwd()

# The standard modules that the folder has its own of. Those loaded by now cannot be replaced.
_SHADOWED = {
    name
    for name in {entry.removesuffix(".py") for entry in os.listdir(_FOLDER)}
    if name in sys.stdlib_module_names and name not in sys.modules
    if os.path.isfile(f"{name}.py") or os.path.isfile(f"{name}/__init__.py")
}

# Whichever side's versions of those modules are not in sys.modules at present.
_set_aside: dict[str, ModuleType] = {}


class Hidden:
    """A `with` block for the host's own imports. It leaves the folder first on the path."""

    def __enter__(self) -> None:
        sys.path[:] = [entry for entry in sys.path if entry not in ("", _FOLDER)]
        _swap_modules()

    def __exit__(self, *exception: object) -> None:
        _swap_modules()
        sys.path.insert(0, _FOLDER)


def _swap_modules() -> None:
    names = [name for name in list(sys.modules) if name.partition(".")[0] in _SHADOWED]
    taken = {name: sys.modules.pop(name) for name in names}
    sys.modules.update(_set_aside)
    _set_aside.clear()
    _set_aside.update(taken)
