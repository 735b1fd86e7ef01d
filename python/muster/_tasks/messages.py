"""What Python processes send each other: tuples that start with a kind. See docs/protocols.md."""

import pickle
import struct
from typing import Any, Final

VERSION: Final = 1

Message = tuple[Any, ...]

# The first bytes on a connection say what it is for.
FOR_CALLS: Final = 1
FOR_VALUES: Final = 2

# From a caller to a worker.
DEFINE: Final = 11
FORGET: Final = 12
CALL: Final = 13
CANCEL: Final = 14

# From a worker to a caller.
BEGAN: Final = 20
DONE: Final = 21
HANDED_BACK: Final = 22

# From a borrower to an owner, or to whoever passed it the reference.
HOLD: Final = 30
DROP: Final = 31
FETCH: Final = 32
SYNC: Final = 33
UNPIN: Final = 34
CANCEL_OWNED: Final = 35

# From an owner to a borrower.
VALUE: Final = 40
SYNCED: Final = 41

# Flags of DONE.
RETRYABLE: Final = 1  # It raised something that `retry_exceptions` names.
QUICK: Final = 2  # It took so little time that others may queue behind its like.
RETIRING: Final = 4  # The worker has reached `max_calls`.

LENGTH: Final = struct.Struct("<Q")


def encode(message: Message) -> bytes:
    body = pickle.dumps(message, 5)
    return LENGTH.pack(len(body)) + body
