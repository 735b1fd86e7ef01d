"""Tells gRPC calls from other requests."""

import functools
from collections.abc import Awaitable, Sequence
from typing import Any

from muster._host import app_folder
from muster._host.asgi import App, Receive, Scope, Send

_GRPC_PATH = "/-/grpc"


def with_grpc(app: App, servable: Any, servicers: Sequence[str]) -> App:
    @functools.cache
    def grpc_app() -> App:
        with app_folder.Hidden():  # Most replicas never get a call, and need not have grpcio.
            from muster._host.grpc_app import GrpcApp
        return GrpcApp(servable, servicers)

    def serve(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        # The gateway lets no client set this header, so only the gRPC port can.
        is_call = scope["path"] == _GRPC_PATH and b"x-muster-grpc" in dict(scope["headers"])
        return (grpc_app() if is_call else app)(scope, receive, send)

    return serve
