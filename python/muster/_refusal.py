"""The errors for names and features that Ray has and Muster lacks."""

import opcode
import sys
from collections.abc import Callable


def unsupported(feature: str) -> NotImplementedError:
    return NotImplementedError(f"Muster does not support {feature}")


def refusal(message: str) -> Exception:
    """What the module `__getattr__` that calls this should raise.

    `hasattr` and its kin need AttributeError, but `from module import name` drops that error's
    text. So that statement, and nothing else, gets ImportError.
    """
    asker = sys._getframe(1).f_back
    if asker and opcode.opname[asker.f_code.co_code[asker.f_lasti]] == "IMPORT_FROM":
        return ImportError(message)
    return AttributeError(message)


def refuse_core_names(module: str, ray_names: str) -> Callable[[str], object]:
    """Makes the `__getattr__` of a module that mirrors one of Ray Core's."""

    def refuse(name: str) -> object:
        if name in ray_names.split():
            raise refusal(f"Muster does not support ray{module.removeprefix('muster')}.{name}")
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return refuse
