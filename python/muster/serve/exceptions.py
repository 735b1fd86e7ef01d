"""Ray Serve's exceptions, under Ray's names so that existing `except` clauses keep working."""

from typing import TYPE_CHECKING

from muster.serve._unsupported import refuse_names

__all__ = ["RayServeException"]


class RayServeException(Exception):
    """Muster could not do what was asked."""


if not TYPE_CHECKING:
    __getattr__ = refuse_names(
        __name__,
        "BackPressureError",
        "DeploymentUnavailableError",
        "RequestCancelledError",
        "gRPCStatusError",
    )
