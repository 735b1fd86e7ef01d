"""The functions of `import muster as ray` that deal in references and the cluster."""

from __future__ import annotations

import collections
import inspect
import os
from pathlib import Path
from typing import Any, TypeVar, overload

from muster._tasks import process
from muster._tasks.actor_channel import KILLED, ActorChannel
from muster._tasks.handles import ActorHandle
from muster._tasks.refs import ObjectRef
from muster._tasks.startup import require_runtime
from muster._tasks.values import pack
from muster._tasks.waiting import block
from muster.actor import ActorClass
from muster.exceptions import GetTimeoutError
from muster.remote_function import RemoteFunction

T = TypeVar("T")


def remote(*target: Any, **options: Any) -> Any:
    """Makes a task of a function, or an actor of a class: `@remote` or `@remote(num_cpus=2)`."""

    def decorate(thing: Any) -> RemoteFunction | ActorClass:
        if not callable(thing) or isinstance(thing, RemoteFunction | ActorClass):
            raise TypeError(f"ray.remote takes a plain function or class, not {thing!r}")
        return (ActorClass if inspect.isclass(thing) else RemoteFunction)(thing, options)

    if len(target) > 1:
        raise TypeError("ray.remote takes one function or class, and its options by name")
    return decorate(target[0]) if target else decorate


def put(value: T) -> ObjectRef[T]:
    """Keeps a copy in this process for as long as any process holds the reference."""
    if isinstance(value, ObjectRef):
        raise TypeError("ray.put was given an ObjectRef; put it in a list if that is meant")
    runtime = require_runtime()
    runtime.require_live()
    return runtime.new_ref(pack(value, "the value of ray.put"))


@overload
def get(object_refs: ObjectRef[T], *, timeout: float | None = None) -> T: ...
@overload
def get(object_refs: list[ObjectRef[T]], *, timeout: float | None = None) -> list[T]: ...
def get(object_refs: Any, *, timeout: float | None = None) -> Any:
    """Waits for one value, or a list of them. Raises as soon as any has failed."""
    _require_timeout(timeout)
    if type(object_refs) is ObjectRef:
        if object_refs._value is None:
            block([object_refs], 1, timeout)
            if object_refs._value is None:
                raise _timed_out(timeout, 1)
        return object_refs._value.load()

    rule = "ray.get takes an ObjectRef or a list of them"
    if not isinstance(object_refs, list):
        raise ValueError(f"{rule}, not {type(object_refs).__name__}")
    _require_refs(rule, object_refs)
    pending = list({ref: None for ref in object_refs if ref._value is None or ref._value.is_error})
    if pending:
        block(pending, len(pending), timeout, until_error=True)
    for ref in pending:
        if ref._value is not None and ref._value.is_error:
            ref._value.load()
    if missing := sum(ref._value is None for ref in pending):
        raise _timed_out(timeout, missing)
    return [ref._value.load() for ref in object_refs]


def wait(
    ray_waitables: list[ObjectRef[T]],
    *,
    num_returns: int = 1,
    timeout: float | None = None,
    fetch_local: bool = True,
) -> tuple[list[ObjectRef[T]], list[ObjectRef[T]]]:
    """Returns up to `num_returns` references that are ready, and the rest, each in their order."""
    refs = ray_waitables
    _require_refs("ray.wait takes a list of ObjectRefs", refs)
    _require_timeout(timeout)
    if not refs:
        return [], []
    if len(set(refs)) != len(refs):
        raise ValueError("ray.wait takes a list of unique ObjectRefs")
    if not 1 <= num_returns <= len(refs):
        raise ValueError(f"num_returns must be from 1 to {len(refs)}, not {num_returns}")
    pending = [ref for ref in refs if ref._value is None]
    if (lacking := num_returns - len(refs) + len(pending)) > 0:
        block(pending, lacking, timeout)
    ready = [ref for ref in refs if ref._value is not None][:num_returns]
    taken = set(ready)
    return ready, [ref for ref in refs if ref not in taken]


