"""The callee's side of a handle call."""

import asyncio
import functools
import hmac
import logging
import pickle
from typing import Any

from muster._host.asgi import TEXT, Receive, Send, reply
from muster._host.failures import describe_failure
from muster._host.invocation import drain, invoke
from muster._tasks.worker.failures import pack_failure
from muster.serve._calls import wire
from muster.serve._calls.door import own_key
from muster.serve._request import Request
from muster.serve.context import get_replica_context
from muster.serve.exceptions import RequestCancelledError

_logger = logging.getLogger("muster.serve")

_RESULTS = (b"content-type", wire.RESULTS)


async def answer_call(
    servable: Any, key: bytes, request: Request, receive: Receive, send: Send
) -> None:
    """Fills in `request`, which must be the current one."""
    if not hmac.compare_digest(key, _expected_key()):
        await reply(send, 403, b"The key is wrong.", TEXT)
        return
    body = await _read_body(receive)
    method, status = "?", 200
    try:
        method, stream, *context, args, kwargs = pickle.loads(body)
        request.request_id, request.route, request.multiplexed_model_id = context
        del body
        result = await invoke(servable, method, stream, args, kwargs)
        if stream:
            await _send_stream(request, method, result, send)
            return
        results = wire.frame(wire.VALUE, wire.dumps(result))
    except BaseException as error:
        results, status = _failure(request, method, error), 500  # So the gateway counts it.
    await reply(send, status, results, _RESULTS)


@functools.cache
def _expected_key() -> bytes:
    return own_key().encode()


async def _read_body(receive: Receive) -> bytes:
    parts = []
    while True:
        event = await receive()
        if event["type"] == "http.disconnect":
            await asyncio.Event().wait()  # The exchange is about to cancel this task.
        parts.append(event["body"])
        if not event["more_body"]:
            return b"".join(parts)


async def _send_stream(request: Request, method: str, generator: Any, send: Send) -> None:
    async def emit(value: object) -> None:
        body = wire.frame(wire.VALUE, wire.dumps(value))
        await send({"type": "http.response.body", "body": body, "more_body": True})

    await send({"type": "http.response.start", "status": 200, "headers": [_RESULTS]})
    last = b""
    try:
        await drain(generator, emit)
    except BaseException as error:
        last = _failure(request, method, error)
    await send({"type": "http.response.body", "body": last})


def _failure(request: Request, method: str, error: BaseException) -> bytes:
    name = f"{get_replica_context().deployment}.{method}"
    if isinstance(error, asyncio.CancelledError):
        request.cancel_calls()
        error = RequestCancelledError(request.request_id)
    else:
        failure = describe_failure(error)
        _logger.error("Request %s (%s) failed:\n%s", request.request_id, name, failure)
    return wire.frame(wire.FAILURE, pack_failure(name, error).data)
