"""FastAPI and other ASGI apps behind `serve.ingress`."""

import contextlib
from typing import Annotated

from fastapi import APIRouter, BackgroundTasks, Depends, FastAPI, Header, HTTPException
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from ray import serve
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from suite import case, eventually

shop = FastAPI(title="Shop")


class Item(BaseModel):
    name: str
    price: float = Field(gt=0)


@serve.deployment
@serve.ingress(shop)
class Shop:
    def __init__(self):
        self.items = {}

    @shop.put("/items/{number}", status_code=201)
    def put(self, number: int, item: Item) -> Item:
        self.items[number] = item
        return item

    @shop.get("/items/{number}")
    async def get(self, number: int):
        if number not in self.items:
            raise HTTPException(404, "no such item")
        return self.items[number].name

    @shop.get("/broken")
    def broken(self):
        raise RuntimeError("a secret")


@case(Shop.bind())
def rest_api(client):
    return {
        "created": client.send("PUT", "/items/1", {"name": "tea", "price": 2}),
        "found": client.get("/items/1"),
        "missing": client.get("/items/2"),
        "invalid": client.send("PUT", "/items/1", {"name": "tea", "price": 0}),
        "wrong method": client.post("/items/1"),
        "no route": client.get("/nothing"),
        "trailing slash": client.get("/items/1/", show=["location"]),
        "handler raises": client.get("/broken"),
        "docs": "/rest_api/openapi.json" in client.get("/docs"),
        "schema hides self": '"self"' not in client.get("/openapi.json"),
    }


def require_key(x_api_key: Annotated[str | None, Header()] = None):
    if x_api_key != "open sesame":
        raise HTTPException(401, "bad key", headers={"www-authenticate": "ApiKey"})
    return "admin"


guarded = FastAPI()


@serve.deployment
@serve.ingress(guarded)
class Guarded:
    @guarded.get("/me")
    def me(self, user: Annotated[str, Depends(require_key)], verbose: bool = False):
        return {"user": user, "verbose": verbose}


@case(Guarded.bind())
def api_key_dependency(client):
    return {
        "refused": client.get("/me", show=["www-authenticate"]),
        "admitted": client.get("/me?verbose=yes", headers={"x-api-key": "open sesame"}),
    }


class OutOfStock(Exception):
    pass


def build_browser_api():
    api = FastAPI()
    api.add_middleware(CORSMiddleware, allow_origins=["https://a.example"], allow_methods=["*"])
    api.add_exception_handler(OutOfStock, lambda _, error: JSONResponse(str(error), 409))

    @api.middleware("http")
    async def stamp(request, call_next):
        response = await call_next(request)
        response.headers["x-version"] = "3"
        return response

    @api.post("/order")
    def order():
        raise OutOfStock("none left")

    return api


@serve.deployment
@serve.ingress(build_browser_api)
class BrowserApi:
    pass


@case(BrowserApi.bind())
def middleware_from_a_factory(client):
    preflight = {"origin": "https://a.example", "access-control-request-method": "POST"}
    return {
        "preflight": client.send(
            "OPTIONS", "/order", headers=preflight, show=["access-control-allow-origin"]
        ),
        "handled error": client.post("/order", show=["x-version"]),
    }


def build_versioned_api():
    api, router, admin = FastAPI(), APIRouter(prefix="/v1"), FastAPI()
    router.get("/models")(lambda: {"data": [{"id": "tiny"}]})
    admin.get("/ping")(lambda: "pong")
    api.include_router(router)
    api.mount("/admin", admin)
    return api


@serve.deployment
@serve.ingress(build_versioned_api)
class VersionedApi:
    pass


@case(VersionedApi.bind())
def routers_and_mounts(client):
    return {"router": client.get("/v1/models"), "mount": client.get("/admin/ping")}


def build_api_with_lifespan():
    @contextlib.asynccontextmanager
    async def lifespan(api):
        api.state.model = "loaded"
        yield

    api = FastAPI(lifespan=lifespan)
    api.get("/")(lambda: api.state.model)
    return api


@serve.deployment
@serve.ingress(build_api_with_lifespan)
class WithLifespan:
    pass


@case(WithLifespan.bind())
def lifespan_state(client):
    return {"state": client.get("/"), "no slash": client.get(show=["location"])}


jobs = FastAPI()


@serve.deployment
@serve.ingress(jobs)
class Jobs:
    def __init__(self):
        self.done = []

    @jobs.post("/jobs", status_code=202)
    async def submit(self, name: str, background: BackgroundTasks):
        background.add_task(self.done.append, name)

    @jobs.get("/jobs")
    async def finished(self):
        return self.done


@case(Jobs.bind())
def background_jobs(client):
    return {
        "accepted": client.post("/jobs?name=index"),
        "done": eventually(lambda: client.get("/jobs"), lambda reply: "index" in reply),
        "route by handle": client.handle.finished.remote().result(),
    }


def build_starlette():
    def user(request):
        return PlainTextResponse(str(request.url_for("user", name=request.path_params["name"])))

    return Starlette(routes=[Route("/users/{name}", user)])


@serve.deployment
@serve.ingress(build_starlette)
class BareStarlette:
    pass


@case(BareStarlette.bind())
def starlette_app(client):
    return {"own address": client.get("/users/ada"), "no route": client.get("/")}
