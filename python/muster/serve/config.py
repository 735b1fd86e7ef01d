"""Options for `serve.start`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from muster.serve._unsupported import refuse_names

__all__ = ["HTTPOptions"]


@dataclass(frozen=True, kw_only=True)
class HTTPOptions:
    """Where the gateway listens."""

    host: str = "127.0.0.1"
    port: int = 8000


if not TYPE_CHECKING:
    __getattr__ = refuse_names(
        __name__,
        "AutoscalingConfig",
        "AutoscalingPolicy",
        "GangSchedulingConfig",
        "ProxyLocation",
        "RequestRouterConfig",
        "gRPCOptions",
    )
