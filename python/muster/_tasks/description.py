"""What a handle knows of its actor. The controller keeps it, for those who look the actor up."""

from __future__ import annotations

import base64
import functools
import inspect
import pickle
import zlib
from typing import Any, NamedTuple

from muster._tasks.blueprint import READY, TERMINATE
from muster._tasks.refs import Name
from muster._tasks.signatures import bare_signature
from muster._tasks.values import pack

# Where `ray.method` leaves its options.
OPTIONS_ATTRIBUTE = "_muster_method_options"

_FORMAT = 1


class Method(NamedTuple):
    signature: inspect.Signature | None
    options: dict[str, Any]
    is_generator: bool = False


class Description(NamedTuple):
    actor: str
    class_name: str
    methods: dict[str, Method]
    concurrency: int
    max_task_retries: int
    # The reference that every handle holds. The actor ends with it. A detached one has none.
    life: Name | None

    def encode(self) -> str:
        value = pack((_FORMAT, self), f"the method options of {self.class_name}")
        return base64.b64encode(zlib.compress(value.data)).decode()


@functools.lru_cache(maxsize=1024)
def decode(text: str) -> Description:
    stored = pickle.loads(zlib.decompress(base64.b64decode(text)))
    if stored[0] > _FORMAT:
        raise RuntimeError("a newer Muster made this actor; upgrade muster-serve")
    description: Description = stored[1]
    return description


def is_async(cls: type) -> bool:
    return any(
        inspect.iscoroutinefunction(member) or inspect.isasyncgenfunction(member)
        for _, member in inspect.getmembers(cls)
    )


def describe_methods(cls: type) -> dict[str, Method]:
    methods = {name: Method(inspect.Signature(), {}) for name in (READY, TERMINATE)}
    for name, member in inspect.getmembers(cls, inspect.isroutine):
        if name in vars(object):
            continue
        is_unbound = not isinstance(inspect.getattr_static(cls, name), staticmethod | classmethod)
        methods[name] = Method(
            bare_signature(member, skip=int(is_unbound)),
            getattr(member, OPTIONS_ATTRIBUTE, {}),
            inspect.isgeneratorfunction(member) or inspect.isasyncgenfunction(member),
        )
    return methods
