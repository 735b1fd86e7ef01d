"""What a custom autoscaling policy is told."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from muster.serve.config import AutoscalingConfig
    from muster.serve.context import DeploymentID, ReplicaID


@dataclass(frozen=True)
class TimeStampedValue:
    timestamp: float
    value: float


@dataclass
class AutoscalingContext:
    """One deployment, now. Times are seconds since 1970."""

    deployment_id: DeploymentID
    deployment_name: str
    app_name: str
    current_num_replicas: int
    """Those that serve."""
    target_num_replicas: int
    running_replicas: list[ReplicaID]
    total_num_requests: float
    """Queued and running, over the look-back period."""
    total_queued_requests: float
    aggregated_metrics: dict[str, dict[ReplicaID, float]]
    """From `record_autoscaling_stats`, by the config's `aggregation_function`."""
    raw_metrics: dict[str, dict[ReplicaID, list[TimeStampedValue]]]
    capacity_adjusted_min_replicas: int
    capacity_adjusted_max_replicas: int
    policy_state: dict[str, Any]
    """What the policy last returned beside its count."""
    last_scale_up_time: float | None
    last_scale_down_time: float | None
    current_time: float
    config: AutoscalingConfig

    @property
    def total_running_requests(self) -> float:
        return self.total_num_requests - self.total_queued_requests
