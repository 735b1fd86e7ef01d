"""A worker's start. The replica host calls it, for a runner's `work` message."""

import json
from typing import NoReturn

from muster import _search_path
from muster._host.channel import Channel, exit_now
from muster._tasks import process
from muster._tasks.door import Door
from muster._tasks.runtime import Runtime
from muster._tasks.worker.actor import ActorRunner
from muster._tasks.worker.server import Worker
from muster._tasks.worker.tasks import TaskRunner


def work(channel: Channel, brief_text: str) -> NoReturn:
    brief = json.loads(brief_text)
    setup = json.loads(brief["setup"])
    runtime = process.runtime = Runtime(Door.from_environment(), {"worker": brief["worker"]})
    runtime.job, runtime.namespace = brief["job"], brief["space"]
    runtime.runtime_env = setup["runtime_env"]
    worker = process.worker = Worker(runtime, brief)
    runner = ActorRunner(worker) if brief["actor"] else TaskRunner(worker)
    runtime.loop.post(runtime.network.start_accepting)
    # Tasks can import what their script could, such as the modules beside it.
    _search_path.adopt(setup["sys_path"])
    channel.send("ready")
    try:
        runner.work()
    except SystemExit as request:
        exit_now(request.code if isinstance(request.code, int) else 1)
