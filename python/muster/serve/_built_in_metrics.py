"""What batching and multiplexing record, under Ray Serve's names."""

import contextlib
import time
from collections.abc import Iterator

from muster.serve.metrics import Counter, Gauge, Histogram

# fmt: off
_MILLISECONDS = (
    1, 2, 5, 10, 20, 50, 100, 200, 300, 400, 500, 1000, 2000, 5000, 10_000, 60_000, 120_000,
    300_000, 600_000,
)
# fmt: on
_SIZES = tuple(2**power for power in range(11))
_FUNCTION = ("function_name",)

batch_wait = Histogram(
    "serve_batch_wait_time_ms", "How long a batch's first call waited.", _MILLISECONDS, _FUNCTION
)
batch_execution = Histogram(
    "serve_batch_execution_time_ms", "How long a batch ran.", _MILLISECONDS, _FUNCTION
)
batch_size = Histogram("serve_actual_batch_size", "The calls in a batch.", _SIZES, _FUNCTION)
batch_queue = Gauge(
    "serve_batch_queue_length", "Calls left waiting when a batch last began or ended.", _FUNCTION
)
batches = Counter("serve_batches_processed", "Batches that have ended.", _FUNCTION)

models = Gauge("serve_num_multiplexed_models", "Models that are loaded.")
model_loads = Counter("serve_multiplexed_models_load_counter", "Models that were loaded.")
model_unloads = Counter("serve_multiplexed_models_unload_counter", "Models that were unloaded.")
model_load_latency = Histogram(
    "serve_multiplexed_model_load_latency_ms", "How long loading a model took.", _MILLISECONDS
)


@contextlib.contextmanager
def timing(histogram: Histogram, tags: dict[str, str] | None = None) -> Iterator[None]:
    began = time.monotonic()
    try:
        yield
    finally:
        histogram.observe((time.monotonic() - began) * 1000, tags)
