"""References to values that may not be there yet."""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from muster._tasks.calls import Call
    from muster._tasks.runtime import Runtime
    from muster._tasks.values import Value

T_co = TypeVar("T_co", covariant=True)

# The address of the process that made a reference, and its number there.
Name = tuple[str, int]

Listener = Callable[["ObjectRef[Any]"], object]


class ObjectRef(Generic[T_co]):
    """The result of a task or method, or a value that was `put`. Use `get`, or await it."""

    __slots__ = ("__weakref__", "_call", "_listeners", "_name", "_runtime", "_value")

    def __init__(self, runtime: Runtime, name: Name, value: Value | None = None) -> None:
        self._runtime = runtime
        self._name = name
        self._value = value
        self._call: Call | None = None  # What will give it its value, if that is of this process.
        self._listeners: dict[Listener, bool] = {}

    def hex(self) -> str:
        return format_name(self._name)

    def binary(self) -> bytes:
        return bytes.fromhex(self.hex())

    def future(self) -> concurrent.futures.Future[T_co]:
        """Cancelling the future leaves the task running."""
        future: concurrent.futures.Future[T_co] = concurrent.futures.Future()

        def settle() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(self._load())
                except BaseException as error:
                    future.set_exception(error)

        def on_ready(_: object) -> None:
            # Unpickling and the future's callbacks are user code, which must not hold up the loop.
            with contextlib.suppress(RuntimeError):  # The interpreter is exiting.
                _settlers.submit(settle)

        self._listen(on_ready)
        return future

    def as_future(self) -> asyncio.Future[T_co]:
        return asyncio.ensure_future(self)

    def __await__(self) -> Generator[Any, None, T_co]:
        if self._value is None:
            loop = asyncio.get_running_loop()
            ready = asyncio.Event()

            def wake(_: object) -> None:
                with contextlib.suppress(RuntimeError):  # That loop has closed.
                    loop.call_soon_threadsafe(ready.set)

            self._listen(wake)
            try:
                yield from ready.wait().__await__()
            finally:
                self._ignore(wake)
        return self._load()

    def __repr__(self) -> str:
        return f"ObjectRef({self.hex()})"

    # A process has one object for each reference, so identity serves as equality.
    def __copy__(self) -> ObjectRef[T_co]:
        return self

    def __deepcopy__(self, memo: object) -> ObjectRef[T_co]:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        from muster._tasks.values import reduce_ref

        return reduce_ref(self)

    def _load(self) -> T_co:
        assert self._value is not None
        result: T_co = self._value.load()
        return result

    def _listen(self, listener: Listener) -> None:
        """From any thread. Calls it once: here if the value is there, or else on the loop."""
        self._listeners[listener] = True
        runtime = self._runtime
        if self._value is not None:
            if self._listeners.pop(listener, False):
                listener(self)
        elif runtime.ending is not None:
            self._resolve(runtime.ending)
        elif self._name[0] != runtime.address:
            runtime.loop.post(runtime.borrowing.fetch, self)

    def _ignore(self, listener: Listener) -> None:
        self._listeners.pop(listener, False)

    def _resolve(self, value: Value) -> None:
        """The first value holds."""
        if self._value is not None:
            return
        self._value = value
        self._call = None
        if self._listeners:
            for listener in list(self._listeners):
                if self._listeners.pop(listener, False):
                    listener(self)


_settlers = concurrent.futures.ThreadPoolExecutor(thread_name_prefix="muster-futures")


def format_name(name: Name) -> str:
    return f"{name[0]}{name[1]:016x}"
