"""ASGI's lifespan protocol. Unlike uvicorn's, it raises the app's own exception."""

import asyncio
from typing import Any

from muster._host.asgi import App, Event


class Lifespan:
    def __init__(self, app: App) -> None:
        self.state: dict[str, Any] = {}
        self._app = app
        self._events: asyncio.Queue[Event] = asyncio.Queue()
        self._answered = asyncio.Event()
        self._answer: Event | None = None
        self._error: BaseException | None = None
        self._task: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self._task = asyncio.create_task(self._run())
        await self._announce("lifespan.startup")

    async def stop(self) -> None:
        if self._task is not None and not self._task.done():
            await self._announce("lifespan.shutdown")

    async def _announce(self, kind: str) -> None:
        self._answered.clear()
        self._answer = None
        self._events.put_nowait({"type": kind})
        await self._answered.wait()
        self._raise_if_failed()

    def _raise_if_failed(self) -> None:
        # An app that ends with no answer does not speak the protocol, which ASGI allows.
        if self._answer is not None and self._answer["type"].endswith(".failed"):
            raise self._error or RuntimeError(self._answer.get("message") or self._answer["type"])

    async def _run(self) -> None:
        versions = {"version": "3.0", "spec_version": "2.0"}
        scope = {"type": "lifespan", "asgi": versions, "state": self.state}
        try:
            await self._app(scope, self._events.get, self._take_answer)
        except BaseException as error:
            self._error = error
        self._answered.set()

    async def _take_answer(self, answer: Event) -> None:
        self._answer = answer
        self._answered.set()
