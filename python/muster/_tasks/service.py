"""A script's dealings with the control API, and the private Muster that it may start."""

import atexit
import contextlib
import json
import socket
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from muster._tasks.door import Door
from muster.exceptions import RaySystemError
from muster.serve._client import Client
from muster.serve._local import LocalMuster
from muster.serve._options import as_mappings
from muster.serve.config import HTTPOptions
from muster.serve.exceptions import RayServeException

_NODES = "/api/muster/v1/nodes"

# On Kubernetes, an operator that is gone for less than this may only be moving.
_OPERATOR_AWAY_S = 120


@contextlib.contextmanager
def _as_connection_errors() -> Iterator[None]:
    try:
        yield
    except RayServeException as error:
        raise ConnectionError(str(error)) from None


class Service(Client):
    def __init__(self, address: str | None = None) -> None:
        super().__init__(address)
        self._private: LocalMuster | None = None
        self._away_since: float | None = None

    @classmethod
    def at_free_port(cls) -> "Service":
        return cls(f"http://127.0.0.1:{_free_port()}")

    def answers(self) -> bool:
        with _as_connection_errors():
            return self.is_running()

    def start(self, http_options: HTTPOptions | dict[str, Any] | None) -> None:
        """Runs one that ends with this process."""
        http = HTTPOptions(**http_options) if isinstance(http_options, dict) else http_options
        with _as_connection_errors():
            try:
                self._start(http or HTTPOptions())
            except RayServeException:
                if http is not None:
                    raise
                self._start(HTTPOptions(port=_free_port()))  # Tasks can do without port 8000.

    def stop(self) -> None:
        """Ends it, if this object started it."""
        private, self._private = self._private, None
        if private is not None:
            atexit.unregister(self.stop)
            private.stop()

    @_as_connection_errors()
    def door(self) -> Door:
        status = self.service_status()
        if not status["tasks_socket"]:
            raise RaySystemError(f"the Muster at {self.address} has no cluster: it is suspended")
        cluster, key = status["cluster"], self.drivers_key(status)
        patience_s = 0 if status["tasks_key_file"] else _OPERATOR_AWAY_S
        return Door(cluster, status["tasks_socket"], key, lambda: self._lacks(cluster, patience_s))

    def nodes(self) -> list[dict[str, Any]]:
        return list(self._json("GET", _NODES)["nodes"])

    def add_node(self, name: str, resources: dict[str, float], labels: dict[str, str]) -> None:
        self._json("POST", _NODES, {"name": name, "resources": resources, "labels": labels})

    def remove_node(self, name: str) -> None:
        self._json("DELETE", f"{_NODES}/{quote(name, safe='')}")

    def _start(self, http: HTTPOptions) -> None:
        self._private = LocalMuster(self.port, as_mappings({"http_options": http}))
        atexit.register(self.stop)
        try:
            self._private.wait_until_up(self)
            self._private.show_logs()
        except BaseException:
            self.stop()
            raise

    def _lacks(self, cluster: str, patience_s: float) -> bool:
        """False while that cannot be told, as when the operator is down."""
        try:
            if not self.is_running():
                self._away_since = self._away_since or time.monotonic()
                return time.monotonic() - self._away_since >= patience_s
            self._away_since = None
            return all(each["id"] != cluster for each in self.service_status()["clusters"])
        except RayServeException:
            return False

    def _json(self, method: str, path: str, body: object = None) -> Any:
        with _as_connection_errors():
            return json.loads(self._call(method, path, json.dumps(body).encode() if body else None))


def node_resources(
    num_cpus: float | None, num_gpus: float | None, memory: int | None, others: object
) -> dict[str, float]:
    named = {"CPU": num_cpus, "GPU": num_gpus, "memory": memory}
    if not isinstance(others, dict | None):
        raise TypeError(f"resources must be a dict, not {type(others).__name__}")
    return {key: amount for key, amount in named.items() if amount is not None} | (others or {})


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
