"""`@serve.ingress` in the host, for code that is imported and code that is pickled."""

import signal
import socket
import subprocess
import sys
import textwrap

import pytest

from harness import PATIENCE_S, request, wait_for
from python_host import Host, code, settings

MAIN = """
    from __future__ import annotations
    import contextlib
    from collections.abc import AsyncIterable
    from typing import Annotated
    import pydantic
    from fastapi import APIRouter, Depends, FastAPI, Request
    from muster import serve

    @contextlib.asynccontextmanager
    async def lifespan(app):
        yield {"pool": "open"}
        print("lifespan ended")

    api = FastAPI(lifespan=lifespan)
    api.state.colour = "red"
    outer, inner = APIRouter(), APIRouter()

    class Item(pydantic.BaseModel):
        count: int

    def unit(plural: bool = True):
        return "apples" if plural else "apple"

    @api.middleware("http")
    async def stamp(request, call_next):
        response = await call_next(request)
        response.headers["X-Stamp"] = request.app.state.colour
        return response

    @api.get("/function")
    def function(request: Request):
        return request.state.pool

    @serve.deployment
    @serve.ingress(api)
    class Other:
        @api.get("/")
        def root(self):
            return "the other deployment"

    class Base:
        @api.get("/inherited")
        def inherited(self):
            return self.name

    @serve.deployment
    @serve.ingress(api)
    class Model(Base):
        def __init__(self, name):
            self.name = name

        def __del__(self):
            print("deleted")

        @api.get("/")
        async def root(self):
            return self.name

        @api.get("/again/{number}")
        def root(self, number: int):
            return [self.name, number]

        @staticmethod
        @api.get("/static")
        def static(word: str):
            return word

        @api.get("/lines")
        async def lines(self) -> AsyncIterable[int]:
            yield len(self.name)

        @inner.post("/items")
        async def items(self, item: Item, unit: Annotated[str, Depends(unit)]) -> str:
            return await self.describe(f"{item.count} {unit}")

        @serve.batch
        async def describe(self, texts):
            return [f"{self.name} has {text}" for text in texts]

    outer.include_router(inner, prefix="/inner")
    api.include_router(outer, prefix="/outer")
    api.url_path_for("items")  # Fills FastAPI's caches.
    app = Model.bind("Ada")

    if __name__ == "__main__":
        from muster.serve import _pickling
        open("pickle", "wb").write(_pickling.dumps(app))
"""


@pytest.fixture(scope="module", params=["imported", "pickled"])
def host(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    if request.param == "imported":
        files, source = {"main": MAIN}, code()
    else:
        subprocess.run([sys.executable, "-c", textwrap.dedent(MAIN)], cwd=folder, check=True)
        files, source = {}, code("", pickle_file=str(folder / "pickle"))
    with Host(folder, **files) as host:
        yield host.serve(code=source)
        host.process.send_signal(signal.SIGTERM)
        assert host.process.wait(PATIENCE_S) == 0
        assert host.log().endswith("lifespan ended\ndeleted\n")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/", "Ada"),
        ("/again/3", ["Ada", 3]),
        ("/inherited", "Ada"),
        ("/static?word=hi", "hi"),
        ("/function", "open"),
        ("/lines", 3),
    ],
)
def test_routes_get_the_instance(host, path, expected):
    reply = host.get(path)
    assert (reply.json(), reply.headers["X-Stamp"]) == (expected, "red")


def test_included_routers_keep_their_bodies_and_dependencies(host):
    path = "/outer/inner/items"
    assert request(host.port, "POST", path, {"count": 2}).json() == "Ada has 2 apples"
    assert request(host.port, "POST", path, {"count": "many"}).status == 422


def test_docs_work_under_a_prefix_and_do_not_mention_self(host):
    prefix = {"X-Forwarded-Prefix": "/shop"}
    assert "/shop/openapi.json" in host.get("/docs", prefix).text
    schema = host.get("/openapi.json", prefix)
    assert schema.json()["servers"] == [{"url": "/shop"}]
    assert "/outer/inner/items" in schema.json()["paths"]
    assert '"self"' not in schema.text


@pytest.mark.parametrize("given", ["raw", "lambda: raw"])
def test_any_asgi_app_or_its_builder_serves(tmp_path, given):
    main = f"""
        from muster import serve

        async def raw(scope, receive, send):
            assert scope["type"] == "http"
            if scope["path"] == "/silent":
                return
            await send({{"type": "http.response.start", "status": 201}})
            await send({{"type": "http.response.body", "body": b"raw"}})

        @serve.deployment
        @serve.ingress({given})
        class Model: ...
        app = Model.bind()
    """
    with Host(tmp_path, main=main) as host:
        reply = host.serve().get()
        assert (reply.status, reply.text) == (201, "raw")
        assert host.get("/silent").status == 500


@pytest.mark.parametrize("path", ["/route", "/loop"])
def test_a_cancelled_request_counts_until_its_thread_ends(tmp_path, path):
    main = """
        import asyncio, threading
        from fastapi import Depends, FastAPI
        from fastapi.concurrency import run_in_threadpool
        from muster import serve

        api, gate = FastAPI(), threading.Event()

        async def session():
            try:
                yield
            finally:
                await asyncio.sleep(0.001)
                print("cleaned up")

        @api.get("/route", dependencies=[Depends(session)])
        def work():
            print("working")
            gate.wait()

        @api.get("/loop", dependencies=[Depends(session)])
        async def loop():
            while True:
                await run_in_threadpool(work)

        @serve.deployment
        @serve.ingress(api)
        class Model:
            def reconfigure(self, config):
                gate.set()

        app = Model.bind()
    """
    with Host(tmp_path, main=main) as host:
        host.serve(settings=settings(max_ongoing_requests=1))
        with host.open_request(path, method="GET") as connection:
            host.wait_for_log("working")
            connection.shutdown(socket.SHUT_WR)
            assert connection.recv(1) == b""
        assert [host.get("/docs").status for _ in range(3)] == [503] * 3
        host.configure("open the gate", max_ongoing_requests=1)
        host.wait_for_log("cleaned up")
        wait_for(lambda: host.get("/docs").status == 200, "room")
        assert host.log() == "working\ncleaned up\n"


def test_a_failed_lifespan_fails_the_start(tmp_path):
    main = """
        import contextlib
        from starlette.applications import Starlette
        from muster import serve

        @contextlib.asynccontextmanager
        async def lifespan(app):
            raise OSError("no database")
            yield

        @serve.deployment
        @serve.ingress(Starlette(lifespan=lifespan))
        class Model: ...
        app = Model.bind()
    """
    with Host(tmp_path, main=main) as host:
        host.order_to_serve()
        error = host.receive()["error"]
        assert 'main.py", line 8, in lifespan' in error
        assert error.endswith("OSError: no database")
