"""Where the running code is, and on whose behalf."""

import json
import os
import sys
from typing import TYPE_CHECKING, Any

from muster._refusal import refusal_for, refuse_missing
from muster._tasks import api, process
from muster._tasks.handles import ActorHandle
from muster._tasks.options import current_legacy
from muster._tasks.refs import format_name
from muster._tasks.startup import require_runtime

_LACKING = frozenset(
    """actor_id current_placement_group_id gcs_address get get_resource_ids get_runtime_env_string
    get_session_name job_id node_id task_id""".split()  # noqa: SIM905
)


def _brief(field: str) -> Any:
    return process.worker.brief[field] if process.worker else None


class RuntimeContext:
    """Each answer is about the task, method or process that asks. None means there is no such."""

    def get_job_id(self) -> str:
        return require_runtime().job

    def get_worker_id(self) -> str:
        return require_runtime().address

    def get_node_id(self) -> str:
        """A script runs on no node, and is given the first by name."""
        return os.environ.get("MUSTER_NODE") or str(api.nodes()[0]["NodeID"])

    def get_node_labels(self) -> dict[str, str]:
        if process.worker is not None:
            return dict(_brief("labels"))
        here = self.get_node_id()
        return next(dict(node["Labels"]) for node in api.nodes() if node["NodeID"] == here)

    def get_task_id(self) -> str | None:
        """The same in every attempt."""
        job = process.job.get()
        return format_name((job.caller.peer, job.number)) if job else None

    def get_task_name(self) -> str | None:
        job = process.job.get()
        return job.terms.name if job else None

    def get_task_function_name(self) -> str | None:
        job = process.job.get()
        if job is None:
            return None
        if job.function is None:
            return f"{self.current_actor._muster_description.class_name}.{job.terms.target}"
        function = job.function.load()
        return f"{function.__module__}.{getattr(function, '__name__', job.terms.name)}"

    def get_attempt_number(self) -> int | None:
        """0 in the first run of a task or method, 1 in its first retry, and so on."""
        job = process.job.get()
        return job.attempt if job else None

    def is_canceled(self) -> bool:
        job = process.job.get()
        return job is not None and job.is_cancelled

    def get_actor_id(self) -> str | None:
        return _brief("actor") or None

    def get_actor_name(self) -> str | None:
        return str(_brief("actor_name")) if _brief("actor") else None

    def get_placement_group_id(self) -> str | None:
        return _brief("group") or None

    def get_assigned_resources(self) -> dict[str, float]:
        return dict(_brief("resources") or {})

    def get_accelerator_ids(self) -> dict[str, list[str]]:
        return {"GPU": list(map(str, api.get_gpu_ids()))}

    @property
    def namespace(self) -> str:
        return require_runtime().namespace

    @property
    def runtime_env(self) -> dict[str, Any]:
        job = require_runtime().runtime_env
        own = json.loads(current_legacy() or "{}").get("runtime_env", {})
        variables = job.get("env_vars", {}) | own.get("env_vars", {})
        return {**job, **own, **({"env_vars": variables} if variables else {})}

    @property
    def current_actor(self) -> ActorHandle:
        if process.worker is None or not process.worker.description:
            raise RuntimeError("current_actor was read outside an actor")
        return ActorHandle(process.worker.runtime, process.worker.description)

    @property
    def was_current_actor_reconstructed(self) -> bool:
        return bool(_brief("incarnation"))

    @property
    def should_capture_child_tasks_in_placement_group(self) -> bool:
        return "scheduling_strategy" in json.loads(current_legacy() or "{}")

    def __getattr__(self, name: str) -> object:
        if name in _LACKING:
            raise refusal_for(
                sys._getframe(1),
                name,
                f"Muster does not support RuntimeContext.{name}. Its get_ methods, such as "
                "get_node_id(), give each id as a string.",
            )
        raise AttributeError(f"RuntimeContext has no attribute {name!r}")


def get_runtime_context() -> RuntimeContext:
    return RuntimeContext()


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
