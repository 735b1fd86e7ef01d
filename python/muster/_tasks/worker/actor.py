"""Builds an actor, and runs its methods on threads or on an event loop."""

import asyncio
import functools
import inspect
import threading
from collections.abc import Callable
from typing import Any, NoReturn

from muster._host.channel import exit_now
from muster._host.failures import describe_failure
from muster._tasks import process
from muster._tasks.actor_channel import CONSTRUCTOR_FAILED
from muster._tasks.blueprint import READY, TERMINATE, ActorExit, Blueprint
from muster._tasks.loop import new_event_loop
from muster._tasks.worker.in_threads import Inbox
from muster._tasks.worker.job import Job, load_arguments
from muster._tasks.worker.server import Worker

_LONGEST_REASON = 15_000


async def _instantiate(cls: Any, positional: list[Any], named: dict[str, Any]) -> object:
    if not inspect.iscoroutinefunction(cls.__init__):
        return cls(*positional, **named)
    actor = cls.__new__(cls)
    await actor.__init__(*positional, **named)
    return actor


class ActorRunner:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._actor: object = None
        self._tasks: set[asyncio.Task[None]] = set()

    def work(self) -> NoReturn:
        payload = self._worker.runtime.join()["payload"]
        try:
            blueprint = Blueprint.decode(payload)
        except Exception as error:
            self._fail_to_construct(error)
        self._worker.description, self._worker.legacy = blueprint.description, blueprint.legacy
        threading.excepthook = functools.partial(self._on_thread_failure, threading.excepthook)
        if blueprint.is_async:
            try:
                new_event_loop().run_until_complete(self._work_on_loop(blueprint))
            except SystemExit as request:  # From an asyncio task that the actor made.
                self._exit(request)
        self._construct(blueprint)
        inbox = Inbox()
        self._open(inbox.put)
        for _ in range(blueprint.concurrency - 1):
            threading.Thread(target=inbox.work, args=(self._run,), daemon=True).start()
        inbox.work(self._run)

    def _construct(self, blueprint: Blueprint) -> None:
        try:
            positional, named = load_arguments(blueprint.arguments, blueprint.dependencies)
            self._actor = blueprint.cls.load()(*positional, **named)
        except BaseException as error:
            self._fail_to_construct(error)

    async def _construct_on_loop(self, blueprint: Blueprint) -> None:
        try:
            positional, named = load_arguments(blueprint.arguments, blueprint.dependencies)
            self._actor = await _instantiate(blueprint.cls.load(), positional, named)
        except BaseException as error:
            self._fail_to_construct(error)

    def _open(self, accept: Callable[[Job], object]) -> None:
        self._worker.serve(accept)
        self._worker.report("constructed", True)

    def _call(self, job: Job) -> Any:
        process.job.set(job)
        if job.terms.target == READY:
            return True
        if job.terms.target == TERMINATE:
            raise ActorExit
        return job.call(self._actor)

    def _run(self, job: Job) -> bytes:
        try:
            outcome = job.returned(self._call(job))
        except SystemExit as request:
            self._exit(request)
        except BaseException as error:
            outcome = job.raised(error)
        process.job.set(None)
        return job.caller.finish(job, outcome)

    async def _work_on_loop(self, blueprint: Blueprint) -> None:
        await self._construct_on_loop(blueprint)
        loop = asyncio.get_running_loop()
        room = asyncio.Semaphore(blueprint.concurrency)

        def start(job: Job) -> None:
            task = loop.create_task(self._run_on_loop(job, room))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

        self._open(lambda job: loop.call_soon_threadsafe(start, job))
        await loop.create_future()

    async def _run_on_loop(self, job: Job, room: asyncio.Semaphore) -> None:
        async with room:
            if not (job.caller.claim(job) and job.caller.begin(job)):
                return
            task = asyncio.current_task()
            assert task is not None
            job.interrupt = functools.partial(task.get_loop().call_soon_threadsafe, task.cancel)
            try:
                if job.is_cancelled:
                    raise asyncio.CancelledError
                result = self._call(job)
                outcome = job.returned(await result if inspect.iscoroutine(result) else result)
            except SystemExit as request:
                self._exit(request)
            except BaseException as error:
                outcome = job.raised(error)
            job.interrupt = None
            job.caller.reply(job.caller.finish(job, outcome))

    def _on_thread_failure(
        self, otherwise: Callable[[threading.ExceptHookArgs], object], how: threading.ExceptHookArgs
    ) -> None:
        if isinstance(how.exc_value, ActorExit):
            self._exit(how.exc_value)
        otherwise(how)

    def _exit(self, request: SystemExit) -> NoReturn:
        if isinstance(request, ActorExit):
            self._end_for_good("it was asked to exit, by exit_actor() or __ray_terminate__")
        exit_now(request.code if isinstance(request.code, int) else 1)

    def _fail_to_construct(self, error: BaseException) -> NoReturn:
        if isinstance(error, SystemExit):
            self._exit(error)
        self._end_for_good(f"{CONSTRUCTOR_FAILED}:\n{describe_failure(error)[-_LONGEST_REASON:]}")

    def _end_for_good(self, reason: str) -> NoReturn:
        """Waits to be killed, since an exit of its own would count as a crash and restart it."""
        runtime, actor = self._worker.runtime, self._worker.brief["actor"]
        reason = reason.encode(errors="backslashreplace").decode()
        insist = functools.partial(runtime.control.insist, actor=actor, reason=reason)
        runtime.loop.post(insist, "kill_actor", None)
        runtime.control.ended.result()
        exit_now(0)
