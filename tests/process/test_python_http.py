"""The host as an HTTP and ASGI server, under an application that uses no framework."""

import contextlib
import random
import resource
import socket

import psutil
import pytest

from gateway_rig import Wire
from harness import PATIENCE_S, wait_for
from python_host import Host

MAIN = """
    import asyncio, contextvars
    from muster import serve

    seen = contextvars.ContextVar("seen", default=b"")
    HEADS = {
        "/coded": (200, [(b"Transfer-Encoding", b"chunked"), (b"Content-Length", b"2")]),
        "/closing": (200, [(b"Connection", b"Close")]),
        "/split": (200, [(b"a", b"b\\r\\nset-cookie: c")]),
        "/named": (200, [(b"a: b", b"c")]),
        "/interim": (103, []),
        "/204": (204, []),
        "/304": (304, [(b"content-length", b"9")]),
        "/later": (200, [(b"content-length", b"2")]),
        "/long": (200, [(b"content-length", b"1")]),
        "/short": (200, [(b"content-length", b"3")]),
    }

    async def raw(scope, receive, send):
        assert scope["type"] == "http"
        path, body = scope["path"], bytearray(b"ok")
        if path == "/echo":
            body[:] = seen.get()
            seen.set(b"an earlier request's")
            await asyncio.sleep(0.01)  # Meanwhile a large body stops the reading.
            while (event := await receive())["more_body"]:
                body += event["body"]
            body += event["body"]
        status, headers = HEADS.get(path, (200, []))
        await send({"type": "http.response.start", "status": status, "headers": iter(headers)})
        if path == "/later":
            await send({"type": "http.response.body", "more_body": True})
            await receive()
        try:
            while path == "/endless":
                await send({"type": "http.response.body", "body": bytes(1000), "more_body": True})
        except asyncio.CancelledError:
            print("cancelled", scope["method"])
            raise
        await send({"type": "http.response.body", "body": bytes(body)})
        print("went on after", path)

    @serve.deployment
    @serve.ingress(raw)
    class Model: ...
    app = Model.bind()
"""


@pytest.fixture(scope="module", params=[(), ("uvloop",)], ids=["compiled", "pure"])
def host(request, tmp_path_factory):
    with Host(tmp_path_factory.mktemp("app"), without=request.param, main=MAIN) as host:
        yield host.serve()


def dial(host):
    return contextlib.closing(Wire(socket.create_connection(("127.0.0.1", host.port), PATIENCE_S)))


@pytest.fixture
def wire(host):
    with dial(host) as wire:
        yield wire


def test_the_local_socket_serves_too(host):
    local = socket.socket(socket.AF_UNIX)
    local.connect(f"\0muster/replica/127.0.0.1:{host.port}")
    with contextlib.closing(Wire(local)) as wire:
        assert wire.ask().reply().body == b"ok"


def test_large_bodies_arrive_whole_and_leave_no_context_behind(wire):
    body = random.Random(1).randbytes(3_000_000)
    assert wire.ask("POST", "/echo", body=body.decode("latin-1")).reply().body == body
    wire.ask("POST", "/echo", "Transfer-Encoding: chunked").send_chunk(body).send_chunk(b"")
    assert wire.reply().body == body


def test_requests_that_come_together_are_answered_in_order(wire):
    post = "POST {} HTTP/1.1\r\nContent-Length: 3\r\n\r\n{}".format
    wire.send(post("/echo", "one") + post("/unread", "two") + post("/echo", "six")[:20])
    assert [wire.reply().body for _ in range(2)] == [b"one", b"ok"]
    assert wire.send(post("/echo", "six")[20:]).reply().body == b"six"


def test_a_body_that_comes_after_its_reply_is_dropped(wire):
    assert wire.ask("POST", "/", "Content-Length: 1000000").reply().body == b"ok"
    assert wire.send(bytes(1_000_000)).ask("POST", "/echo", body="next").reply().body == b"next"


def test_only_a_handler_that_reads_asks_for_the_body(wire):
    headers = "Expect: 100-Continue", "Content-Length: 2"
    assert wire.ask("POST", "/echo", *headers).head().status == 100
    assert wire.send("hi").reply().body == b"hi"
    assert wire.ask("POST", "/", *headers).head().status == 200


def test_the_applications_transfer_encoding_is_ignored(wire):
    reply = wire.ask("GET", "/coded").reply()
    assert (reply.headers["Transfer-Encoding"], reply.body) == (None, b"ok")


@pytest.mark.parametrize("path", ["/split", "/named", "/interim", "/long", "/short"])
def test_a_reply_that_http_forbids_becomes_a_500(host, wire, path):
    assert wire.ask("GET", path).reply().status == 500
    assert f"(GET {path!r}) failed" in host.log()
    assert wire.ask().reply().body == b"ok"


@pytest.mark.parametrize("status", [204, 304])
def test_a_body_that_the_status_forbids_is_dropped_and_the_app_goes_on(host, wire, status):
    assert wire.ask("GET", f"/{status}").head().status == status
    assert wire.ask().reply().body == b"ok"
    host.wait_for_log(f"went on after /{status}")


def test_an_empty_part_of_a_body_sends_the_head(wire):
    assert wire.ask("POST", "/later", "Content-Length: 1").head().status == 200
    assert wire.send("x").reader.read(2) == b"ok"


def test_an_endless_reply_to_a_head_request_is_cancelled(host, wire):
    assert wire.ask("HEAD", "/endless").head().status == 200
    host.wait_for_log("cancelled HEAD")
    assert wire.ask().reply().body == b"ok"
    assert "(HEAD '/endless') failed" not in host.log()


@pytest.mark.parametrize("request_", [("/closing",), ("/", "Connection: TE, close")])
def test_either_side_may_ask_to_close(wire, request_):
    assert wire.ask("GET", *request_).reply().headers["Connection"] == "close"
    assert wire.rest() == b""


@pytest.mark.parametrize(
    "text",
    [
        "hello\r\n\r\n",
        "GET /" + "a" * ((256 << 10) - 4),
        "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nno size\r\n",
    ],
    ids=["line", "size", "chunk"],
)
def test_a_malformed_request_is_refused(wire, text):
    reply = wire.send(text).reply()
    assert (reply.status, reply.body[:14], wire.rest()) == (400, b"Malformed HTTP", b"")


def test_a_stream_that_never_waits_ends_with_its_reader(host, wire):
    assert wire.ask("GET", "/endless").head().status == 200
    assert host.get().body == b"ok"  # So the stream is waiting for room.
    wire.reset()
    host.configure(max_ongoing_requests=1)
    wait_for(lambda: host.get().status == 200, "the stream to end")
    host.configure()


def test_a_connection_waits_while_there_is_no_descriptor_for_it(host):
    process = psutil.Process(host.process.pid)
    usual = process.rlimit(resource.RLIMIT_NOFILE)
    process.rlimit(resource.RLIMIT_NOFILE, (3, usual[1]))
    with dial(host) as wire:
        wire.ask()
        try:
            host.wait_for_log("cannot accept a connection for now")
        finally:
            process.rlimit(resource.RLIMIT_NOFILE, usual)
        assert wire.reply().body == b"ok"
