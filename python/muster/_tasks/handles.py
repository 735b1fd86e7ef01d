"""Handles to actors, and their methods."""

from __future__ import annotations

from typing import Any, NoReturn

from muster._refusal import unsupported
from muster._tasks import description as descriptions
from muster._tasks.calls import Call, Routine, Terms, pack_arguments
from muster._tasks.options import Options, pack_retry_exceptions, refuse_generator, spell, to_json
from muster._tasks.refs import ObjectRef
from muster._tasks.runtime import Runtime
from muster._tasks.signatures import Fit
from muster._tasks.startup import require_runtime

_METHOD_OPTIONS = frozenset(("name", "num_returns", "max_task_retries", "retry_exceptions"))


def require_method_options(options: Options) -> None:
    if others := sorted(options.keys() - _METHOD_OPTIONS):
        raise unsupported(f"{', '.join(others)} among the options of a method")


class ActorHandle:
    """Call a method as `handle.method.remote(...)`. It can be passed to tasks and actors."""

    def __class_getitem__(cls, actor_class: object) -> type[ActorHandle]:
        return cls

    def __init__(self, runtime: Runtime, text: str) -> None:
        description = descriptions.decode(text)
        # The names are ones that an actor's own methods are unlikely to have.
        self._muster_text = text
        self._muster_description = description
        self._muster_life = description.life and runtime.find(description.life)
        self._muster_channel = runtime.channel_to(
            description.actor, description.class_name, description.concurrency
        )

    def __getattr__(self, name: str) -> ActorMethod:
        if name.startswith("_muster_"):
            raise AttributeError(name)
        if name not in self._muster_description.methods:
            class_name = self._muster_description.class_name
            raise AttributeError(f"the actor class {class_name} has no method {name!r}")
        # A method does not refer to its handle, so that no cycle delays the actor's end.
        method = vars(self)[name] = ActorMethod(self, name)
        return method

    def __dir__(self) -> list[str]:
        return list(self._muster_description.methods)

    def __repr__(self) -> str:
        return f"Actor({self._muster_description.class_name}, {self._muster_description.actor})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ActorHandle) and self._muster_text == other._muster_text

    def __hash__(self) -> int:
        return hash(self._muster_text)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_handle, (self._muster_text, self._muster_life)


def _restore_handle(text: str, life: ObjectRef[None] | None) -> ActorHandle:
    return ActorHandle(require_runtime(), text)


def _restore_method(text: str, life: object, name: str, options: Options) -> ActorMethod:
    method: ActorMethod = getattr(ActorHandle(require_runtime(), text), name)
    return method.options(**options)


class ActorMethod:
    def __init__(self, handle: ActorHandle, name: str) -> None:
        self._text = handle._muster_text
        self._description = handle._muster_description
        self._life = handle._muster_life
        self._channel = handle._muster_channel
        self._name = name
        self._title = f"{self._description.class_name}.{name}"
        self._method = self._description.methods[name]
        self._options = self._method.options
        self._fit = Fit(self._title, self._method.signature)
        self._routine: Routine | None = None

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError(f"call an actor's method as {self._name}.remote(...), not directly")

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_method, (self._text, self._life, self._name, self._options)

    def options(self, **options: Any) -> ActorMethod:
        """The same method with other options: those of `ray.method`, and `name`."""
        require_method_options(options)
        other = object.__new__(ActorMethod)
        vars(other).update(vars(self), _options=self._options | options, _routine=None)
        return other

    def remote(self, *args: Any, **kwargs: Any) -> Any:
        """Returns an ObjectRef, or a list of them with `num_returns`."""
        runtime = self._channel.runtime
        runtime.require_live()
        self._fit.require(args, kwargs)
        routine = self._routine or self._prepare(runtime)
        call = Call(runtime, self._channel, routine, pack_arguments(args, kwargs, self._title))
        call.keeps = self._life
        return call.submit()

    def bind(self, *args: object, **kwargs: object) -> NoReturn:
        raise unsupported("Ray's graphs, which bind() builds")

    def _prepare(self, runtime: Runtime) -> Routine:
        options, _ = spell(self._options, "")
        refuse_generator(self._title, self._method.is_generator, options)
        name = str(options.pop("name", self._title))
        max_retries = options.pop("max_task_retries", None)
        if options or max_retries is not None:
            try:  # The rules are those of a task.
                runtime.check_task(to_json({**options, "max_retries": max_retries}))
            except ValueError as error:
                raise ValueError(str(error).replace("max_retries", "max_task_retries")) from None
        retry_on = pack_retry_exceptions(self._options.get("retry_exceptions"))
        self._routine = Routine(
            Terms(self._name, name, options.get("num_returns", 1), retry_on),
            self._description.max_task_retries if max_retries is None else max_retries,
        )
        return self._routine
