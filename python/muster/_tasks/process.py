"""What this process is to the cluster, and what it is doing now."""

from __future__ import annotations

import contextvars
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from muster._tasks.runtime import Runtime
    from muster._tasks.worker.job import Job
    from muster._tasks.worker.server import Worker

# Set from `init` to `shutdown`, and for the life of a worker.
runtime: Runtime | None = None

# Set in a worker, before any user code runs.
worker: Worker | None = None

# The call that this thread or coroutine is running.
job: contextvars.ContextVar[Job | None] = contextvars.ContextVar("job", default=None)


def _leave_in_child() -> None:
    global runtime, worker  # noqa: PLW0603
    if runtime is not None:
        runtime.abandon_in_child()
    runtime = worker = None


os.register_at_fork(after_in_child=_leave_in_child)
