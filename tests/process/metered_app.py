"""An ingress that calls a batching model, which calls a third deployment."""

import asyncio
import logging
import os
import time
from pathlib import Path

from starlette.responses import JSONResponse, Response

from muster import serve
from muster.serve import metrics
from muster.serve.context import get_trace_headers

words = metrics.Counter("words", "Words that were said.", tag_keys=("word",))
light = {"ray_actor_options": {"num_cpus": 0}}


@serve.deployment(**light)
class Leaf:
    def __call__(self):
        logging.getLogger("muster.serve").info("at the leaf")
        return get_trace_headers()

    def fail(self):
        raise ValueError("no")


@serve.deployment(**light)
class Model:
    def __init__(self, leaf):
        self.leaf = leaf

    @serve.multiplexed(max_num_models_per_replica=1)
    async def load(self, model_id):
        return model_id

    @serve.batch(max_batch_size=2, batch_wait_timeout_s=60)
    async def double(self, numbers):
        return [2 * number for number in numbers]

    async def trace(self):
        return await self.leaf.remote()


@serve.deployment(max_ongoing_requests=1, max_queued_requests=1, **light)
class Front:
    def __init__(self, model, leaf):
        self.model, self.leaf = model, leaf

    async def __call__(self, request):
        ((verb, argument),) = request.query_params.items() or [("status", "200")]
        return await getattr(self, verb)(argument)

    async def status(self, code):
        return Response(status_code=int(code))

    async def say(self, word):
        words.inc(tags={"word": word})

    async def wait(self, file):
        while not Path(file).exists():
            await asyncio.sleep(0.01)

    async def block(self, file):
        Path(f"{file}-begun").touch()
        while not Path(file).exists():
            time.sleep(0.01)

    async def fail(self, _):
        await self.leaf.fail.remote()

    async def batch(self, _):
        return await asyncio.gather(*map(self.model.double.remote, (1, 2)))

    async def load(self, model_id):
        return await self.model.load.remote(model_id)

    async def trace(self, _):
        return JSONResponse(await self.model.trace.remote())

    async def die(self, _):
        os._exit(1)


leaf = Leaf.bind()
app = Front.bind(Model.bind(leaf), leaf)
