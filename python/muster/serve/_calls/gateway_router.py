"""Sends calls through the gateway, which queues and balances them as it does HTTP requests."""

import asyncio
from typing import Any

from muster.serve._calls import wire
from muster.serve._calls.call import Call
from muster.serve._calls.connection import Parcel
from muster.serve._calls.door import Callee
from muster.serve._calls.options import Options
from muster.serve._calls.pool import Pool
from muster.serve._calls.router import Router, run_on_loop
from muster.serve._request import model_header
from muster.serve._tracing import as_header_lines

_pools: dict[tuple[asyncio.AbstractEventLoop, Callee], Pool] = {}


class GatewayRouter(Router):
    def __init__(self, app: str, deployment: str) -> None:
        self._callee = Callee(app, deployment)

    def send(self, call: Call, options: Options, args: Any, kwargs: dict[str, Any]) -> None:
        method, model_id, stream = options
        body = wire.dumps((method, stream, call.request_id, call.route, model_id, args, kwargs))
        headers = (
            b"serve_multiplexed_model_id: %b\r\n" % model_header(model_id) if model_id else b""
        )
        if call.trace:
            headers += as_header_lines(call.trace)
        run_on_loop(self._send, Parcel(call, headers, body))

    def _send(self, loop: asyncio.AbstractEventLoop, parcel: Parcel) -> None:
        key = loop, self._callee
        pool = _pools.get(key) or _pools.setdefault(key, Pool(loop, self._callee))
        pool.send(parcel)
