"""Joining and leaving a cluster."""

from __future__ import annotations

import atexit
import contextlib
import dataclasses
import json
import os
import sys
import threading
import warnings
from types import ModuleType
from typing import TYPE_CHECKING, Any

from muster._refusal import unsupported
from muster._tasks import process
from muster._tasks.door import Door
from muster._tasks.options import SETUP_KEYS
from muster._tasks.runtime import Runtime

if TYPE_CHECKING:
    from muster._tasks.service import Service
    from muster.serve.config import HTTPOptions

_ADDRESS = "MUSTER_ADDRESS"
_REPLICA_NAMESPACE = "serve"

# They size or show parts of Ray that Muster has no need of.
_MEANINGLESS = frozenset(
    """object_store_memory include_dashboard dashboard_host dashboard_port configure_logging
    logging_level logging_format _temp_dir""".split()  # noqa: SIM905
)

_lock = threading.RLock()
_undo = contextlib.ExitStack()  # What `shutdown` does.
_context: list[RayContext] = []  # One at most.


@dataclasses.dataclass(frozen=True)
class RayContext:
    """What `init` returns. As a context manager, it shuts down at the end."""

    address_info: dict[str, str]
    dashboard_url: None = None

    def __getitem__(self, key: str) -> str:
        return self.address_info[key]

    def __enter__(self) -> RayContext:
        return self

    def __exit__(self, *exception: object) -> None:
        shutdown()

    def disconnect(self) -> None:
        shutdown()


def init(
    address: str | None = None,
    *,
    num_cpus: float | None = None,
    num_gpus: int | None = None,
    resources: dict[str, float] | None = None,
    labels: dict[str, str] | None = None,
    namespace: str | None = None,
    runtime_env: dict[str, Any] | None = None,
    ignore_reinit_error: bool = False,
    log_to_driver: bool | None = True,
    http_options: HTTPOptions | dict[str, Any] | None = None,
    **others: object,
) -> RayContext:
    """Joins a running Muster, or else starts one that lasts until `shutdown` or the exit.

    `address` is that of the control API; "auto" must find a running Muster, and "local" always
    starts one. The resources, `labels` and `http_options` describe a Muster that is started.
    """
    refuse_others("ray.init", others)
    with _lock:
        if _is_hosted():  # So that a file can be both a script and an application.
            if process.runtime is None:
                _join_as_replica(namespace or _REPLICA_NAMESPACE, runtime_env)
            return RayContext({})
        if process.runtime is not None:
            if not ignore_reinit_error:
                raise RuntimeError(
                    "ray.init was called twice; call ray.shutdown() in between, or pass "
                    "ignore_reinit_error=True"
                )
            return _context[0]

        from muster._tasks.finding import find_service
        from muster._tasks.service import node_resources

        job = _describe_job(namespace or "", runtime_env)
        shape = node_resources(num_cpus, num_gpus, None, resources)
        try:
            service = find_service(address, shape, labels, http_options)
            _undo.callback(service.stop)
            _use_address(service)
            door = service.door()
            _require_reachable_files(door, runtime_env)
            _join(door, {"job": job}, shows_output=log_to_driver is not False)
        except BaseException:
            _undo.close()
            raise
        _context[:] = [RayContext({"address": service.address})]
        return _context[0]


def shutdown() -> None:
    """Ends this script's tasks and actors, unless they are detached, and any Muster it started."""
    with _lock:
        if process.runtime is not None and process.worker is None:
            _undo.close()


def is_initialized() -> bool:
    return process.runtime is not None or _is_hosted()


def require_runtime() -> Runtime:
    """Calls `init` if nobody has."""
    if process.runtime is None:
        init(ignore_reinit_error=True)
    assert process.runtime is not None
    return process.runtime


def refuse_others(function: str, others: dict[str, object]) -> None:
    given = {name for name, value in others.items() if value is not None and value is not False}
    if lacking := sorted(given - _MEANINGLESS):
        raise unsupported(f"{', '.join(lacking)} in {function}")
    for name in sorted(given):
        warnings.warn(f"{name} means nothing to Muster, and is ignored", stacklevel=3)


