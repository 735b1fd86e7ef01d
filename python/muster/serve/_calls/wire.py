"""What a call and its results look like between two processes. docs/protocols.md describes it."""

import struct
from typing import Any

import cloudpickle

# The type of a body that holds a call's results.
RESULTS = b"application/x-muster-results"

VALUE, FAILURE = 0, 1
FRAME = struct.Struct("<BQ")  # The kind and the size of the pickle that follows.


def dumps(value: Any) -> bytes:
    data: bytes = cloudpickle.dumps(value, 5)
    return data


def frame(kind: int, pickled: bytes) -> bytes:
    return FRAME.pack(kind, len(pickled)) + pickled
