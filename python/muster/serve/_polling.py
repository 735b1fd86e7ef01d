import math
import time
from collections.abc import Iterator


def polls(timeout_s: float = math.inf) -> Iterator[float]:
    """Yields the seconds passed, at once and then ever less often, until the time is up."""
    start = time.monotonic()
    while (passed := time.monotonic() - start) < timeout_s:
        yield passed
        time.sleep(min(0.005 + passed / 50, 0.5))
