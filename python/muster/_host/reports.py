"""What a replica tells those who dial it directly: its metrics, and its autoscaling statistics.

A gateway marks all that it forwards, so no client reaches these, and an application's routes of
the same names still work.
"""

import json
import sys
from collections.abc import Mapping

from muster._host.asgi import TEXT, Scope, Send, reply
from muster._host.failures import describe_failure
from muster._host.replica import call
from muster.serve.context import get_replica_context

METRICS_PATH = "/-/muster/metrics"
STATS_PATH = "/-/muster/autoscaling-stats"

_PROMETHEUS = (b"content-type", b"text/plain; version=0.0.4; charset=utf-8")


def asks_for_report(scope: Scope) -> bool:
    return scope["path"] in (METRICS_PATH, STATS_PATH) and all(
        name != b"x-forwarded-for" for name, _ in scope["headers"]
    )


async def send_report(scope: Scope, send: Send) -> None:
    if scope["path"] == METRICS_PATH:
        # The first value that is recorded imports it, so most replicas never pay for that.
        store = sys.modules.get("muster.serve._metric_store")
        await reply(send, 200, getattr(store, "as_prometheus_text", bytes)(), _PROMETHEUS)
        return

    hook = getattr(get_replica_context().servable_object, "record_autoscaling_stats", None)
    if hook is None:
        await reply(send, 404, b"")
        return
    try:
        body = _encode_stats(await call(hook))
    except Exception as error:
        await reply(send, 500, describe_failure(error).encode(errors="replace"), TEXT)
    else:
        await reply(send, 200, body, (b"content-type", b"application/json"))


def _encode_stats(stats: object) -> bytes:
    if not isinstance(stats, Mapping):
        raise TypeError(f"record_autoscaling_stats must return a dict of numbers, not {stats!r}")
    return json.dumps({name: float(value) for name, value in stats.items()}).encode()
