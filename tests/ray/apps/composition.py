"""Deployments that call each other through handles."""

import asyncio
import dataclasses
import pickle

from ray import serve
from ray.serve.handle import DeploymentHandle
from suite import case, outcome


@serve.deployment
class Scale:
    def __init__(self, factor):
        self.factor = factor

    def __call__(self, value):
        return value * self.factor

    async def undo(self, value, *, digits=0):
        return round(value / self.factor, digits)


@serve.deployment
def tokenize(text):
    return text.split()


@serve.deployment
class Pipeline:
    def __init__(self, first: DeploymentHandle, second: DeploymentHandle):
        self.first, self.second = first, second

    async def __call__(self, request):
        tokens = self.first.remote(request.query_params["text"])
        return await self.second.remote(value=tokens)

    async def nested(self):
        return await self.second.remote([self.first.remote("a")])


@case(Pipeline.bind(tokenize.bind(), Scale.bind(2)))
def two_stage_pipeline(client):
    return {
        "response as an argument": client.get("?text=to+be"),
        "response inside a list": outcome(client.handle.nested.remote().result),
    }


@serve.deployment
class Ensemble:
    def __init__(self, members):
        self.members = members

    async def __call__(self, request):
        calls = [member.remote(10) for member in self.members["models"]]
        return await asyncio.gather(*calls)


twice = Scale.bind(2)


@case(Ensemble.bind({"models": [twice, Scale.bind(3), twice]}))
def ensemble(client):
    deployments = serve.status().applications[client.name].deployments
    return {"votes": client.get(), "deployments": sorted(deployments)}


@case(Scale.bind(3))
def calls_from_a_script(client):
    handle = client.handle
    by_name = serve.get_deployment_handle("Scale", app_name=client.name)
    return {
        "call": handle.remote("ab").result(),
        "method": handle.undo.remote(10, digits=2).result(timeout_s=60),
        "method_name": handle.options(method_name="undo").remote(9).result(),
        "chained": handle.remote(handle.remote(1)).result(),
        "get_app_handle": serve.get_app_handle(client.name).remote(2).result(),
        "get_deployment_handle": by_name.remote(3).result(),
        "pickled": pickle.loads(pickle.dumps(handle)).remote(4).result(),
        "names": [handle.app_name, handle.deployment_name],
        "unknown method": outcome(handle.nothing.remote().result),
        "wrong arguments": outcome(handle.remote(1, 2).result),
        "unknown application": outcome(lambda: serve.get_app_handle("nothing")),
        "unknown deployment": outcome(lambda: serve.get_deployment_handle("No", client.name)),
    }


@serve.deployment
class Router:
    async def __call__(self, request):
        model = serve.get_app_handle(request.query_params["model"])
        return await model.remote(5)

    async def blocking(self):
        return serve.get_app_handle("calls_from_a_script").remote(1).result()


@case(Router.bind())
def router_across_applications(client):
    return {
        "known": client.get("?model=calls_from_a_script"),
        "unknown": client.get("?model=nothing"),
        "result() on the loop": outcome(client.handle.blocking.remote().result),
    }


@dataclasses.dataclass
class Image:
    pixels: bytes
    format: str


@serve.deployment
def thumbnail(image):
    return Image(image.pixels[::1000], image.format)


@serve.deployment
class Gallery:
    def __init__(self, shrink):
        self.shrink = shrink

    async def __call__(self, request):
        small = await self.shrink.remote(Image(await request.body(), request.query_params["as"]))
        return [isinstance(small, Image), len(small.pixels), small.format]


@case(Gallery.bind(thumbnail.bind()))
def large_objects(client):
    return {"2 MB": client.post("?as=png", bytes(2_000_000))}


@case(Scale.bind(1))
def local_testing(client):
    handle = serve.run(Ensemble.bind({"models": [twice]}), name="local", _local_testing_mode=True)
    return {"votes": handle.remote(None).result()}
