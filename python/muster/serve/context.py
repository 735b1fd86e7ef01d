"""What a replica knows about itself."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from muster._refusal import refuse_missing
from muster.serve import _process, _request, _tracing
from muster.serve.exceptions import RayServeException
from muster.serve.schema import ReplicaRank

__all__ = [
    "DeploymentID",
    "GangContext",
    "ReplicaContext",
    "ReplicaID",
    "ReplicaRank",
    "get_replica_context",
    "get_trace_headers",
]


@dataclass(frozen=True)
class DeploymentID:
    name: str
    app_name: str


@dataclass(frozen=True)
class ReplicaID:
    unique_id: str
    deployment_id: DeploymentID


@dataclass(frozen=True)
class GangContext:
    """A replica's place in its gang. It never changes."""

    gang_id: str
    rank: int
    """Within the gang, from 0."""
    world_size: int
    """The gang's size."""
    member_replica_ids: list[str]
    """By rank."""
    pg_name: str = ""
    """The name of the gang's reservation."""


@dataclass(frozen=True)
class ReplicaContext:
    """A snapshot: ask again for the present `rank` and `world_size`."""

    replica_id: ReplicaID
    rank: ReplicaRank
    world_size: int
    """The number of replicas that the deployment is meant to have."""
    servable_object: Any = None
    """The deployment's instance or function. None until its constructor has returned."""
    gang_context: GangContext | None = None
    """None without a `gang_scheduling_config`."""

    @property
    def app_name(self) -> str:
        return self.replica_id.deployment_id.app_name

    @property
    def deployment(self) -> str:
        return self.replica_id.deployment_id.name

    @property
    def replica_tag(self) -> str:
        return self.replica_id.unique_id


def get_replica_context() -> ReplicaContext:
    """Describes the replica that this code runs in. Raises RayServeException outside of one."""
    if _process.replica is None:
        raise RayServeException("serve.get_replica_context() works only inside a replica")
    return _process.replica


def get_trace_headers() -> dict[str, str]:
    """The `traceparent`, `tracestate` and `baggage` that a request made from here should carry.

    They are those of the request or handle call that this code runs for, unless OpenTelemetry has
    a span of its own open. Handle calls carry them unasked.
    """
    request = _request.current.get()
    return dict(_tracing.outgoing(request.trace if request else _tracing.NO_TRACE))


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
