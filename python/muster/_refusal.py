"""The error for a name that Ray has and Muster lacks."""

import opcode
import sys


def refusal(message: str) -> Exception:
    """What the module `__getattr__` that calls this should raise.

    `hasattr` and its kin need AttributeError, but `from module import name` drops that error's
    text. So that statement, and nothing else, gets ImportError.
    """
    asker = sys._getframe(1).f_back
    if asker and opcode.opname[asker.f_code.co_code[asker.f_lasti]] == "IMPORT_FROM":
        return ImportError(message)
    return AttributeError(message)
