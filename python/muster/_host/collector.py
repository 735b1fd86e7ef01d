"""Keeps the cycle collector from slowing a replica's start."""

import contextlib
import gc
from collections.abc import Iterator

_RARELY = 200_000  # New objects between collections.


@contextlib.contextmanager
def collecting_rarely() -> Iterator[None]:
    """For imports, which make many objects and little garbage. The user's own settings stand."""
    usual = gc.get_threshold()[0]
    gc.set_threshold(_RARELY)
    try:
        yield
    finally:
        if gc.get_freeze_count() == 0:
            # Together these move the new objects to the oldest generation, without a scan.
            gc.freeze()
            gc.unfreeze()
        if gc.get_threshold()[0] == _RARELY:
            gc.set_threshold(usual)
