"""Gives each request its context, and tells handle calls from the rest."""

import asyncio
import functools
import itertools
import zlib
from collections.abc import Awaitable, Callable
from typing import Any

from muster._host import app_folder
from muster._host.asgi import App, Event, Receive, Scope, Send
from muster.serve import _model_cache, _request, _tracing

_CALL_PATH = "/-/call"
_MOST_LISTED_MODELS = 512


def with_context(app: App, servable: Any) -> App:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        request = _request.Request.of_scope(scope)
        _request.current.set(request)
        if request.multiplexed_model_id:
            send = functools.partial(_send_with_models, send)
        # The gateway lets no client set this header, so only the port for calls can.
        key = dict(scope["headers"]).get(b"x-muster-key") if scope["path"] == _CALL_PATH else None
        if request.trace and (key is not None or not _tracing.has_asgi_instrumentation()):
            _tracing.resume(request.trace)
        try:
            if key is None:
                await app(scope, receive, send)
            else:
                await _answerer()(servable, key, request, receive, send)
        except asyncio.CancelledError:
            request.cancel_calls()
            raise

    return serve


@functools.cache
def _answerer() -> Callable[..., Awaitable[None]]:
    with app_folder.Hidden():  # Most replicas never get a call, and need not load all this.
        from muster._host.calls import answer_call
    return answer_call


async def _send_with_models(send: Send, event: Event) -> None:
    """Tells the gateway which models are here, so that it sends their requests here too."""
    if event["type"] == "http.response.start" and (held := _model_cache.held_models()) is not None:
        listed = b",".join(map(_fingerprint, itertools.islice(reversed(held), _MOST_LISTED_MODELS)))
        event = {**event, "headers": [*event.get("headers", ()), (b"x-muster-models", listed)]}
    await send(event)


@functools.lru_cache(maxsize=_MOST_LISTED_MODELS)
def _fingerprint(model_id: str) -> bytes:
    return b"%x" % zlib.crc32(_request.model_header(model_id))
