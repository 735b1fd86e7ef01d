"""Options for `serve.start` and for deployments."""

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any

from muster.serve._options import OptionGroup
from muster.serve._unsupported import refuse_names

__all__ = [
    "AggregationFunction",
    "AutoscalingConfig",
    "GangPlacementStrategy",
    "GangRuntimeFailurePolicy",
    "GangSchedulingConfig",
    "HTTPOptions",
]


@dataclass(frozen=True, kw_only=True)
class HTTPOptions:
    """Where the gateway listens."""

    host: str = "127.0.0.1"
    port: int = 8000


class AggregationFunction(str, Enum):
    MEAN = "mean"
    MAX = "max"
    MIN = "min"


class AutoscalingConfig(OptionGroup):
    """A deployment's `autoscaling_config`. Takes keyword arguments."""

    _key = "autoscaling_config"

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
    policy: dict[str, Any] | None = None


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

    _key = "gang_scheduling_config"

    gang_size: int
    gang_placement_strategy: GangPlacementStrategy | str = GangPlacementStrategy.PACK
    runtime_failure_policy: GangRuntimeFailurePolicy | str = GangRuntimeFailurePolicy.RESTART_GANG
    route_to: str = "all"


if not TYPE_CHECKING:
    __getattr__ = refuse_names(
        __name__,
        "AutoscalingContext",
        "AutoscalingPolicy",
        "ProxyLocation",
        "RequestRouterConfig",
        "gRPCOptions",
    )
