"""How the host serves requests, with its compiled extras and without them."""

import contextlib
import http.client
import signal

import pytest

from harness import PATIENCE_S, wait_for
from python_host import Host, read_until

MAIN = """
    import asyncio, dataclasses, datetime, os
    import numpy
    from starlette.background import BackgroundTask
    from starlette.responses import Response, StreamingResponse
    from muster import serve

    @dataclasses.dataclass
    class Point:
        x: numpy.float32
        day: datetime.date

    VALUES = {
        "text": "héllo",
        "bytes": b"\\x00\\xff",
        "none": None,
        "dict": {"a": [1, True, None]},
        "array": {"a": numpy.eye(2, dtype=int), "error": KeyError(1)},
        "dataclass": [Point(numpy.float32(0.5), datetime.date(2020, 1, 2))],
    }

    @serve.deployment
    class Model:
        def __init__(self):
            self.gate = asyncio.Event()

        async def __call__(self, request):
            return await getattr(self, request.url.path.split("/")[-1] or "where")(request)

        async def value(self, request):
            return VALUES[request.url.query]

        async def where(self, request):
            keys = "path", "root_path", "scheme", "client"
            return [request.scope["raw_path"].decode(), *map(request.scope.get, keys)]

        app = where

        async def fail(self, request):
            raise {"exit": SystemExit, "error": LookupError}[request.url.query]("the secret")

        async def wait(self, request):
            await request.body()
            print("waiting", request.url.query)
            try:
                await self.gate.wait()
            except asyncio.CancelledError:
                print("cancelled", request.url.query)
                raise

        async def release(self, request):
            self.gate.set()
            self.gate.clear()

        async def stream(self, request):
            async def chunks():
                yield "first"
                await self.gate.wait()
                if request.url.query:
                    raise LookupError("mid-stream")
                yield "second"
            return StreamingResponse(chunks())

        async def background(self, request):
            async def finish():
                await self.gate.wait()
                print("background done")
            return Response("sent", background=BackgroundTask(finish))

        async def lingering(self, request):
            async def chunks():
                yield "sent"
                await self.gate.wait()
                raise LookupError(f"clean-up {request.url.query}")
            return StreamingResponse(chunks(), headers={"content-length": "4"})

        async def unread(self, request):
            print("not reading")
            try:
                await self.gate.wait()
            finally:
                print("never read")

        async def fork(self, request):
            theirs, ours = os.pipe()
            if os.fork() == 0:
                os.close(ours)
                os.read(theirs, 1)  # Until the host ends.
                os._exit(0)

    app = Model.bind()
"""


@pytest.fixture(scope="module", params=[(), ("uvloop",)], ids=["compiled", "pure"])
def shared_host(request, tmp_path_factory):
    with Host(tmp_path_factory.mktemp("app"), without=request.param, main=MAIN) as host:
        yield host.serve()


@pytest.fixture
def host(shared_host):
    yield shared_host
    shared_host.configure(max_ongoing_requests=5)
    shared_host.get("/release")


@pytest.mark.parametrize(
    ("name", "content_type", "body"),
    [
        ("text", "text/plain; charset=utf-8", "héllo".encode()),
        ("bytes", "text/plain", b"\x00\xff"),
        ("none", "text/plain", b""),
        ("dict", "application/json", b'{"a":[1,true,null]}'),
        ("array", "application/json", b'{"a":[[1,0],[0,1]],"error":"1"}'),
        ("dataclass", "application/json", b'[{"x":0.5,"day":"2020-01-02"}]'),
    ],
)
def test_results_are_encoded_as_ray_does(host, name, content_type, body):
    reply = host.get(f"/value?{name}")
    assert (reply.status, reply.headers["Content-Type"], reply.body) == (200, content_type, body)


@pytest.mark.parametrize("kind", ["error", "exit"])
def test_a_failure_is_logged_and_the_connection_stays_usable(host, kind):
    connection = http.client.HTTPConnection("127.0.0.1", host.port, timeout=PATIENCE_S)
    connection.auto_open = False
    connection.connect()
    with contextlib.closing(connection):
        for _ in range(2):
            connection.request("GET", f"/fail?{kind}", headers={"X-Request-ID": f"id-{kind}"})
            reply = connection.getresponse()
            assert (reply.status, reply.read()) == (500, b"Internal Server Error")
    logged = host.log().partition(f"id-{kind}")[2]
    assert "in fail" in logged
    assert "the secret" in logged


def test_the_scope_is_restored_from_the_gateways_headers(host):
    headers = {
        "X-Forwarded-Prefix": "/caf%C3%A9",
        "X-Forwarded-For": "10.0.0.1, 10.0.0.2",
        "X-Forwarded-Proto": "https",
    }
    assert host.get("/a%20b/where", headers).json() == [
        *("/caf%C3%A9/a%20b/where", "/café/a b/where", "/café"),
        *("https", ["10.0.0.2", 0]),
    ]
    prefix = {"X-Forwarded-Prefix": "/app"}
    assert host.get("/", prefix).json()[1] == "/app/"
    assert host.get("/", prefix | {"X-Muster-Bare-Prefix": "1"}).json()[1] == "/app"
    assert host.get("/").json()[1:3] == ["/", ""]


