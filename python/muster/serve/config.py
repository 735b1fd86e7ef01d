"""Options for `serve.start` and for deployments."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any

from muster._refusal import refuse_missing
from muster.serve._autoscaling_context import AutoscalingContext
from muster.serve._options import OptionGroup

__all__ = [
    "AggregationFunction",
    "AutoscalingConfig",
    "AutoscalingContext",
    "AutoscalingPolicy",
    "GangPlacementStrategy",
    "GangRuntimeFailurePolicy",
    "GangSchedulingConfig",
    "HTTPOptions",
    "ProxyLocation",
    "gRPCOptions",
]


class ProxyLocation(str, Enum):
    Disabled = "Disabled"
    HeadOnly = "HeadOnly"
    EveryNode = "EveryNode"


class HTTPOptions(OptionGroup):
    """The `http_options` of `serve.start`. Takes keyword arguments."""

    host: str = "127.0.0.1"
    port: int = 8000
    root_path: str = ""
    request_timeout_s: float | None = None
    keep_alive_timeout_s: float = 90
    ssl_keyfile: str | None = None
    ssl_certfile: str | None = None
    ssl_keyfile_password: str | None = None
    ssl_ca_certs: str | None = None


class gRPCOptions(OptionGroup):
    """The `grpc_options` of `serve.start`. Takes keyword arguments."""

    port: int = 9000
    grpc_servicer_functions: Sequence[str] = ()
    request_timeout_s: float | None = None


class AggregationFunction(str, Enum):
    MEAN = "mean"
    MAX = "max"
    MIN = "min"


class AutoscalingPolicy(OptionGroup):
    """The `policy` of an `autoscaling_config`. Takes keyword arguments."""

    _keys = ("autoscaling_config", "policy")

    policy_function: str | Callable[..., Any] = (
        "ray.serve.autoscaling_policy:default_autoscaling_policy"
    )
    policy_kwargs: dict[str, Any] | None = None


class AutoscalingConfig(OptionGroup):
    """A deployment's `autoscaling_config`. Takes keyword arguments."""

    _keys = ("autoscaling_config",)

    min_replicas: int = 1
    max_replicas: int = 1
    initial_replicas: int | None = None
    target_ongoing_requests: float = 2
    upscale_delay_s: float = 30
    downscale_delay_s: float = 600
    downscale_to_zero_delay_s: float | None = None
    upscaling_factor: float | None = None
    downscaling_factor: float | None = None
    metrics_interval_s: float = 10
    look_back_period_s: float = 30
    aggregation_function: AggregationFunction | str = AggregationFunction.MEAN
    policy: AutoscalingPolicy | dict[str, Any] | None = None

    def get_target_ongoing_requests(self) -> float:
        return self.target_ongoing_requests

    def get_upscaling_factor(self) -> float:
        return self.upscaling_factor or 1

    def get_downscaling_factor(self) -> float:
        return self.downscaling_factor or 1


class GangPlacementStrategy(str, Enum):
    PACK = "PACK"
    SPREAD = "SPREAD"
    STRICT_PACK = "STRICT_PACK"
    STRICT_SPREAD = "STRICT_SPREAD"


class GangRuntimeFailurePolicy(str, Enum):
    RESTART_GANG = "RESTART_GANG"
    RESTART_REPLICA = "RESTART_REPLICA"  # Refused, as it is by Ray.


class GangSchedulingConfig(OptionGroup):
    """A deployment's `gang_scheduling_config`. Takes keyword arguments."""

    _keys = ("gang_scheduling_config",)

    gang_size: int
    gang_placement_strategy: GangPlacementStrategy | str = GangPlacementStrategy.PACK
    runtime_failure_policy: GangRuntimeFailurePolicy | str = GangRuntimeFailurePolicy.RESTART_GANG
    route_to: str = "all"


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
