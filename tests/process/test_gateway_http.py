"""The gateway's HTTP, byte for byte."""

import contextlib
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_for

pytest_plugins = ["gateway_rig"]

POST = "POST / HTTP/1.1\r\nHost: a\r\n"
CHUNKED = POST + "Transfer-Encoding: chunked\r\n\r\n"
MALFORMED = {
    "not HTTP": ("\x16\x03\x01\x02\x00\x01", 400),
    "bare line feeds": ("GET / HTTP/1.1\nHost: a\n\n", 400),
    "HTTP/2": ("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 400),
    "space in the path": ("GET /a b HTTP/1.1\r\nHost: a\r\n\r\n", 400),
    "no path": ("GET a HTTP/1.1\r\nHost: a\r\n\r\n", 400),
    "no host": ("GET / HTTP/1.1\r\n\r\n", 400),
    "bad host": ("GET / HTTP/1.1\r\nHost: a b/c\r\n\r\n", 400),
    "raw UTF-8 in the query": ("GET /?q=\xc3\xa9 HTTP/1.1\r\nHost: a\r\n\r\n", 400),
    "space before a colon": (POST + "Content-Length : 1\r\n\r\nx", 400),
    "two lengths": (POST + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nxx", 400),
    "length and chunks": (POST + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n", 400),
    "unknown coding": (POST + "Transfer-Encoding: gzip\r\n\r\n", 400),
    "bad chunk size": (CHUNKED + "zz\r\nhi\r\n0\r\n\r\n", 400),
    "chunk past its size": (CHUNKED + "2\r\nhello\r\n0\r\n\r\n", 400),
    "huge header": (POST + "X: " + "a" * 2_000_000 + "\r\n\r\n", 431),
    "many headers": (POST + "X: a\r\n" * 300 + "\r\n", 431),
    "huge Connection": (POST + "Connection: " + "a," * 600 + "close\r\n\r\n", 431),
    "huge path": ("GET /" + "a" * 70_000 + " HTTP/1.1\r\nHost: a\r\n\r\n", 414),
}


def test_malformed_requests_get_a_4xx_and_reach_no_replica(gateway):
    replica = gateway.serve()
    for name, (text, status) in MALFORMED.items():
        client = gateway.client().send(text + "GET /smuggled HTTP/1.1\r\nHost: a\r\n\r\n")
        reply = client.reply()
        assert (reply.status, reply.headers["Connection"]) == (status, "close"), name
        assert client.rest() == b"", name
    assert not replica.is_dialled()


def test_a_bad_chunk_that_comes_late_is_not_passed_on(gateway):
    replica = gateway.serve()
    client = gateway.client().send(CHUNKED).send_chunk(b"good")
    server = replica.accept()
    server.head()
    assert server.chunk() == b"good"
    client.send("bad\x00\r\n")
    assert client.reply().status == 400
    assert server.rest() == b""


def test_headers_are_rewritten_both_ways(gateway):
    replica = gateway.serve(prefix="/chat")
    client = gateway.client().ask(
        "GET",
        "/chat/a%20b?q=1",
        *("Connection: X-Hop", "X-Hop: 1", "Upgrade: h2c", "X-Kept: 1"),
        *("X-Forwarded-Prefix: /evil", "X-Forwarded-For: 192.0.2.1"),
    )
    server = replica.accept()
    head = server.head()
    request_id = head.headers["X-Request-ID"]
    assert uuid.UUID(request_id).version == 4
    assert head.line == "GET /a%20b?q=1 HTTP/1.1"
    assert dict(head.headers) == {
        "Host": "test",
        "X-Kept": "1",
        "X-Forwarded-For": "192.0.2.1, 127.0.0.1",
        "X-Forwarded-Proto": "http",
        "X-Forwarded-Prefix": "/chat",
        "X-Request-ID": request_id,
    }
    server.answer("hi", "Keep-Alive: timeout=5", "X-Request-ID: other", "X-Kept: 2")
    reply = client.reply()
    assert reply.headers.get_all("X-Request-ID") == [request_id]
    assert sorted(reply.headers) == ["Content-Length", "Date", "X-Kept", "X-Request-ID"]


def test_pipelined_requests_are_answered_in_order_on_one_connection_each_side(gateway):
    replica = gateway.serve(prefix="/a")
    get = "GET {} HTTP/1.1\r\nHost: a\r\n\r\n".format
    post = "POST /missing HTTP/1.1\r\nHost: a\r\nContent-Length: 4\r\n\r\nbody\r\n"
    client = gateway.client().send(get("/a/1") + post + get("/-/healthz") + get("/a/2"))
    server = replica.accept()
    for _ in range(2):
        server.answer(server.head().target)
    replies = [client.reply() for _ in range(4)]
    assert [reply.status for reply in replies] == [200, 404, 200, 200]
    assert (replies[0].text, replies[3].text) == ("/1", "/2")


def test_a_request_may_come_a_byte_at_a_time(gateway):
    replica = gateway.serve()
    client = gateway.client()
    for byte in CHUNKED + "2;x=y\r\nhi\r\n0\r\nTrailer: t\r\n\r\n":
        client.send(byte)
        gateway.get("/-/healthz")
    server = replica.accept()
    assert server.request()[1] == b"hi"
    server.answer()
    assert client.reply().text == "ok"


def test_bodies_stream_both_ways_at_once(gateway):
    replica = gateway.serve()
    client = gateway.client().send(CHUNKED)
    server = replica.accept()
    server.head()
    server.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
    assert client.head().status == 200
    for word in (b"one", b"two", b""):
        client.send_chunk(word)
        server.send_chunk(server.chunk().upper())
        assert client.chunk() == word.upper()
    client.ask("GET", "/next")
    assert server.head().target == "/next"


def flood(wire, most):
    """Sends until the other side takes no more, and returns how much that was."""
    wire.socket.settimeout(0.3)
    sent = 0
    with contextlib.suppress(TimeoutError):
        while sent < most:
            sent += wire.socket.send(bytes(min(1 << 20, most - sent)))
    wire.socket.settimeout(None)
    return sent


@pytest.mark.parametrize("direction", ["up", "down"])
def test_a_slow_reader_holds_back_the_sender(gateway, direction):
    size = 96 << 20
    replica = gateway.serve()
    length = [f"Content-Length: {size}"] if direction == "up" else []
    client = gateway.client().ask("POST", "/", *length)
    server = replica.accept()
    server.head()
    sender, reader = (client, server) if direction == "up" else (server, client)
    if direction == "down":
        server.send(f"HTTP/1.1 200 OK\r\nContent-Length: {size}\r\n\r\n")
        client.head()

    sent = flood(sender, size)
    assert sent < size // 2
    with ThreadPoolExecutor() as pool:
        pool.submit(sender.send, bytes(size - sent))
        assert len(reader.reader.read(size)) == size


def test_the_gateway_serves_on_while_neither_side_reads(gateway):
    size = 96 << 20
    replica = gateway.serve()
    client = gateway.client().ask("POST", "/", f"Content-Length: {size}")
    server = replica.accept()
    server.send(f"HTTP/1.1 200 OK\r\nContent-Length: {size}\r\n\r\n")
    assert flood(client, size) + flood(server, size) < size
    assert gateway.get("/-/healthz").status == 200


def test_replies_without_a_body_keep_both_connections(gateway):
    replica = gateway.serve()
    client = gateway.client().ask("HEAD")
    server = replica.accept()
    server.head()
    server.send("HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n")
    server.send("HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\n")
    assert client.head().headers["Link"] == "</a>"
    assert client.head().headers["Content-Length"] == "7"
    for status in (204, 304):
        client.ask()
        server.head()
        server.send(f"HTTP/1.1 {status} Nothing\r\n\r\n")
        head = client.head()
        assert (head.status, head.headers["Transfer-Encoding"]) == (status, None)
    client.ask("HEAD", "/-/healthz").ask("GET", "/-/healthz")
    assert client.head().headers["Content-Length"] == "7"
    assert client.reply().text == "success"


def test_a_reply_that_ends_by_closing_is_chunked(gateway):
    replica = gateway.serve()
    client = gateway.client().ask()
    server = replica.accept()
    server.head()
    server.send("HTTP/1.0 200 OK\r\n\r\nall of it").close()
    assert client.reply().text == "all of it"
    assert client.ask("GET", "/-/healthz").reply().status == 200


def test_an_http_1_0_client_gets_no_chunks(gateway):
    replica = gateway.serve()
    client = gateway.client().send("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")
    server = replica.accept()
    assert server.head().headers["Host"] == "localhost"
    server.answer()
    assert client.reply().headers["Connection"] == "keep-alive"

    client.send("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")
    server.head()
    server.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n")
    assert client.head().headers["Connection"] == "close"
    assert client.rest() == b"hi"


def test_a_cut_reply_never_looks_whole(gateway):
    replica = gateway.serve()

    def begin(version, framing):
        client = gateway.client().send(f"GET / HTTP/{version}\r\nHost: a\r\n\r\n")
        server = replica.accept()
        server.head()
        server.send(f"HTTP/1.1 200 OK\r\n{framing}\r\n")
        assert client.head().status == 200
        return client, server

    client, server = begin("1.1", "Transfer-Encoding: chunked\r\n")
    server.send_chunk(b"half").close()
    assert client.rest() == b"4\r\nhalf\r\n"

    client, server = begin("1.1", "")
    server.reset()
    assert client.rest() == b""

    client, server = begin("1.0", "Transfer-Encoding: chunked\r\n")
    server.close()
    with pytest.raises(ConnectionResetError):
        client.rest()
    assert all(line.endswith(" cut") for line in gateway.access_log(3))


def test_a_reply_that_is_not_http_gives_502(gateway):
    replica = gateway.serve()
    client = gateway.client().ask()
    replica.accept().send("SSH-2.0-OpenSSH\r\n")
    assert client.reply().status == 502


def test_an_early_reply_reaches_a_client_that_is_still_sending(gateway):
    size = 32 << 20
    replica = gateway.serve()
    client = gateway.client().ask("POST", "/", f"Content-Length: {size}")
    with ThreadPoolExecutor() as pool:
        upload = pool.submit(client.send, bytes(size))
        server = replica.accept()
        server.head()
        server.answer("too large", status="413 Too Large").close()
        upload.result()
    assert client.reply().text == "too large"
    assert client.ask("GET", "/-/healthz").reply().status == 200


def test_expect_continue_is_answered_only_for_a_request_that_has_a_route(gateway):
    replica = gateway.serve(prefix="/a")
    waiting = ("Expect: 100-continue", "Content-Length: 2")
    client = gateway.client().ask("POST", "/a", *waiting)
    assert client.head().status == 100
    client.send("hi")
    server = replica.accept()
    head, body = server.request()
    assert (head.headers["Expect"], body) == (None, b"hi")
    server.answer()
    assert client.reply().status == 200

    reply = client.ask("POST", "/b", *waiting).reply()
    assert (reply.status, reply.headers["Connection"]) == (404, "close")
    assert gateway.client().ask("GET", "/a", "Expect: wonders").reply().status == 417


def test_idle_connections_and_slow_heads_are_bounded(rig):
    gateway = rig.start(keep_alive_timeout=1000)
    gateway.serve()
    silent = gateway.client()
    slow = gateway.client().send("GET / HTTP/1.1\r\nHost")
    idle = gateway.client().ask("GET", "/-/healthz")
    assert idle.reply().status == 200
    assert slow.reply().status == 408
    assert (silent.rest(), slow.rest(), idle.rest()) == (b"", b"", b"")


def test_clients_past_the_descriptor_limit_wait_and_are_served(rig):
    gateway = rig.start(descriptors=80)
    replica = gateway.serve(room=1)
    clients = [gateway.client().ask("GET", f"/{n}", "Connection: close") for n in range(100)]
    log = gateway.state_dir / "logs" / "gateway.log"
    wait_for(lambda: "new clients must wait" in log.read_text(), "the warning")
    gateway.controller.route(replica)
    assert (gateway.state_dir / "routes.json").exists()

    for _ in clients:
        server = replica.accept()
        server.answer(server.head().target, "Connection: close")
    assert [client.reply().text for client in clients] == [f"/{n}" for n in range(100)]


def test_idle_connections_give_way_when_descriptors_run_out(rig):
    gateway = rig.start(descriptors=80)
    gateway.serve()
    idle = [gateway.client().ask("GET", "/-/healthz") for _ in range(45)]
    assert all(client.reply().status == 200 for client in idle)
    assert idle[0].rest() == b""


def test_the_access_log_escapes_what_clients_send(gateway):
    replica = gateway.serve(prefix="/a")
    client = gateway.client().ask("GET", '/a/"?token=secret', 'X-Request-ID: my\t"\x9b')
    server = replica.accept()
    server.head()
    server.answer(status="201 Created")
    assert client.reply().headers["X-Request-ID"] == 'my\t"\x9b'
    gateway.get("/-/healthz")
    gateway.get("/b")
    served, missed = gateway.access_log(2)
    assert r' 127.0.0.1 "my\t\"\x9b" "app" "GET" "/a/\"" 201 ' in served
    assert served.endswith("ms replica1")
    assert '"" "GET" "/b" 404 ' in missed


def test_the_access_log_can_be_off(rig):
    gateway = rig.start(access_log=False)
    gateway.get("/")
    gateway.process.terminate()
    gateway.process.wait()
    assert not (gateway.state_dir / "logs" / "access.log").exists()
