"""Keeps the cycle collector from slowing a replica's start, and the allocator its requests."""

import contextlib
import gc
from collections.abc import Iterator

_RARELY = 200_000  # New objects between collections.
_LARGE_BLOCK_BYTES = 31 << 20  # Just under the most that glibc adapts to.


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


def keep_freed_memory() -> None:
    """Lets the heap keep 62 MiB that are free, so that each large body need not fault in its pages.

    glibc keeps twice the size of the largest block freed so far, unless the user has tuned it: see
    M_MMAP_THRESHOLD in mallopt(3). This block is never touched, and so costs nothing.
    """
    bytes(_LARGE_BLOCK_BYTES)
