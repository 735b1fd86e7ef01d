"""W3C trace context, which passes from a request to the handle calls that are made for it.

OpenTelemetry takes part only in a process that has imported it.
"""

import re
import sys
from collections.abc import Mapping

Trace = Mapping[str, str]  # Those of the three headers that are present.

NO_TRACE: Trace = {}

_HEADERS = ("traceparent", "tracestate", "baggage")
_PARENT = re.compile(r"..-(?!0{32})([0-9a-f]{32})-")


def of_headers(headers: list[tuple[bytes, bytes]]) -> Trace:
    trace: dict[str, str] = {}
    for raw_name, raw_value in headers:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        if name in _HEADERS:
            # The other two are lists, which may come on several lines.
            joins = name in trace and name != "traceparent"
            trace[name] = f"{trace[name]},{value}" if joins else trace.get(name, value)
    return trace


def as_header_lines(trace: Trace) -> bytes:
    return "".join(f"{name}: {value}\r\n" for name, value in trace.items()).encode("latin-1")


def id_of(trace: Trace) -> str:
    """Empty if there is none, or no valid one."""
    parent = _PARENT.match(trace.get("traceparent", ""))
    return parent[1] if parent else ""


def outgoing(incoming: Trace) -> Trace:
    """What a call made now carries: OpenTelemetry's present span, or else what came in."""
    if "opentelemetry.trace" not in sys.modules:
        return incoming
    from opentelemetry.baggage.propagation import W3CBaggagePropagator
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    trace = dict(incoming)
    TraceContextTextMapPropagator().inject(trace)
    W3CBaggagePropagator().inject(trace)
    return trace


def resume(trace: Trace) -> None:
    """Makes the spans that this task starts children of the caller's."""
    if "opentelemetry.trace" not in sys.modules:
        return
    from opentelemetry import context
    from opentelemetry.baggage.propagation import W3CBaggagePropagator
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    parent = TraceContextTextMapPropagator().extract(trace, context.Context())
    context.attach(W3CBaggagePropagator().extract(trace, parent))


def has_asgi_instrumentation() -> bool:
    """That reads an HTTP request's headers itself, and would take a resumed span for a server's."""
    return "opentelemetry.instrumentation.asgi" in sys.modules
