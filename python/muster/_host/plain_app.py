"""The ASGI app of a deployment that is a function or has `__call__`."""

import functools
import inspect
import json
import sys
from collections.abc import Callable
from typing import Any

from muster._host import app_folder
from muster._host.asgi import TEXT, App, Header, Receive, Scope, Send, reply
from muster._host.threads import SYNC_IN_THREADS, on_thread

_BYTES: Header = (b"content-type", b"text/plain")
_JSON: Header = (b"content-type", b"application/json")


def plain_app(servable: Any) -> App:
    handler: Callable[..., Any] = servable if callable(servable) else _missing_handler(servable)
    make_request = _request_class() if inspect.signature(handler).parameters else None
    if SYNC_IN_THREADS:
        handler = on_thread(handler)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            raise TypeError("only a deployment with @serve.ingress can take a WebSocket")
        result = handler(make_request(scope, receive, send)) if make_request else handler()
        if inspect.isawaitable(result):
            result = await result

        if isinstance(result, str):
            await reply(send, 200, result.encode(), TEXT)
        elif result is None or isinstance(result, bytes):
            await reply(send, 200, result or b"", _BYTES)
        elif _is_response(result):
            await result(scope, receive, send)
        else:
            await reply(send, 200, encode_json(result), _JSON)

    return app


def _missing_handler(servable: object) -> Callable[[], None]:
    def fail() -> None:
        name = type(servable).__name__
        raise TypeError(f"{name} takes no requests: it needs __call__ or @serve.ingress")

    return fail


def _request_class() -> Callable[[Scope, Receive, Send], object]:
    with app_folder.Hidden():
        from starlette.requests import Request
    return Request


@functools.cache
def _fastapi_encoder() -> Callable[..., Any]:
    with app_folder.Hidden():
        from fastapi.encoders import jsonable_encoder
    return jsonable_encoder


# A value's library is loaded already, so these look in sys.modules and import nothing.


def _is_response(value: object) -> bool:
    responses = sys.modules.get("starlette.responses")
    return responses is not None and isinstance(value, responses.Response)


def _converters() -> dict[Any, Callable[[Any], Any]]:
    converters: dict[Any, Callable[[Any], Any]] = {Exception: str}
    if numpy := sys.modules.get("numpy"):
        converters[numpy.ndarray] = converters[numpy.generic] = lambda array: array.tolist()
    if pandas := sys.modules.get("pandas"):
        converters[pandas.DataFrame] = lambda frame: frame.to_dict(orient="records")
    return converters


def _convert(value: object) -> Any:
    for kind, convert in _converters().items():
        if isinstance(value, kind):
            return convert(value)
    raise TypeError(f"{type(value).__name__} is not JSON-serializable")


_ENCODER = json.JSONEncoder(separators=(",", ":"), default=_convert)


def encode_json(value: object) -> bytes:
    """What FastAPI's encoder gives. It is slow to load and to run, so plain data avoids it."""
    if inspect.isgenerator(value) or inspect.isasyncgen(value):
        raise TypeError("a handler cannot return a generator; wrap it in a StreamingResponse")
    try:
        return _ENCODER.encode(value).encode()
    except TypeError:
        pass
    plain = _fastapi_encoder()(value, custom_encoder=_converters(), sqlalchemy_safe=False)
    return _ENCODER.encode(plain).encode()
