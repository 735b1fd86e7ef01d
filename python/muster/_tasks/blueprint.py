"""All that a worker needs to become an actor. The controller keeps it, for restarts."""

from __future__ import annotations

import base64
import pickle
from typing import NamedTuple

from muster._tasks.refs import ObjectRef
from muster._tasks.runtime import Runtime
from muster._tasks.values import Value, pack
from muster._tasks.waiting import block

# Methods that every actor has.
READY = "__ray_ready__"
TERMINATE = "__ray_terminate__"

_FORMAT = 1
_MAX_STORED_BYTES = 750_000  # Under the controller's 1 MiB once it is text.


class ActorExit(SystemExit):
    """Raised by `exit_actor`."""


class Blueprint(NamedTuple):
    cls: Value
    arguments: Value | None
    dependencies: list[tuple[int | str, Value]]
    is_async: bool
    concurrency: int
    description: str
    legacy: str

    def encode(self, runtime: Runtime) -> tuple[str, Value]:
        """Returns the text, and what this process must keep alive for it to be decoded."""
        value = pack((_FORMAT, self), "an actor's class and arguments")
        if len(value.data) > _MAX_STORED_BYTES:
            value = pack(runtime.new_ref(value), "a reference")
        return base64.b64encode(value.data).decode(), value

    @staticmethod
    def decode(text: str) -> Blueprint:
        stored = pickle.loads(base64.b64decode(text))
        if isinstance(stored, ObjectRef):
            block([stored], 1, None)
            stored = stored._load()
        if stored[0] > _FORMAT:
            raise RuntimeError("a newer Muster made this actor; upgrade muster-serve")
        blueprint: Blueprint = stored[1]
        return blueprint
