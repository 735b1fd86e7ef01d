"""Ray Serve's exceptions, under Ray's names so that existing `except` clauses keep working."""

from typing import TYPE_CHECKING

from muster.serve._unsupported import refuse_names

__all__ = [
    "BackPressureError",
    "DeploymentUnavailableError",
    "RayServeException",
    "RequestCancelledError",
]


class RayServeException(Exception):
    """Muster could not do what was asked."""


class BackPressureError(RayServeException):
    """For `except` clauses. Only calls through a handle would raise it."""


class DeploymentUnavailableError(RayServeException):
    """For `except` clauses. Only calls through a handle would raise it."""


class RequestCancelledError(RayServeException):
    """For `except` clauses. Only calls through a handle would raise it."""


if not TYPE_CHECKING:
    __getattr__ = refuse_names(__name__, "gRPCStatusError")
