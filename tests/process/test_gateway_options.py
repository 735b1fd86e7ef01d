"""WebSockets, the root path and backpressure, byte by byte."""

import pytest

pytest_plugins = ["gateway_rig"]

UPGRADE = ("Connection: keep-alive, Upgrade", "Upgrade: WebSocket")
SWITCH = "HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n"


def test_a_websocket_passes_bytes_both_ways_and_holds_its_replica(gateway):
    replica = gateway.serve(room=1)
    client = gateway.client().ask("GET", "/", *UPGRADE).send("early")
    server = replica.accept()
    headers = server.head().headers
    assert (headers["Connection"], headers["Upgrade"]) == ("Upgrade", "websocket")
    server.send(SWITCH + "first")
    head = client.head()
    assert (head.status, head.headers["Upgrade"]) == (101, "websocket")
    assert (client.reader.read(5), server.reader.read(5)) == (b"first", b"early")

    waiting = gateway.ask()
    assert not replica.is_dialled()
    server.send("last").close()
    assert client.rest() == b"last"
    replica.accept().answer()
    assert waiting.reply().status == 200
    assert ' "/" 101 ' in gateway.access_log(2)[0]


@pytest.mark.parametrize("leave", ["close", "reset"])
def test_a_client_that_leaves_ends_its_websocket(gateway, leave):
    replica = gateway.serve()
    client = gateway.client().ask("GET", "/", *UPGRADE)
    server = replica.accept()
    server.head()
    server.send(SWITCH)
    client.head()
    operator = gateway.link()
    assert operator.split(active="main")["main"][0] == 1
    getattr(client, leave)()
    assert server.rest() == b""
    assert operator.split(active="main")["main"][0] == 0


def test_what_follows_a_denied_websocket_is_routed_like_any_request(gateway):
    replica = gateway.serve(prefix="/a")
    client = gateway.client().ask("GET", "/a", *UPGRADE).ask("GET", "/elsewhere")
    server = replica.accept()
    server.head()
    server.answer(status="403 Forbidden")
    assert [client.reply().status, client.reply().status] == [403, 404]
    assert server.rest() == b""


def test_a_replica_may_not_switch_protocols_unasked(gateway):
    replica = gateway.serve()
    client = gateway.client().ask("POST", "/", *UPGRADE, body="x")
    server = replica.accept()
    assert server.request()[0].headers["Upgrade"] is None
    server.send(SWITCH)
    assert client.reply().status == 502


@pytest.mark.parametrize(
    ("prefix", "path", "target", "forwarded"),
    [("/a", "/api/a/b?c", "/b?c", "/api/a"), ("/", "/api", "/", "/api")],
)
def test_the_root_path_goes_before_the_prefix(rig, prefix, path, target, forwarded):
    replica = rig.start(root_path="/api").serve(prefix=prefix)
    rig.client().ask("GET", path)
    head = replica.accept().head()
    assert (head.target, head.headers["X-Forwarded-Prefix"]) == (target, forwarded)


def test_only_health_probes_may_leave_out_the_root_path(rig):
    rig.start(root_path="/api").serve()
    for path in ("/", "/apiary", "/xyz/a", "/-/routes"):
        reply = rig.get(path)
        assert (reply.status, "root_path, '/api'" in reply.text) == (404, True)
    assert rig.get("/api/-/routes").json() == {"/": "app"}
    assert [rig.get(path).text for path in ("/-/healthz", "/api/-/healthz")] == ["success"] * 2


@pytest.mark.parametrize(
    ("backpressure", "status", "retry_after"),
    [({}, 503, None), ({"status_code": 429, "retry_after_s": 3}, 429, "3")],
)
def test_a_full_queue_answers_as_configured(gateway, backpressure, status, retry_after):
    gateway.controller.route(max_queued_requests=1, backpressure=backpressure)
    gateway.ask()
    reply = gateway.get()
    assert (reply.status, reply.headers["Retry-After"]) == (status, retry_after)
    assert "backpressure" in reply.text

    gateway.controller.route(unavailable="It failed.", backpressure=backpressure)
    reply = gateway.get()
    assert (reply.status, reply.headers["Retry-After"]) == (503, None)