def cancel(ray_waitable: ObjectRef[Any], *, force: bool = False, recursive: bool = True) -> None:
    """Stops a task or method, and with `recursive` its children. `force` kills a task's worker."""
    ref = ray_waitable
    if not isinstance(ref, ObjectRef):
        raise TypeError(f"ray.cancel takes an ObjectRef, not {type(ref).__name__}")
    runtime, call = ref._runtime, ref._call
    if call is not None:
        if force and isinstance(call.route, ActorChannel):
            raise ValueError("force=True cannot cancel an actor's method; use ray.kill")
        runtime.loop.post(call.cancel, force, recursive)
    elif ref._name[0] != runtime.address:
        runtime.loop.post(runtime.borrowing.cancel, ref, force, recursive)


def kill(actor: ActorHandle, *, no_restart: bool = True) -> None:
    """Kills an actor at once. With `no_restart=False` that counts as a crash."""
    if not isinstance(actor, ActorHandle):
        raise ValueError(f"ray.kill takes an actor's handle, not {type(actor).__name__}")
    channel = actor._muster_channel
    channel.runtime.loop.post(channel.kill, KILLED, not no_restart)


def get_actor(name: str, namespace: str | None = None) -> ActorHandle:
    """Raises ValueError if no live actor has that name."""
    if not name or not isinstance(name, str) or not isinstance(namespace, str | None):
        raise ValueError("ray.get_actor takes a name and a namespace that are strings")
    runtime = require_runtime()
    answer = runtime.control.ask("find_actor", name=name, space=namespace or "")
    return ActorHandle(runtime, answer["actor"]["description"])


def nodes() -> list[dict[str, Any]]:
    """The present nodes, under Ray's keys. A node's id is its name."""
    return [
        {
            "NodeID": node["name"],
            "NodeName": node["name"],
            "NodeManagerAddress": "127.0.0.1",
            "NodeManagerHostname": os.uname().nodename,
            "Alive": True,
            "alive": True,
            "Resources": node["total"],
            "Labels": node["labels"],
        }
        for node in _list_nodes()
    ]


def cluster_resources() -> dict[str, float]:
    return _sum_resources("total")


def available_resources() -> dict[str, float]:
    """What is free now. A resource that is all taken is left out."""
    return _sum_resources("available")


def get_gpu_ids() -> list[int] | list[str]:
    """The devices of this task, actor or replica."""
    if process.worker is None and "MUSTER_REPLICA_ID" not in os.environ:
        return []
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:  # In a Pod, which has only its own devices.
        return list(range(len(list(Path("/dev").glob("nvidia[0-9]*")))))
    devices = [each for each in visible.split(",") if each]
    return list(map(int, devices)) if all(map(str.isdigit, devices)) else devices


def _list_nodes() -> list[dict[str, Any]]:
    return list(require_runtime().ask_for_room("list", what="nodes")["nodes"])


def _sum_resources(field: str) -> dict[str, float]:
    sums: dict[str, float] = collections.defaultdict(float)
    for node in _list_nodes():
        for name, amount in node[field].items():
            sums[name] += amount
    return {name: round(amount, 4) for name, amount in sums.items() if amount}


def _require_refs(rule: str, refs: object) -> None:
    if not isinstance(refs, list):
        raise TypeError(f"{rule}, not {type(refs).__name__}")
    if others := set(map(type, refs)) - {ObjectRef}:
        raise TypeError(f"{rule}, but the list has an item of type {others.pop().__name__}")


def _require_timeout(timeout: float | None) -> None:
    if timeout is not None and not timeout >= 0:
        raise ValueError(f"timeout must be None or at least 0, not {timeout}")


def _timed_out(timeout: float | None, count: int) -> GetTimeoutError:
    return GetTimeoutError(f"ray.get timed out after {timeout} s, with {count} not ready")
