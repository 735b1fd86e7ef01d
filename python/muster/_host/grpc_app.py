"""The ASGI app that answers gRPC calls with the methods of a deployment."""

import functools
import inspect
import logging
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any

import grpc
from grpc import StatusCode

from muster._host import grpc_wire
from muster._host.asgi import Receive, Scope, Send
from muster._host.failures import describe_failure
from muster._host.grpc_methods import Methods
from muster._host.grpc_wire import CallError
from muster._host.invocation import drain
from muster._host.replica import call
from muster.serve.exceptions import BackPressureError, DeploymentUnavailableError, gRPCStatusError
from muster.serve.grpc_util import RayServegRPCContext, gRPCInputStream

_logger = logging.getLogger("muster.serve")

_ENCODING_NAMES = {grpc.Compression.Deflate: "deflate", grpc.Compression.Gzip: "gzip"}


class GrpcApp:
    def __init__(self, servable: Any, servicers: Iterable[str]) -> None:
        self._servable = servable
        self._methods = Methods(servicers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        rpc = _Call(scope, receive, send)
        try:
            handler = self._methods.find(rpc.path)
            await rpc.run(handler, self._method_named(rpc.path.rpartition("/")[2]))
        except Exception as error:
            await rpc.fail(error)
        else:
            await rpc.finish(StatusCode.OK, "")

    def _method_named(self, name: str) -> Any:
        if inspect.isfunction(self._servable):
            return self._servable
        if not hasattr(self._servable, name):
            owner = type(self._servable).__name__
            raise CallError(StatusCode.INTERNAL, f"{owner} has no method named {name!r}.")
        return getattr(self._servable, name)


class _Call:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._scope = scope
        self._receive = receive
        self._send = send
        self._headers = dict(scope["headers"])
        self.path = self._header(b"x-muster-grpc")
        self._request_id = self._header(b"x-request-id")
        host = scope["client"][0]
        peer = f"ipv6:[{host}]:0" if ":" in host else f"ipv4:{host}:0"
        self._context = RayServegRPCContext([], peer, self._request_id, scope["scheme"] == "https")
        self._encoding: str | None = None  # Of the reply, once it has begun.
        self._last_frame = b""  # A single reply waits, to go with the trailers.

    async def run(self, handler: Any, method: Callable[..., Any]) -> None:
        self._context.invocation_metadata().extend(grpc_wire.metadata_of(self._scope["headers"]))
        requests = self._requests(handler.request_deserializer)
        request = gRPCInputStream(requests) if handler.request_streaming else await _only(requests)
        wants_context = _takes_context(getattr(method, "__func__", method))
        keywords = {"grpc_context": self._context} if wants_context else {}
        result = await call(method, request, **keywords)

        serialize = handler.response_serializer or bytes
        is_stream = inspect.isgenerator(result) or inspect.isasyncgen(result)
        if is_stream != handler.response_streaming:
            shape = "be a generator" if handler.response_streaming else "return one message"
            raise TypeError(f"the method for {self.path} must {shape}")
        if is_stream:
            await drain(result, lambda message: self._stream(serialize(message)))
        else:
            self._last_frame = await self._frame(serialize(result))

    async def fail(self, error: Exception) -> None:
        if isinstance(error, CallError):
            await self.finish(error.code, str(error))
        elif isinstance(error, BackPressureError):
            await self.finish(StatusCode.RESOURCE_EXHAUSTED, str(error))
        elif isinstance(error, DeploymentUnavailableError):
            await self.finish(StatusCode.UNAVAILABLE, str(error))
        elif isinstance(error, gRPCStatusError) and error.grpc_code is not None:
            await self.finish(error.grpc_code, error.grpc_details or str(error))
        else:
            self._log(error)
            has_code = self._context.code() not in (None, StatusCode.OK)
            name = "" if has_code else f"{type(error).__name__}: "
            await self.finish(StatusCode.INTERNAL, f"{name}{error}")

    async def finish(self, code: StatusCode, details: str) -> None:
        """What the user set in the context comes first, but cannot make a failure a success."""
        context = self._context
        if context.code() not in (None, StatusCode.OK):
            code = context.code()
        try:
            metadata = context.trailing_metadata()[1:]  # The gateway adds the request's id.
            trailers = grpc_wire.trailers_frame(code, context.details() or details, metadata)
        except Exception as error:
            self._log(error)
            trailers = grpc_wire.trailers_frame(StatusCode.INTERNAL, f"Bad status: {error}", [])
        await self._begin()
        await self._send({"type": "http.response.body", "body": self._last_frame + trailers})

    async def _requests(self, deserialize: Callable[[bytes], Any] | None) -> AsyncIterator[Any]:
        async for message in grpc_wire.read_messages(self._receive, self._header(b"grpc-encoding")):
            try:
                request = deserialize(message) if deserialize else message
            except Exception as error:
                raise CallError(StatusCode.INTERNAL, f"A request is malformed: {error}") from None
            yield request

    async def _stream(self, message: bytes) -> None:
        frame = await self._frame(message)
        await self._send({"type": "http.response.body", "body": frame, "more_body": True})

    async def _frame(self, message: bytes) -> bytes:
        return grpc_wire.message_frame(message, await self._begin())

    async def _begin(self) -> str:
        """Sends the reply's head, once, and returns the encoding that it names."""
        if self._encoding is None:
            wanted = _ENCODING_NAMES.get(self._context._compression, "")
            self._encoding = wanted if wanted in self._header(b"grpc-accept-encoding") else ""
            headers = [(b"content-type", b"application/grpc-web")]
            if self._encoding:
                headers.append((b"grpc-encoding", self._encoding.encode()))
            await self._send({"type": "http.response.start", "status": 200, "headers": headers})
        return self._encoding

    def _header(self, name: bytes) -> str:
        return str(self._headers.get(name, b""), "latin-1")

    def _log(self, error: Exception) -> None:
        failure = describe_failure(error)
        _logger.error("Request %s (gRPC %r) failed:\n%s", self._request_id, self.path, failure)


async def _only(requests: AsyncIterator[Any]) -> Any:
    found = []
    async for request in requests:
        found.append(request)
        if len(found) > 1:
            break
    if len(found) != 1:
        raise CallError(StatusCode.INTERNAL, "This method takes exactly one request.")
    return found[0]


@functools.lru_cache(maxsize=1024)
def _takes_context(function: Callable[..., Any]) -> bool:
    return "grpc_context" in inspect.signature(function).parameters
