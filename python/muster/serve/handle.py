"""Calls from one deployment to another, or from a script.

Every process that imports `serve` loads this, so what carries the calls loads on use.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar

from muster._refusal import refuse_missing, unsupported
from muster.serve._calls.options import Options
from muster.serve.exceptions import RayServeException, RequestCancelledError

if TYPE_CHECKING:
    from muster.serve._calls.call import Call
    from muster.serve._calls.router import Router
    from muster.serve.context import DeploymentID

__all__ = ["DeploymentHandle", "DeploymentResponse", "DeploymentResponseGenerator"]

_Result = TypeVar("_Result")
_Target = TypeVar("_Target")

# These tune Ray's routers and transports, and change no result.
_RAY_TUNING = frozenset(
    (
        "_prefer_local_routing",
        "_by_reference",
        "request_serialization",
        "response_serialization",
        "use_new_handle_api",
    )
)


class DeploymentHandle(Generic[_Target]):
    """Calls a deployment. `handle.method` is the handle for that method. It can be pickled."""

    def __init__(
        self,
        deployment_name: str,
        app_name: str,
        _is_ingress: bool = False,
        _options: Options = Options(),  # noqa: B008 - it is immutable.
        _router: Router | None = None,
    ) -> None:
        self.deployment_name = deployment_name
        self.app_name = app_name
        self._is_ingress = _is_ingress  # It follows a release that renames the ingress.
        self._options = _options
        self._router = _router

    @property
    def deployment_id(self) -> DeploymentID:
        from muster.serve.context import DeploymentID

        return DeploymentID(self.deployment_name, self.app_name)

    def options(
        self,
        *,
        method_name: str | None = None,
        multiplexed_model_id: str | None = None,
        stream: bool | None = None,
        **others: object,
    ) -> DeploymentHandle[_Target]:
        """Returns a handle that differs in the given options."""
        if unknown := others.keys() - _RAY_TUNING:
            raise TypeError(f"a handle has no option {min(unknown)!r}")
        if not isinstance(multiplexed_model_id, str | None):
            raise TypeError(f"multiplexed_model_id must be a str, not {multiplexed_model_id!r}")
        old = self._options
        options = Options(
            old.method_name if method_name is None else method_name,
            old.multiplexed_model_id if multiplexed_model_id is None else multiplexed_model_id,
            old.stream if stream is None else bool(stream),
        )
        return DeploymentHandle(
            self.deployment_name, self.app_name, self._is_ingress, options, self._router
        )

    def remote(self, /, *args: Any, **kwargs: Any) -> Any:
        """Starts a call, and returns its DeploymentResponse at once.

        With `stream=True` that is a DeploymentResponseGenerator. Errors surface when it is read. A
        response among the arguments is replaced by its value.
        """
        call = (self._router or self._route()).start(self._options, args, kwargs)
        return (DeploymentResponseGenerator if self._options.stream else DeploymentResponse)(call)

    def shutdown(self) -> None:
        """Does nothing, since a handle holds nothing of its own."""

    async def shutdown_async(self) -> None:
        """Likewise."""

    def __getattr__(self, name: str) -> DeploymentHandle[_Target]:
        if name.startswith("__") and name != "__call__":
            raise AttributeError(name)
        method = vars(self)[name] = self.options(method_name=name)
        return method

    def __reduce__(self) -> tuple[Any, ...]:
        fields = self.deployment_name, self.app_name, self._is_ingress, self._options
        return DeploymentHandle, fields

    def __repr__(self) -> str:
        return f"DeploymentHandle(deployment={self.deployment_name!r}, app={self.app_name!r})"

    def _route(self) -> Router:
        if self._router is None:
            from muster.serve._calls.gateway_router import GatewayRouter

            name = "" if self._is_ingress else self.deployment_name
            self._router = GatewayRouter(self.app_name, name)
        return self._router


class _Response:
    def __init__(self, call: Call) -> None:
        self._call = call

    @property
    def request_id(self) -> str:
        return self._call.request_id

    def cancel(self) -> None:
        """Drops the call if it is queued, and else cancels its handler at the next `await`."""
        self._call.cancel()

    def cancelled(self) -> bool:
        return isinstance(self._call.error, RequestCancelledError)

    def __reduce__(self) -> NoReturn:
        raise RayServeException(
            f"a {type(self).__name__} cannot be pickled. Pass it to a handle as an argument of its "
            "own, not inside another object, or await it first"
        )

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_to_object_ref"):
            raise unsupported(
                f"{name}; await the response, and use ray.put if you need a reference"
            )
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


class DeploymentResponse(_Response, Generic[_Result]):
    """The result of a call: await it, call `result`, or pass it to another call."""

    def __await__(self) -> Generator[Any, None, _Result]:
        if not self._call.is_ready:
            yield from self._call.until_ready().__await__()
        value: _Result = self._call.only_result()()
        return value

    def result(self, *, timeout_s: float | None = None) -> _Result:
        """Blocks, so not for an event loop. At TimeoutError, the call goes on."""
        self._call.wait(timeout_s, "await response")
        value: _Result = self._call.only_result()()
        return value


class DeploymentResponseGenerator(_Response, Generic[_Result]):
    """The results of a streaming call, for `async for` or `for`.

    Dropping it half read cancels the call.
    """

    _is_begun = False

    def __aiter__(self) -> DeploymentResponseGenerator[_Result]:
        return self

    async def __anext__(self) -> _Result:
        if not self._call.is_ready:
            await self._call.until_ready()
        return self._next(StopAsyncIteration)

    def __iter__(self) -> DeploymentResponseGenerator[_Result]:
        return self

    def __next__(self) -> _Result:
        self._call.wait(None, "async for")
        return self._next(StopIteration)

    def __await__(self) -> NoReturn:
        raise TypeError("a DeploymentResponseGenerator cannot be awaited; use `async for`")

    def result(self, *, timeout_s: float | None = None) -> NoReturn:
        raise TypeError("a DeploymentResponseGenerator has no one result; use `for`")

    def __del__(self) -> None:
        if self._is_begun:
            self._call.cancel()
        else:
            self._call.ignore()

    def _next(self, stop: type[Exception]) -> _Result:
        self._is_begun = True
        if self.cancelled():
            raise RequestCancelledError(self.request_id)
        result = self._call.take()
        if result is None:
            raise stop
        value: _Result = result()
        return value


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
