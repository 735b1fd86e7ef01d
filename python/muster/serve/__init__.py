"""Ray Serve's Python API, on Muster."""

from typing import TYPE_CHECKING

from muster._refusal import refuse_missing
from muster.serve import metrics
from muster.serve._batch import batch
from muster.serve._ingress import ingress
from muster.serve._lifecycle import (
    RunTarget,
    delete,
    run,
    run_many,
    shutdown,
    shutdown_async,
    start,
    status,
)
from muster.serve._lookup import get_app_handle, get_deployment_handle
from muster.serve._multiplex import get_multiplexed_model_id, multiplexed
from muster.serve.config import HTTPOptions
from muster.serve.context import get_replica_context
from muster.serve.deployment import Application, Deployment, deployment

__all__ = [
    "Application",
    "Deployment",
    "HTTPOptions",
    "RunTarget",
    "batch",
    "delete",
    "deployment",
    "get_app_handle",
    "get_deployment_handle",
    "get_multiplexed_model_id",
    "get_replica_context",
    "ingress",
    "metrics",
    "multiplexed",
    "run",
    "run_many",
    "shutdown",
    "shutdown_async",
    "start",
    "status",
]


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
