"""What the soak deploys. Each release is this file with a line added that sets VERSION."""

import asyncio
import os

from starlette.responses import StreamingResponse

import muster as ray
from muster import serve

VERSION = 0
IS_BROKEN = False
WORK_S = 0.02  # So that a kill often meets a request.


def identity():
    context = serve.get_replica_context()
    return {"replica": context.replica_tag, "rank": context.rank.rank, "version": VERSION}


@ray.remote(num_cpus=1)
def double_in_task(number):
    return 2 * number, os.getpid()


@serve.deployment
class Back:
    async def double(self, number):
        await asyncio.sleep(WORK_S)
        return 2 * number


@serve.deployment
class Front:
    """Doubles the number that it is sent, in the way that the path's last word names."""

    def __init__(self, back):
        if IS_BROKEN:
            raise RuntimeError("this release is broken")
        self.back = back

    def reconfigure(self, config):
        self.setting = config["setting"]

    async def __call__(self, request):
        number, way = int(await request.body()), request.url.path.rpartition("/")[2]
        reply = identity() | {"setting": self.setting}
        if way == "stream":
            return StreamingResponse(count_from(number))
        if way == "handle":
            return reply | {"double": await self.back.double.remote(number)}
        if way == "task":
            double, worker = await double_in_task.remote(number)
            return reply | {"double": double, "worker": worker}
        await asyncio.sleep(WORK_S)
        return reply | {"double": 2 * number}


async def count_from(number):
    for step in range(10):
        yield f"{number + step}\n"
        await asyncio.sleep(WORK_S)


@serve.deployment(gang_scheduling_config={"gang_size": 2, "gang_placement_strategy": "SPREAD"})
class Shard:
    async def __call__(self, request):
        number = int(await request.body())
        await asyncio.sleep(WORK_S)
        return identity() | {"double": 2 * number}


chain = Front.bind(Back.bind())
gang = Shard.bind()
