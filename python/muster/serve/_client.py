"""Calls to the control API. They go straight to its address, whatever proxy is configured."""

import base64
import contextlib
import http.client
import ipaddress
import json
import os
import sys
from collections import Counter
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from muster.serve import schema
from muster.serve.exceptions import RayServeException

_DEFAULT_ADDRESS = "http://127.0.0.1:8265"
_RAY_APPLICATIONS = "/api/serve/applications/"
_APPLICATIONS = "/api/muster/v1/applications"
_HEALTH = "/api/muster/v1/health"
_KEY = "/api/muster/v1/tasks/key"
_STATUS = "/api/muster/v1/status"
_TIMEOUT_S = 60
_HEALTH_TIMEOUT_S = 10


class SilentError(RayServeException):
    """The control socket is open, but nothing answers on it."""


class Client:
    """Of the Muster at `address`, or else at that of the environment."""

    def __init__(self, address: str | None = None) -> None:
        self.address = address or os.environ.get("MUSTER_ADDRESS") or _DEFAULT_ADDRESS
        self.host, self.port = _parse_address(self.address)

    @property
    def is_local(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def is_running(self) -> bool:
        try:
            status, text = self._exchange("GET", _HEALTH, {}, timeout_s=_HEALTH_TIMEOUT_S)
        except ConnectionError:
            return False
        except TimeoutError:
            # The gateway keeps the socket open for the next operator.
            raise SilentError(
                f"no answer from {self.address} in {_HEALTH_TIMEOUT_S} s. If `muster run` has "
                "crashed, run it again to adopt what still serves, or end that with "
                "`muster shutdown --state-dir DIR`. For a Muster that this script started, call "
                "serve.shutdown()"
            ) from None
        except (OSError, http.client.HTTPException) as error:
            raise self._unreachable(error) from None
        if status == HTTPStatus.SERVICE_UNAVAILABLE:  # An operator in a Pod that does not lead.
            raise self._refused(status, text)
        if status != HTTPStatus.OK:
            raise RayServeException(
                f"the server at {self.address} is not Muster (its health route gave {status}); "
                "set MUSTER_ADDRESS to another address"
            )
        return True

    def submit(
        self,
        name: str,
        route_prefix: str | None,
        pickled: bytes,
        external_scaler_enabled: bool,
        logging_config: dict[str, Any] | None,
    ) -> None:
        application = {
            "name": name,
            "route_prefix": route_prefix,
            "external_scaler_enabled": external_scaler_enabled,
            "logging_config": json.dumps(logging_config),
            "pickle": base64.b64encode(pickled).decode(),
            "app_dir": os.getcwd(),
            "python": sys.executable,
        }
        self._call("POST", _APPLICATIONS, json.dumps(application).encode())

    def status(self) -> schema.ServeStatus:
        reply = json.loads(self._call("GET", _RAY_APPLICATIONS))
        return schema.ServeStatus(
            proxies={
                node: schema.ProxyStatus(proxy["status"])
                for node, proxy in reply["proxies"].items()
            },
            applications={name: _application(app) for name, app in reply["applications"].items()},
            target_capacity=reply.get("target_capacity"),
        )

    def service_status(self) -> dict[str, Any]:
        """Muster's own, as `muster status --json` prints it."""
        return dict(json.loads(self._call("GET", _STATUS)))

    def drivers_key(self, service_status: dict[str, Any]) -> str:
        """The key to handle calls and tasks. On Kubernetes it is in no file that we can read."""
        if not (file := service_status["tasks_key_file"]):
            return str(json.loads(self._call("GET", _KEY))["key"]).strip()
        try:
            return Path(file).read_text().strip()
        except OSError as error:
            raise RayServeException(
                f"handles and tasks work only for the user who runs Muster, on its machine: {error}"
            ) from None

    def delete(self, name: str) -> None:
        path = f"{_APPLICATIONS}/{quote(name, safe='')}"
        self._call("DELETE", path, also_fine=HTTPStatus.NOT_FOUND)

    def shut_down(self) -> bool:
        """Returns whether Muster itself ends. On Kubernetes it stays, and its reply says so."""
        return not self._call("DELETE", _RAY_APPLICATIONS)

    def _call(
        self, method: str, path: str, body: bytes | None = None, also_fine: int | None = None
    ) -> str:
        headers = {"Authorization": f"Bearer {_token()}", "Content-Type": "application/json"}
        try:
            status, text = self._exchange(method, path, headers, body)
        except (OSError, http.client.HTTPException) as error:
            raise self._unreachable(error) from None
        if status in (HTTPStatus.OK, also_fine):
            return text
        if status == HTTPStatus.BAD_REQUEST:
            raise ValueError(text.strip())
        raise self._refused(status, text)

    def _exchange(
        self,
        method: str,
        path: str,
        headers: dict[str, str],
        body: bytes | None = None,
        timeout_s: float = _TIMEOUT_S,
    ) -> tuple[int, str]:
        connection = http.client.HTTPConnection(self.host, self.port, timeout=timeout_s)
        with contextlib.closing(connection):
            connection.connect()
            # The server may refuse a large body without reading it. Its reply says why.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode(errors="replace")

    def _refused(self, status: int, text: str) -> RayServeException:
        return RayServeException(f"Muster at {self.address} answered {status}: {text.strip()}")

    def _unreachable(self, error: Exception) -> RayServeException:
        return RayServeException(f"cannot reach Muster at {self.address}: {error}")


def _parse_address(address: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        url = urlsplit(address if "://" in address else f"http://{address}")
        if url.scheme == "http" and url.hostname and url.port and url.path in ("", "/"):
            return url.hostname, url.port
    raise ValueError(
        f"an address, as in MUSTER_ADDRESS, must be http://HOST:PORT or HOST:PORT, not {address!r}"
    )


def _token() -> str:
    if token := os.environ.get("MUSTER_TOKEN", "").strip():
        return token
    path = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "muster", "token")
    try:
        return path.read_text().strip()
    except OSError as error:
        raise RayServeException(
            f"no token: MUSTER_TOKEN is not set, and {path} cannot be read: {error.strerror}"
        ) from None


def _application(app: dict[str, Any]) -> schema.ApplicationStatusOverview:
    return schema.ApplicationStatusOverview(
        status=schema.ApplicationStatus(app["status"]),
        message=app["message"],
        last_deployed_time_s=app["last_deployed_time_s"],
        deployments={name: _deployment(each) for name, each in app["deployments"].items()},
    )


def _deployment(deployment: dict[str, Any]) -> schema.DeploymentStatusOverview:
    states = (schema.ReplicaState(replica["state"]) for replica in deployment["replicas"])
    return schema.DeploymentStatusOverview(
        status=schema.DeploymentStatus(deployment["status"]),
        status_trigger=schema.DeploymentStatusTrigger(deployment["status_trigger"]),
        replica_states=dict(Counter(states)),
        message=deployment["message"],
    )
