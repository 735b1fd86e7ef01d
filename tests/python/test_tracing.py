"""Trace context between a request's headers, OpenTelemetry and handle calls."""

import contextvars

from opentelemetry import baggage
from opentelemetry.sdk.trace import TracerProvider

from muster.serve import _request, _tracing
from muster.serve.context import get_trace_headers

TRACE_ID, PARENT_ID = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
PARENT = f"00-{TRACE_ID}-{PARENT_ID}-01"


def request_with(*headers):
    pairs = [(name.encode(), value.encode()) for name, value in headers]
    return _request.Request.of_scope({"headers": pairs})


def test_lists_on_several_lines_are_joined():
    request = request_with(("traceparent", PARENT), ("baggage", "a=1"), ("baggage", "b=2"))
    assert request.trace == {"traceparent": PARENT, "baggage": "a=1,b=2"}
    assert request.trace_id == TRACE_ID
    for invalid in ("nonsense", *(PARENT.replace(TRACE_ID, mark * 32) for mark in "0<")):
        assert request_with(("traceparent", invalid)).trace_id == ""


def test_a_span_is_the_callers_child_and_the_next_callees_parent():
    def serve_request():
        request = request_with(("traceparent", PARENT), ("baggage", "user=ada"))
        _request.current.set(request)
        _tracing.resume(request.trace)
        assert baggage.get_baggage("user") == "ada"
        with TracerProvider().get_tracer("test").start_as_current_span("work") as span:
            return span, get_trace_headers()

    span, headers = contextvars.Context().run(serve_request)
    assert span.parent.span_id == int(PARENT_ID, 16)
    own = f"00-{TRACE_ID}-{span.context.span_id:016x}-01"
    assert headers == {"traceparent": own, "baggage": "user=ada"}
    assert get_trace_headers() == {}