@pytest.mark.parametrize(
    ("sent", "scheme"),
    [("HTTPS, http", "https"), ("wss", "https"), ("ws", "http"), ("https://a.test/?", "http")],
)
def test_the_scheme_is_one_of_two_whatever_was_forwarded(host, sent, scheme):
    assert host.get("/", {"X-Forwarded-Proto": sent}).json()[3] == scheme


def test_takes_a_head_larger_than_the_gateways_limit(host):
    assert host.get("/where", {"Cookie": "c" * 70_000}).status == 200


def test_a_stream_is_not_buffered(host):
    with host.open_request("/stream") as connection:
        assert b"second" not in read_until(connection, b"first")
        host.get("/release")
        assert b"second" in read_until(connection, b"0\r\n\r\n")


def test_a_head_request_does_not_wait_for_its_stream(host):
    with host.open_request("/stream", method="HEAD") as connection:
        assert read_until(connection, b"\r\n\r\n").startswith(b"HTTP/1.1 200")
        connection.sendall(b"GET /value?dict HTTP/1.1\r\nHost: test\r\n\r\n")
        assert b"first" not in read_until(connection, b"null]}")


def test_a_failed_stream_is_cut_and_not_ended(host):
    with host.open_request("/stream?fail") as connection:
        read_until(connection, b"first\r\n")
        host.get("/release")
        assert connection.recv(100) == b""
    assert "mid-stream" in host.log()


def test_a_failed_stream_is_cut_though_a_forked_child_has_its_socket(host):
    with host.open_request("/stream?fail") as connection:
        read_until(connection, b"first\r\n")
        assert host.get("/fork").status == 200
        host.get("/release")
        assert connection.recv(100) == b""


def test_a_counted_stream_frees_its_connection_and_still_runs_its_clean_up(host):
    with host.open_request("/lingering?counted") as connection:
        read_until(connection, b"sent")
        connection.sendall(b"GET /value?dict HTTP/1.1\r\nHost: test\r\n\r\n")
        read_until(connection, b"null]}")
        host.get("/release")
        host.wait_for_log("clean-up counted")
        connection.sendall(b"GET /value?dict HTTP/1.1\r\nHost: test\r\n\r\n")
        read_until(connection, b"null]}")


def test_a_request_with_no_room_is_refused_before_user_code(host):
    host.configure(max_ongoing_requests=2)
    with host.open_request("/wait?one"), host.open_request("/wait?two"):
        host.wait_for_log("waiting one")
        host.wait_for_log("waiting two")
        refusal = host.get("/wait?three")
        assert (refusal.status, refusal.headers["X-Muster-Refused"]) == (503, "1")
        host.configure(max_ongoing_requests=3)
        assert host.get("/where").status == 200
    assert "waiting three" not in host.log()


def test_a_crowd_that_arrives_at_once_all_runs_at_once(host):
    host.configure(max_ongoing_requests=200)
    with contextlib.ExitStack() as stack:
        crowd = [stack.enter_context(host.open_request("/where")) for _ in range(150)]
        for connection in crowd:
            read_until(connection, b"]]")
        host.process.send_signal(signal.SIGSTOP)
        try:
            for connection in crowd:
                connection.sendall(b"GET /wait?crowd HTTP/1.1\r\nHost: test\r\n\r\n")
        finally:
            host.process.send_signal(signal.SIGCONT)
        wait_for(lambda: host.log().count("waiting crowd") == len(crowd), "all to begin")
        host.get("/release")
        for connection in crowd:
            assert read_until(connection, b"\r\n\r\n").startswith(b"HTTP/1.1 200")


@pytest.mark.parametrize("path", ["/background", "/lingering"])
def test_room_is_free_once_the_last_byte_is_sent(host, path):
    host.configure(max_ongoing_requests=1)
    wait_for(lambda: host.get("/where").status == 200, "earlier requests to end")
    with host.open_request(path) as connection:
        read_until(connection, b"sent")
        assert host.get("/release").status == 200
        connection.sendall(b"GET /where HTTP/1.1\r\nHost: test\r\n\r\n")
        read_until(connection, b"HTTP/1.1 200")


@pytest.mark.parametrize("size", [0, 100_000, 3_000_000])
def test_hanging_up_cancels_the_handler_and_frees_its_room(host, size):
    with host.open_request(f"/wait?size={size}", b"x" * size):
        host.wait_for_log(f"waiting size={size}")
    host.wait_for_log(f"cancelled size={size}")
    host.configure(max_ongoing_requests=1)
    assert host.get("/where").status == 200
    assert "CancelledError" not in host.log()


def test_hanging_up_cancels_a_handler_that_has_not_asked_for_its_large_body(host):
    with host.open_request("/unread", b"x" * (128 << 10), length=1 << 20):
        host.wait_for_log("not reading")
    host.wait_for_log("never read")


def test_hanging_up_after_the_reply_spares_its_background_task(host):
    done = host.log().count("background done")
    assert host.get("/background").text == "sent"
    host.ask("check_health")
    host.get("/release")
    wait_for(lambda: host.log().count("background done") > done, "the background task")
