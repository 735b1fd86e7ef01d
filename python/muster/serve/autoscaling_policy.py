"""The default policy, for custom ones to build on."""

from typing import TYPE_CHECKING, Any

from muster._refusal import refuse_missing
from muster.serve.config import AutoscalingContext

__all__ = ["default_autoscaling_policy", "replica_queue_length_autoscaling_policy"]


def default_autoscaling_policy(ctx: AutoscalingContext) -> tuple[float, dict[str, Any]]:
    """As many replicas as give each its `target_ongoing_requests`."""
    return ctx.total_num_requests / ctx.config.target_ongoing_requests, {}


replica_queue_length_autoscaling_policy = default_autoscaling_policy


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
