"""Handles to deployments that already run."""

from typing import Any

from muster.serve import _process
from muster.serve.exceptions import RayServeException
from muster.serve.handle import DeploymentHandle


def get_app_handle(name: str) -> DeploymentHandle[Any]:
    """A handle to the application's ingress. Raises RayServeException if there is none."""
    ingress = _name_of(name, "")
    if ingress is None:
        raise RayServeException(f"Application {name!r} does not exist.")
    return DeploymentHandle(ingress, name, _is_ingress=True)


def get_deployment_handle(
    deployment_name: str, app_name: str | None = None, _check_exists: bool = True
) -> DeploymentHandle[Any]:
    """Raises KeyError for an unknown deployment. A replica may leave out its own `app_name`."""
    if app_name is None:
        if _process.replica is None:
            raise RayServeException("outside a replica, get_deployment_handle needs an app_name")
        app_name = _process.replica.app_name
    if _check_exists and _name_of(app_name, deployment_name) != deployment_name:
        raise KeyError(f"application {app_name!r} has no deployment {deployment_name!r}")
    return DeploymentHandle(deployment_name, app_name)


def _name_of(app: str, deployment: str) -> str | None:
    from muster.serve._calls.door import Callee
    from muster.serve._calls.lookup import name_of

    return name_of(Callee(app, deployment))
