"""The application of the composition rows. It is copied, and runs on Muster and on Ray Serve."""

import asyncio
import importlib
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

serve: Any = importlib.import_module(os.environ["SERVE_PACKAGE"] + ".serve")

CALLERS = 64
STREAMS = 8
CHUNKS = 1000


class Stage:
    async def __call__(self, value: str) -> str:
        return value

    async def chunks(self) -> AsyncIterator[str]:
        for _ in range(CHUNKS):
            yield "token"


class Front:
    def __init__(self, first: Any, second: Any) -> None:
        self.first = first
        self.second = second
        self.chunks = first.options(method_name="chunks", stream=True)

    async def __call__(self, request: Any) -> object:
        match request.url.path.split("/")[1:]:
            case ["calls", seconds]:
                return await _rate(self._call, CALLERS, float(seconds))
            case ["chunks", seconds]:
                return await _rate(self._stream, STREAMS, float(seconds))
            case ["body"]:
                return len(await request.body())
        return await self.second.remote(await self.first.remote("ok"))

    async def _call(self) -> int:
        await self.first.remote("ok")
        return 1

    async def _stream(self) -> int:
        return len([chunk async for chunk in self.chunks.remote()])


async def _rate(step: Callable[[], Awaitable[int]], workers: int, seconds: float) -> float:
    began = time.monotonic()

    async def work() -> int:
        done = 0
        while time.monotonic() < began + seconds:
            done += await step()
        return done

    counts = await asyncio.gather(*(work() for _ in range(workers)))
    return sum(counts) / (time.monotonic() - began)


_deploy = serve.deployment(
    max_ongoing_requests=1024,
    ray_actor_options={"num_cpus": 0},
    logging_config={"enable_access_log": False},
)
app = _deploy(Front).bind(
    _deploy(Stage).options(name="First").bind(), _deploy(Stage).options(name="Second").bind()
)
