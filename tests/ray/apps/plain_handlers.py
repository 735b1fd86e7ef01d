"""Functions and classes that take Starlette's request."""

import dataclasses
import datetime
import hashlib

from ray import serve
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from suite import case


@serve.deployment
def greet(request):
    return f"Hello, {request.query_params.get('name', 'world')}"


@case(greet.bind())
def greeting_function(client):
    return {
        "bare": client.get(),
        "query": client.get("/any/path?name=Zo%C3%AB"),
        "head": client.send("HEAD"),
        "delete": client.send("DELETE"),
        "longer prefix": client.get("s").partition(" Path")[0],
    }


@serve.deployment(name="Sentiment")
class WordCounter:
    def __init__(self, good, *, bad):
        self.good, self.bad = good, bad

    async def __call__(self, request):
        words = (await request.json())["text"].split()
        score = sum((word in self.good) - (word in self.bad) for word in words)
        return {"label": "positive" if score > 0 else "negative", "score": score / len(words)}


@case(WordCounter.bind({"fine", "good"}, bad={"awful"}))
def json_classifier(client):
    return {
        "valid": client.post(body={"text": "a good day out"}),
        "missing key": client.post(body={}),
        "not JSON": client.post(body="{"),
    }


@dataclasses.dataclass
class Box:
    label: str
    corners: tuple


VALUES = {
    "none": None,
    "bytes": b"\x89PNG",
    "number": 1.5,
    "truth": True,
    "list": [1, "é", None],
    "dataclass": Box("cat", (1, 2)),
    "date": {"on": datetime.date(2024, 2, 29)},
    "set": {7},
    "number keys": {1: 2},
    "not a number": [float("nan")],
    "exception": ValueError("returned, not raised"),
}


@serve.deployment
async def pick_value(request):
    return VALUES[request.headers["kind"]]


@case(pick_value.bind())
def return_types(client):
    return {kind: client.get(headers={"kind": kind}) for kind in VALUES}


@serve.deployment
class Pages:
    def __call__(self, request):
        page = request.url.path.rpartition("/")[2]
        if page == "old":
            return RedirectResponse("new", status_code=301)
        if page == "new":
            response = HTMLResponse("<h1>New</h1>")
            response.set_cookie("seen", "1")
            return response
        if page == "empty":
            return Response(status_code=204)
        return JSONResponse({"error": "no such page"}, 404, headers={"x-page": page})


@case(Pages.bind())
def starlette_responses(client):
    return {
        "redirect": client.get("/old", show=["location"]),
        "cookie": client.get("/new", show=["set-cookie"]),
        "no content": client.get("/empty"),
        "status and header": client.get("/other", show=["x-page"]),
    }


@serve.deployment
async def digest(request):
    body = await request.body()
    return {"bytes": len(body), "sha1": hashlib.sha1(body).hexdigest()}


@case(digest.bind())
def upload(client):
    return {
        "3 MB": client.post(body=bytes(range(256)) * 12_000),
        "chunked": client.post(body=iter([b"one", b"two"])),
        "empty": client.post(),
    }


@serve.deployment
def inspect_request(request):
    return {
        "url": str(request.url),
        "root_path": request.scope["root_path"],
        "path": request.scope["path"],
        "tags": request.query_params.getlist("tag"),
        "cookies": request.cookies,
        "client": request.client.host,
        "id": request.headers["x-request-id"],
    }


@case(inspect_request.bind())
def request_details(client):
    headers = {"cookie": "a=1; b=2", "x-request-id": "trace-7"}
    return {
        "below": client.get("/a%20b?tag=x&tag=y", headers=headers, show=["x-request-id"]),
        "at the prefix": client.get(headers=headers),
    }


@serve.deployment
class Tally:
    async def __init__(self, start):
        self.count = start

    def __call__(self):
        self.count += 1
        return self.count


@case(Tally.bind(40))
def async_constructor(client):
    return {"counts": [client.get(), client.get()]}


@serve.deployment(num_replicas=1)
class SelfAware:
    def __call__(self):
        context = serve.get_replica_context()
        names = [context.app_name, context.deployment, context.replica_id.deployment_id.name]
        return [*names, context.rank.rank, context.world_size, context.servable_object is self]


@case(SelfAware.options(name="Renamed").bind())
def replica_context(client):
    app = serve.status().applications[client.name]
    deployment = app.deployments["Renamed"]
    return {
        "inside": client.get(),
        "status": [app.status, deployment.status, deployment.status_trigger],
        "replicas": deployment.replica_states,
    }
