"""The errors for names and features that Ray has and Muster lacks."""

import importlib.util
import opcode
import sys
from collections.abc import Callable
from types import FrameType

from muster._nearest import nearest_way


class UnsupportedProbeError(AttributeError, NotImplementedError):
    """An AttributeError so that `hasattr` and its kin still work."""


class UnsupportedImportError(ModuleNotFoundError):
    """A ModuleNotFoundError so that optional imports still work."""


def unsupported(feature: str) -> NotImplementedError:
    return NotImplementedError(f"Muster does not support {feature}")


def explain(name: str) -> str:
    """`name` is dotted, and starts with `ray` or `muster`."""
    rest = name.partition(".")[2]
    return f"Muster does not support ray.{rest}. {nearest_way(rest)}"


def refuse_missing(module: str) -> Callable[[str], object]:
    """Makes the `__getattr__` of a public module."""
    return lambda name: submodule_or_refusal(module, name)


def submodule_or_refusal(module: str, name: str) -> object:
    """Requires: the caller is the `__getattr__` of `module`."""
    if name.startswith("__"):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    whole = f"{module}.{name}"
    if whole in sys.modules:  # It is being imported.
        return sys.modules[whole]
    may_be_module = "__path__" in vars(sys.modules[module]) and name.isidentifier()
    if may_be_module and not name.startswith("_") and importlib.util.find_spec(whole):
        return importlib.import_module(whole)
    raise refusal_for(sys._getframe(1).f_back, whole, explain(whole))


def refusal_for(asker: FrameType | None, name: str, message: str) -> Exception:
    """The error that suits the way in which `asker` is looking the name up."""
    match asker and opcode.opname[asker.f_code.co_code[asker.f_lasti]]:
        case "IMPORT_FROM":
            return UnsupportedImportError(message, name=name)
        case "LOAD_ATTR" | "LOAD_METHOD":
            return NotImplementedError(message)
    return UnsupportedProbeError(message)
