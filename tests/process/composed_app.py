"""Applications of several deployments, for the tests of handles."""

import asyncio
import itertools
import os
import time

import fastapi

from muster import serve

deployment = serve.deployment(ray_actor_options={"num_cpus": 0}, max_ongoing_requests=50)


def note(line):
    with open("journal", "a") as journal:
        print(line, file=journal)


class RefusedError(LookupError):
    def __init__(self, *, code):
        super().__init__(f"refused with {code}")
        self.code = code


@deployment
class Worker:
    def __init__(self, word="child"):
        self.word = word

    def __call__(self, /, *args, **kwargs):
        return args, kwargs

    def say(self):
        return self.word

    def add(self, a, b):
        return a + b

    def fail(self):
        raise RefusedError(code=7)

    def die(self):
        os._exit(1)

    def count(self, to, then_fail=False):
        yield from range(to)
        if then_fail:
            self.fail()

    async def endless(self, name, size):
        try:
            for self.produced in itertools.count():
                yield bytes(size)
        finally:
            note(f"{name} closed")

    async def hang(self, name):
        note(f"{name} began")
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            note(f"{name} cancelled")
            raise

    def attribute(self, name):
        return getattr(self, name)

    def request(self):
        from muster.serve._request import current

        return current.get().request_id, serve.get_multiplexed_model_id()

    def once(self, ticket):
        note(f"ran {ticket}")
        return self.word

    def __del__(self):
        note(f"stop child {self.word}")


@deployment
class Gate:
    async def __call__(self):
        note("gate entered")
        while not os.path.exists("open"):
            await asyncio.sleep(0.01)
        return "passed"


@deployment
class Models:
    @serve.multiplexed(max_num_models_per_replica=2)
    async def load(self, model_id):
        note(f"load {model_id}")
        return model_id.upper()

    async def __call__(self):
        model_id = serve.get_multiplexed_model_id()
        return [model_id and await self.load(model_id), os.getpid()]


api = fastapi.FastAPI()


@deployment
@serve.ingress(api)
class Front:
    async def __init__(self, worker, others):
        self.worker = worker
        self.others = others
        self.first_word = await others["sleeper"][0].say.remote()

    @api.get("/word")
    def word(self):
        return [self.first_word, self.worker.say.remote().result()]

    @api.get("/request")
    async def request(self):
        return await self.worker.request.remote()

    @api.get("/hang")
    async def hang(self):
        await self.worker.hang.remote("nested")

    @api.get("/gate")
    async def gate(self):
        return await self.others["gate"].remote()

    async def relay(self, handle, method):
        return await getattr(handle, method).remote()

    async def sibling(self, name):
        return await serve.get_deployment_handle(name).say.remote()


@deployment
class Caller:
    def __init__(self, child, word):
        self.child = child
        self.word = word
        self.tickets = itertools.count()

    async def __call__(self):
        await asyncio.sleep(0.01)
        ticket = f"{os.getpid()}.{next(self.tickets)}.{time.time_ns()}"
        return f"{self.word} {await self.child.once.remote(ticket)}"

    async def __del__(self):
        await self.child.say.remote()
        note(f"stop caller {self.word}")


@deployment
class Relay:
    def __init__(self, callee):
        self.callee = callee

    async def __call__(self):
        return await self.callee.remote()


def pair(args):
    word = args["word"]
    return Caller.bind(Worker.options(name=args.get("child", "Worker")).bind(word), word)


_sleeper = Worker.options(
    autoscaling_config={"min_replicas": 0, "max_replicas": 1, "downscale_delay_s": 600}
)
_gate = Gate.options(max_ongoing_requests=1, max_queued_requests=1)
_polite_gate = _gate.options(backpressure_config={"status_code": 429, "retry_after_s": 1.5})

front = Front.bind(
    Worker.bind(), {"sleeper": [_sleeper.bind("woken")], "gate": _polite_gate.bind()}
)
relay = Relay.bind(_gate.bind())
lone = Worker.bind("lone")
models = Models.options(num_replicas=2, session_header="X-Session").bind()
