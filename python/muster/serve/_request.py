"""The request that the running code works for."""

from __future__ import annotations

import zlib
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from muster.serve import _tracing

if TYPE_CHECKING:
    from collections.abc import Mapping

    from muster.serve._calls.call import Call


class Request:
    """An HTTP request or a handle call. A call has the id and route of the request behind it."""

    __slots__ = ("calls", "multiplexed_model_id", "request_id", "route", "trace")

    def __init__(
        self,
        request_id: str = "",
        route: str = "",
        multiplexed_model_id: str = "",
        trace: _tracing.Trace = _tracing.NO_TRACE,
    ):
        self.request_id = request_id
        self.route = route
        self.multiplexed_model_id = multiplexed_model_id
        self.trace = trace
        self.calls: set[Call] = set()  # Those made for it that have not ended.

    @staticmethod
    def of_scope(scope: Mapping[str, Any]) -> Request:
        headers = dict(scope["headers"])
        model = headers.get(b"serve_multiplexed_model_id") or headers.get(
            b"serve-multiplexed-model-id", b""
        )
        is_traced = b"traceparent" in headers or b"baggage" in headers
        return Request(
            headers.get(b"x-request-id", b"").decode("latin-1"),
            scope.get("root_path") or "/",
            model.decode(errors="replace"),
            _tracing.of_headers(scope["headers"]) if is_traced else _tracing.NO_TRACE,
        )

    @property
    def trace_id(self) -> str:
        return _tracing.id_of(self.trace)

    def cancel_calls(self) -> None:
        for call in list(self.calls):
            call.cancel()


# None outside a request, as in a constructor or a script.
current: ContextVar[Request | None] = ContextVar("request", default=None)


def model_header(model_id: str) -> bytes:
    """What the gateway routes by: the id itself, if a header can hold it."""
    text = model_id.encode(errors="replace")
    fits = model_id.isprintable() and model_id == model_id.strip() and len(text) <= 4096
    return text if fits else b"%x" % zlib.crc32(text)
