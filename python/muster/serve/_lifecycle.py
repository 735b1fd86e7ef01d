"""Running, watching and removing applications from a script.

Replicas import this module and call none of it, so the HTTP client and cloudpickle load on use.
"""

from __future__ import annotations

import contextlib
import dataclasses
import sys
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from muster import _blocking
from muster.serve import _process
from muster.serve._application import nodes_of, require_application
from muster.serve._options import as_mappings, check_options
from muster.serve._polling import polls
from muster.serve.config import HTTPOptions, ProxyLocation, gRPCOptions
from muster.serve.deployment import Application
from muster.serve.exceptions import RayServeException
from muster.serve.handle import DeploymentHandle
from muster.serve.schema import (
    ApplicationStatus,
    ApplicationStatusOverview,
    LoggingConfig,
    ServeStatus,
)

if TYPE_CHECKING:
    from muster.serve._client import Client

_REMOVAL_TIMEOUT_S = 60
_EXPLAIN_WAIT_AFTER_S = 5


@dataclasses.dataclass(frozen=True)
class RunTarget:
    """One application for `run_many`, with the arguments that `run` would take."""

    target: Application
    name: str = "default"
    route_prefix: str | None = "/"
    logging_config: LoggingConfig | dict[str, Any] | None = None
    external_scaler_enabled: bool = False


def start(
    proxy_location: ProxyLocation | str | None = None,
    http_options: HTTPOptions | dict[str, Any] | None = None,
    grpc_options: gRPCOptions | dict[str, Any] | None = None,
    logging_config: LoggingConfig | dict[str, Any] | None = None,
) -> None:
    """Starts a Muster that lasts as long as this process, unless one runs already.

    The arguments are the top-level keys of a config file.
    """
    options = as_mappings(
        {
            "proxy_location": proxy_location,
            "http_options": http_options,
            "grpc_options": grpc_options,
            "logging_config": logging_config,
        }
    )
    options = {name: value for name, value in options.items() if value}
    if _process.hosted:
        return

    from muster.serve import _local

    if not _local.ensure_running(_connect(), options) and options:
        warnings.warn(
            f"Muster is already running, so it ignores {', '.join(options)}", stacklevel=2
        )


def run(
    target: Application,
    blocking: bool = False,
    name: str = "default",
    route_prefix: str | None = "/",
    logging_config: LoggingConfig | dict[str, Any] | None = None,
    _local_testing_mode: bool = False,
    external_scaler_enabled: bool = False,
) -> DeploymentHandle[Any]:
    """Deploys an application in place of any of that name, and waits until it is running.

    Starts Muster if none runs. Raises RuntimeError, with the cause, if the application fails to
    deploy. With `blocking`, it returns only at Ctrl-C.
    """
    only = RunTarget(target, name, route_prefix, logging_config, external_scaler_enabled)
    return run_many([only], blocking, _local_testing_mode=_local_testing_mode)[0]


def run_many(
    targets: Sequence[RunTarget],
    blocking: bool = False,
    wait_for_ingress_deployment_creation: bool = True,
    wait_for_applications_running: bool = True,
    _local_testing_mode: bool = False,
) -> list[DeploymentHandle[Any]]:
    """`run` for several applications, which start side by side."""
    if _process.hosted:
        raise RayServeException(
            "serve.run was called by code that Muster is importing or serving; "
            'put the call under `if __name__ == "__main__":`'
        )
    _check_targets(targets)
    if _local_testing_mode:
        from muster.serve._local_testing import run_locally

        return [run_locally(each.target, each.name) for each in targets]

    client = _submit(targets)
    if wait_for_applications_running or wait_for_ingress_deployment_creation:
        for each in targets:
            _wait_for(client, each.name, until_running=wait_for_applications_running)
    if blocking:
        with contextlib.suppress(KeyboardInterrupt):
            _blocking.sleep_for_ever()
    return [
        DeploymentHandle(nodes_of(each.target)[0].name, each.name, _is_ingress=True)
        for each in targets
    ]


def status() -> ServeStatus:
    """The state of every application. Empty if Muster is not running."""
    client = _connect()
    return client.status() if client.is_running() else ServeStatus()


def delete(name: str, _blocking: bool = True) -> None:
    """Deletes an application, if it exists, and waits up to a minute for it to be gone."""
    client = _connect()
    if not client.is_running():
        return
    client.delete(name)
    if _blocking and all(name in client.status().applications for _ in polls(_REMOVAL_TIMEOUT_S)):
        raise TimeoutError(f"application {name!r} is still there after {_REMOVAL_TIMEOUT_S} s")


def shutdown() -> None:
    """Deletes every application and stops Muster, whoever started it."""
    from muster.serve import _local
    from muster.serve._client import SilentError

    _local.stop()
    client = _connect()
    if not client.is_running():
        return
    if not client.shut_down():  # On Kubernetes, the operator stays.
        return
    for _ in polls(_REMOVAL_TIMEOUT_S):
        with contextlib.suppress(SilentError):  # It does not answer during its last steps.
            if not client.is_running():
                return
    raise TimeoutError(f"Muster is still running after {_REMOVAL_TIMEOUT_S} s")


async def shutdown_async() -> None:
    """`shutdown`, without blocking the event loop."""
    import asyncio

    await asyncio.to_thread(shutdown)


def _connect() -> Client:
    from muster.serve._client import Client

    return Client()


def _check_targets(targets: Sequence[RunTarget]) -> None:
    if not targets:
        raise RayServeException("serve.run_many needs at least one RunTarget")
    names = [each.name for each in targets]
    for each in targets:
        require_application(each.target, "the target of serve.run")
        if each.logging_config is not None:
            check_options(as_mappings({"logging_config": each.logging_config}))
        if names.count(each.name) > 1:
            raise ValueError(f"serve.run_many has two targets named {each.name!r}")


def _submit(targets: Sequence[RunTarget]) -> Client:
    from muster.serve import _local, _pickling

    pickles = [_pickling.dumps(each.target) for each in targets]
    client = _connect()
    _local.ensure_running(client, {})
    for each, pickled in zip(targets, pickles, strict=True):
        options = as_mappings({"logging_config": each.logging_config})
        client.submit(
            each.name,
            each.route_prefix,
            pickled,
            each.external_scaler_enabled,
            options["logging_config"],
        )
    return client


def _wait_for(client: Client, name: str, until_running: bool) -> None:
    """Waits until the application runs, or else only until its deployments exist."""
    explained = ""
    for waited_s in polls():
        app = client.status().applications.get(name)
        if app is None or app.status == ApplicationStatus.DELETING:
            raise RuntimeError(f"application {name!r} was deleted while it was being deployed")
        if app.status == ApplicationStatus.RUNNING or (app.deployments and not until_running):
            return
        explanation = _explanation(app)
        if app.status == ApplicationStatus.DEPLOY_FAILED:
            raise RuntimeError(f"application {name!r} failed to deploy: {explanation}")
        if waited_s > _EXPLAIN_WAIT_AFTER_S and explanation not in ("", explained):
            print(f"Waiting for application {name!r}: {explanation}", file=sys.stderr)
            explained = explanation


def _explanation(app: ApplicationStatusOverview) -> str:
    details = (each.message for each in app.deployments.values() if each.message not in app.message)
    return "\n".join([app.message, *details]).strip()
