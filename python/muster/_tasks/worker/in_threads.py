"""Runs jobs on threads, each taking one at a time in the order in which they came."""

import queue
from collections.abc import Callable
from typing import NoReturn

from muster._tasks.worker.caller_link import CallerLink
from muster._tasks.worker.job import Job


class Inbox:
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()  # Each caller bounds its share.
        self.put = self._jobs.put

    def work(self, run: Callable[[Job], bytes]) -> NoReturn:
        """`run` returns the reply. One write carries that and the news that the next job began."""
        caller: CallerLink | None = None
        reply = b""
        while True:
            job = self._take(block=not reply)
            if caller is not None and reply and (job is None or job.caller is not caller):
                caller.reply(reply)
                reply = b""
            if job is not None:
                caller = job.caller
                reply = run(job) if caller.begin(job, reply) else b""

    def _take(self, *, block: bool) -> Job | None:
        try:
            job = self._jobs.get(block)
        except queue.Empty:
            return None
        return job if job.caller.claim(job) else None
