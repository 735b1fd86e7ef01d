"""Running, watching and removing applications from a script.

Replicas import this module and call none of it, so the HTTP client and cloudpickle load on use.
"""

from __future__ import annotations

import contextlib
import dataclasses
import sys
import time
import warnings
from typing import TYPE_CHECKING, Any

from muster.serve import _process
from muster.serve._application import require_application
from muster.serve._polling import polls
from muster.serve._unsupported import unsupported
from muster.serve.config import HTTPOptions
from muster.serve.deployment import Application
from muster.serve.exceptions import RayServeException
from muster.serve.handle import DeploymentHandle
from muster.serve.schema import ApplicationStatus, ApplicationStatusOverview, ServeStatus

if TYPE_CHECKING:
    from muster.serve._client import Client

_REMOVAL_TIMEOUT_S = 60
_EXPLAIN_WAIT_AFTER_S = 5


def start(
    proxy_location: object = None,
    http_options: HTTPOptions | dict[str, Any] | None = None,
    grpc_options: object = None,
    logging_config: object = None,
) -> None:
    """Starts a Muster that lasts as long as this process, unless one runs already."""
    _refuse(
        "serve.start",
        proxy_location=proxy_location,
        grpc_options=grpc_options,
        logging_config=logging_config,
    )
    if isinstance(http_options, dict):
        known = {field.name for field in dataclasses.fields(HTTPOptions)}
        if others := sorted(http_options.keys() - known):
            raise unsupported(f"{', '.join(others)} in the http_options of serve.start")
        http_options = HTTPOptions(**http_options)
    if _process.hosted:
        return

    from muster.serve import _local

    if not _local.ensure_running(_connect(), http_options or HTTPOptions()) and http_options:
        warnings.warn("Muster is already running, so http_options has no effect", stacklevel=2)


def run(
    target: Application,
    blocking: bool = False,
    name: str = "default",
    route_prefix: str | None = "/",
    logging_config: object = None,
    _local_testing_mode: bool = False,
    external_scaler_enabled: bool = False,
) -> DeploymentHandle:
    """Deploys an application in place of any of that name, and waits until it is running.

    Starts Muster if none runs. Raises RuntimeError, with the cause, if the application fails to
    deploy. With `blocking`, it returns only at Ctrl-C.
    """
    if _process.hosted:
        raise RayServeException(
            "serve.run was called by code that Muster is importing or serving; "
            'put the call under `if __name__ == "__main__":`'
        )
    _refuse("serve.run", logging_config=logging_config, _local_testing_mode=_local_testing_mode)
    application = require_application(target, "the target of serve.run")

    from muster.serve import _local, _pickling

    pickled = _pickling.dumps(application)
    client = _connect()
    _local.ensure_running(client, HTTPOptions())
    client.submit(name, route_prefix, pickled, external_scaler_enabled)
    _wait_until_running(client, name)
    with contextlib.suppress(KeyboardInterrupt):
        while blocking:
            time.sleep(3600)
    return DeploymentHandle(application._deployment.name, name)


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
    client.shut_down()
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


def _refuse(function: str, **arguments: object) -> None:
    if given := [name for name, value in arguments.items() if value]:
        raise unsupported(f"{', '.join(given)} in {function}")


def _wait_until_running(client: Client, name: str) -> None:
    explained = ""
    for waited_s in polls():
        app = client.status().applications.get(name)
        if app is None or app.status == ApplicationStatus.DELETING:
            raise RuntimeError(f"application {name!r} was deleted while it was being deployed")
        if app.status == ApplicationStatus.RUNNING:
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