def refuse_lacking_keys(runtime_env: dict[str, Any]) -> None:
    if lacking := sorted(
        runtime_env.keys() - {"env_vars", "working_dir", "py_modules", *SETUP_KEYS}
    ):
        raise unsupported(f"{', '.join(lacking)} in the runtime_env of ray.init")


def _is_hosted() -> bool:
    return Door.SOCKET_VARIABLE in os.environ


def _join_as_replica(namespace: str, runtime_env: dict[str, Any] | None) -> None:
    door, job = Door.from_environment(), _describe_job(namespace, runtime_env)
    _require_reachable_files(door, runtime_env)
    if (code := os.environ.get("MUSTER_CODE")) == "":
        raise ValueError("this replica's runtime_env is too large for its workers: over 100 KiB")
    if code is not None:
        job["code"] = json.loads(code)
        if (runtime_env or {}).get("working_dir"):
            job["code"]["working_dir"] = ""
    _join(door, {"job": job, "replica": True}, shows_output=True)


def _require_reachable_files(door: Door, runtime_env: dict[str, Any] | None) -> None:
    for key in ("working_dir", "py_modules"):
        if not door.is_local and (runtime_env or {}).get(key):
            raise unsupported(f"{key} in ray.init on Kubernetes; put the files in the image")


def _join(door: Door, hello: dict[str, Any], *, shows_output: bool) -> None:
    runtime = Runtime(door, hello, shows_output=shows_output)
    runtime.runtime_env = json.loads(hello["job"]["setup"])["runtime_env"]
    _undo.callback(setattr, process, "runtime", None)
    _undo.callback(runtime.leave)
    runtime.loop.post(runtime.network.start_accepting)
    runtime.join()
    process.runtime = runtime
    atexit.unregister(shutdown)
    atexit.register(shutdown)  # Again, so that it runs before the end of a private Muster.


def _describe_job(namespace: str, runtime_env: dict[str, Any] | None) -> dict[str, Any]:
    if not isinstance(namespace, str):
        raise TypeError(f"namespace must be a string, not {type(namespace).__name__}")
    environment = {key: value for key, value in (runtime_env or {}).items() if value is not None}
    refuse_lacking_keys(environment)
    variables = environment.get("env_vars", {})
    if not all(isinstance(text, str) for pair in variables.items() for text in pair):
        raise TypeError("the names and values of env_vars must be strings")
    search_path = list(map(os.path.abspath, sys.path))
    if "py_modules" in environment:
        environment["py_modules"] = list(map(_path_of_module, environment["py_modules"]))
        search_path[:0] = map(os.path.dirname, environment["py_modules"])
    folder = os.getcwd()
    if "working_dir" in environment:
        folder = environment["working_dir"] = os.fspath(environment["working_dir"])
        if "://" in folder:
            raise unsupported("a remote working_dir in ray.init; give a folder")
        if not os.path.isdir(folder):
            raise ValueError(f"the working_dir {folder!r} is not a folder")
        folder = os.path.abspath(folder)
        search_path.insert(0, folder)
    return {
        "python": sys.executable,
        "folder": folder,
        "env_vars": variables,
        "setup": json.dumps({"sys_path": search_path, "runtime_env": environment}),
        "space": namespace,
    }


def _path_of_module(module: ModuleType | str | os.PathLike[str]) -> str:
    if isinstance(module, ModuleType):
        module = next(iter(getattr(module, "__path__", [])), module.__file__ or "")
    path = os.fspath(module)
    if not os.path.isdir(path) and not (path.endswith(".py") and os.path.isfile(path)):
        raise ValueError(
            f"the py_modules of ray.init are folders or .py files, but {path!r} is not"
        )
    return os.path.abspath(path)


def _use_address(service: Service) -> None:
    """So that `serve.run` and child processes find the same Muster."""
    if _ADDRESS in os.environ:
        _undo.callback(os.environ.__setitem__, _ADDRESS, os.environ[_ADDRESS])
    else:
        _undo.callback(os.environ.pop, _ADDRESS, None)
    os.environ[_ADDRESS] = service.address


def _forget_in_child() -> None:
    global _lock, _undo
    _lock, _undo = threading.RLock(), contextlib.ExitStack()


os.register_at_fork(after_in_child=_forget_in_child)
