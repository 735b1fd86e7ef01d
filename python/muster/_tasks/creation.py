"""Makes an actor: takes its name at once, and starts it when its arguments are ready."""

from __future__ import annotations

import weakref
from typing import Any

from muster._tasks import description as descriptions
from muster._tasks.actor_channel import CONSTRUCTOR_FAILED, ActorChannel
from muster._tasks.blueprint import Blueprint
from muster._tasks.calls import Arguments
from muster._tasks.handles import ActorHandle
from muster._tasks.network import new_id
from muster._tasks.options import Options, current_legacy, pass_on_warnings, spell, to_json
from muster._tasks.refs import ObjectRef
from muster._tasks.runtime import Runtime
from muster._tasks.values import Value, pack
from muster.exceptions import ActorAlreadyExistsError, RayError

_ASYNC_CONCURRENCY = 1000


def create_actor(
    runtime: Runtime, cls: type, pickled: Value, given: Options, arguments: Arguments
) -> ActorHandle:
    options, legacy = spell(given, current_legacy())
    is_async = descriptions.is_async(cls)
    concurrency = options.get("max_concurrency", _ASYNC_CONCURRENCY if is_async else 1)
    life = None if options.get("lifetime") == "detached" else runtime.new_ref(pack(None, "None"))
    if life is not None:
        runtime.register(life)
    actor = new_id()
    text = descriptions.Description(
        actor,
        cls.__name__,
        descriptions.describe_methods(cls),
        concurrency,
        options.get("max_task_retries", 0),
        life._name if life else None,
    ).encode()

    found = _register(runtime, actor, cls.__name__, options, text)
    handle = ActorHandle(runtime, found)
    if found != text:  # By `get_if_exists`.
        return handle
    channel = handle._muster_channel
    if life is not None:
        ending = weakref.finalize(life, runtime.loop.post, channel.kill, "its last handle went")
        ending.atexit = False
    blueprint = Blueprint(pickled, arguments.plain, [], is_async, concurrency, text, legacy)
    runtime.loop.post(_Start(channel, actor, blueprint, arguments).try_now)
    return handle


def _register(runtime: Runtime, actor: str, class_name: str, options: Options, text: str) -> str:
    """Returns the description of whichever actor has the name."""
    fields = {"actor": actor, "class_name": class_name, "description": text}
    try:
        answer = runtime.ask_for_room("create_actor", options=to_json(options), **fields)
    except ValueError as error:
        if "name" in options and _is_taken(runtime, options):
            raise ActorAlreadyExistsError(str(error)) from None
        raise
    return str(pass_on_warnings(answer)["actor"]["description"])


def _is_taken(runtime: Runtime, options: Options) -> bool:
    name = {"name": options["name"], "space": options.get("namespace", runtime.namespace)}
    return name in runtime.control.ask("list", what="named_actors")["names"]


class _Start:
    """On the loop's thread."""

    def __init__(
        self, channel: ActorChannel, actor: str, blueprint: Blueprint, arguments: Arguments
    ) -> None:
        self._channel = channel
        self._actor = actor
        self._blueprint = blueprint
        self._unready = list(arguments.dependencies)

    def try_now(self, _: ObjectRef[Any] | None = None) -> None:
        self._channel.watch()
        while self._unready:
            place, ref = self._unready[-1]
            if ref._value is None:
                ref._listen(self.try_now)
                return
            self._blueprint.dependencies.append((place, ref._value))
            self._unready.pop()
        if any(value.is_error for _, value in self._blueprint.dependencies):
            self._channel.kill(f"{CONSTRUCTOR_FAILED}: one of its arguments is a failed task")
            return
        runtime = self._channel.runtime
        try:
            payload, self._channel.keeps = self._blueprint.encode(runtime)
        except RayError as error:
            self._channel.kill(f"{CONSTRUCTOR_FAILED}: {error}")
        else:
            runtime.control.insist("start_actor", self._actor, actor=self._actor, payload=payload)
