"""What a client gets when a handler lets the overload or absence of a callee escape."""

import functools

from muster._host.asgi import TEXT, App, Receive, Scope, Send, reply
from muster.serve.exceptions import BackPressureError, DeploymentUnavailableError

UNAVAILABILITY = (BackPressureError, DeploymentUnavailableError)


async def send_unavailability(
    error: BackPressureError | DeploymentUnavailableError, send: Send
) -> None:
    status, headers = 503, [TEXT]
    if isinstance(error, BackPressureError):
        status = error.status_code
        if error.retry_after_s is not None:
            headers.append((b"retry-after", b"%d" % error.retry_after_s))
    await reply(send, status, error.message.encode(), *headers)


def answer_unavailability(app: App) -> None:
    """Starlette would answer 500 before the error reached us. A user's own handler stays."""
    handlers = getattr(app, "exception_handlers", None)
    if isinstance(handlers, dict):
        for kind in UNAVAILABILITY:
            if not any(base in handlers for base in kind.__mro__[:2]):
                handlers[kind] = _handle
    for route in getattr(app, "routes", ()):
        if hasattr(getattr(route, "app", None), "exception_handlers"):  # A mounted application.
            answer_unavailability(route.app)


async def _handle(request: object, error: BackPressureError | DeploymentUnavailableError) -> App:
    return functools.partial(_respond, error)


async def _respond(
    error: BackPressureError | DeploymentUnavailableError,
    scope: Scope,
    receive: Receive,
    send: Send,
) -> None:
    if scope["type"] != "http":
        raise error
    await send_unavailability(error, send)
