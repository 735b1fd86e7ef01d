"""Errors, overload, timeouts and cancellation."""

import asyncio
import os

from ray import serve
from ray.exceptions import RayTaskError
from ray.serve.exceptions import BackPressureError
from starlette.responses import JSONResponse
from suite import case, dial, eventually, outcome


class QuotaError(Exception):
    pass


@serve.deployment
def fragile(kind):
    raise {"key": KeyError("k"), "quota": QuotaError("over"), "disk": OSError(28, "full")}[kind]


@serve.deployment
class Careful:
    def __init__(self, model):
        self.model = model

    async def __call__(self, request):
        try:
            return await self.model.remote(request.query_params["kind"])
        except QuotaError as error:
            details = [isinstance(error, RayTaskError), repr(error.cause)]
            return JSONResponse(details, 429)

    async def pass_on(self, kind):
        return await self.model.remote(kind)

    async def as_argument(self):
        return await self.model.remote(self.model.remote("disk"))


@case(Careful.bind(fragile.bind()))
def downstream_errors(client):
    return {
        "caught by its own class": client.get("?kind=quota"),
        "not caught": client.get("?kind=key"),
        "through two handles": outcome(client.handle.pass_on.remote("disk").result),
        "in an argument": outcome(client.handle.as_argument.remote().result),
    }


@serve.deployment
class Slow:
    def __init__(self):
        self.notes = []

    async def __call__(self, request=None):
        self.notes.append("began")
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            self.notes.append("cancelled")
            raise

    def seen(self):
        return self.notes


def notes_of(client, count):
    return eventually(lambda: client.handle.seen.remote().result(), lambda n: len(n) >= count)


@case(Slow.bind())
def cancelled_call(client):
    call = client.handle.remote()
    seen = {"before": notes_of(client, 1), "timeout": outcome(lambda: call.result(timeout_s=0.1))}
    call.cancel()
    return seen | {"after": notes_of(client, 2), "result": outcome(call.result)}


@case(Slow.bind())
def client_hangs_up(client):
    with dial(client.port) as connection:
        connection.request("GET", f"/{client.name}")
        notes_of(client, 1)
    return {"notes": notes_of(client, 2)}


@serve.deployment(max_ongoing_requests=1, max_queued_requests=1)
class Narrow:
    async def __call__(self):
        await asyncio.Event().wait()


@serve.deployment
class Shedding:
    def __init__(self, model):
        self.model = model
        self.waiting = []

    async def __call__(self, request):
        try:
            return await self.overload()
        except BackPressureError as error:
            if "catch" not in request.query_params:
                raise
            return JSONResponse(error.message, 429)

    async def overload(self):
        while True:
            self.waiting.append(asyncio.ensure_future(self.model.remote()))
            await asyncio.wait(self.waiting[-1:], timeout=0.3)
            if self.waiting[-1].done():
                return self.waiting.pop().result()

    def relent(self):
        for call in self.waiting:
            call.cancel()


@case(Shedding.bind(Narrow.options(graceful_shutdown_timeout_s=0.1).bind()))
def load_shedding(client):
    seen = {
        "caught": client.get("?catch"),
        "not caught": client.get(),
        "by handle": outcome(client.handle.overload.remote().result),
    }
    client.handle.relent.remote().result()
    return seen


@serve.deployment(health_check_period_s=0.5)
class Crasher:
    def __call__(self, request):
        return os._exit(1) if request is None or request.method == "POST" else "alive"


@case(Crasher.bind())
def replica_dies(client):
    def recovered():
        return eventually(client.get, lambda reply: "alive" in reply)

    return {
        "during a request": client.post(),
        "afterwards": recovered(),
        "during a call": outcome(client.handle.remote(None).result),
    }


@serve.deployment
def unfit_reply(request):
    return (word for word in "ab") if request.method == "GET" else object()


@case(unfit_reply.bind())
def replies_that_cannot_be_sent(client):
    return {"bare generator": client.get()[:3], "bare object": client.post()[:3]}
