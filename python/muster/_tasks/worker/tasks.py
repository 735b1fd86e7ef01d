"""Runs tasks on the main thread, where a signal can interrupt them."""

import asyncio
import collections
import functools
import signal
import threading
import time
from typing import NoReturn

from muster._tasks import messages, process
from muster._tasks.worker.caller_link import CallerLink
from muster._tasks.worker.in_threads import Inbox
from muster._tasks.worker.job import Job, Outcome
from muster._tasks.worker.server import Worker

# Behind a task that takes longer than this, the round trip is not worth hiding.
_QUICK_S = 0.001
# Tasks that wait behind one that has run for this long go back, for other workers to run.
_STALL_S = 0.01
_SIGNAL_AGAIN_S = 0.5


class TaskRunner:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._inbox = Inbox()
        self._lessee: CallerLink  # The last to send a task.
        self._began_at = 0.0  # Zero between tasks.
        self._is_timer_set = False
        self._call_counts: collections.Counter[str] = collections.Counter()  # Under `max_calls`.
        worker.serve(self._accept)

    def work(self) -> NoReturn:
        signal.signal(signal.SIGINT, _interrupt_if_cancelled)
        self._inbox.work(self._run)

    def _accept(self, job: Job) -> None:
        self._inbox.put(job)
        self._lessee = job.caller
        if not self._is_timer_set:
            self._set_timer()

    def _set_timer(self) -> None:
        self._is_timer_set = True
        self._worker.runtime.loop.events.call_later(_STALL_S, self._hand_back_if_stalled)

    def _hand_back_if_stalled(self) -> None:
        self._is_timer_set = False
        began_at, lessee = self._began_at, self._lessee
        if began_at and time.monotonic() - began_at >= _STALL_S:
            lessee.hand_back(list(lessee.waiting))
        elif lessee.waiting:
            self._set_timer()

    def _run(self, job: Job) -> bytes:
        self._began_at = began_at = time.monotonic()
        process.job.set(job)
        self._worker.legacy = job.terms.legacy
        values, flags = _run_interruptibly(job)
        process.job.set(None)
        self._began_at = 0
        if job.terms.max_calls:
            self._call_counts[job.terms.target] += 1
            if self._call_counts[job.terms.target] >= job.terms.max_calls:
                flags |= messages.RETIRING
        elif time.monotonic() - began_at < _QUICK_S:
            flags |= messages.QUICK
        reply = job.caller.finish(job, (values, flags))
        if job.children or self._worker.runtime.is_needed():
            self._worker.pin()
            if flags & messages.RETIRING:  # The controller must know before the lease ends.
                self._worker.runtime.control.ask("check_task", options="{}")
        return reply


def _run_interruptibly(job: Job) -> Outcome:
    try:
        try:
            job.interrupt = functools.partial(_signal_twice, job)
            if job.is_cancelled:
                raise KeyboardInterrupt
            result = job.call(None)
        finally:
            job.interrupt = None
        return job.returned(result)
    except SystemExit:
        raise
    except BaseException as error:
        return job.raised(error)


def _signal_twice(job: Job) -> None:
    """A signal that comes just as the task begins a blocking call does not end that call.

    No more than twice, since a library with a handler of its own may exit after a few.
    """
    _signal_unless_heard(job)
    asyncio.get_running_loop().call_later(_SIGNAL_AGAIN_S, _signal_unless_heard, job)


def _signal_unless_heard(job: Job) -> None:
    if job.interrupt is not None:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def _interrupt_if_cancelled(*_: object) -> None:
    """The signal may arrive late, when its task has given way to another."""
    job = process.job.get()
    if job is not None and job.is_cancelled and job.interrupt is not None:
        job.interrupt = None
        raise KeyboardInterrupt
