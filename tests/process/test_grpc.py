"""gRPC through a whole service, with grpcio as the client."""

import contextlib
import importlib
import os
import queue
import socket
import sys
from pathlib import Path

import grpc
import pytest
from grpc import StatusCode
from grpc_tools import protoc

from certificates import make_certificate
from harness import PATIENCE_S, Muster, free_port, kill, wait_for
from scraping import scrape

pytest_plugins = ["gateway_rig"]

PROTO = """
    syntax = "proto3";
    package shop;

    message Item { string text = 1; bytes data = 2; int64 count = 3; }
    message Names { repeated string names = 1; }

    service Shop {
      rpc Echo(Item) returns (Item);
      rpc Inspect(Item) returns (Item);
      rpc Fail(Item) returns (Item);
      rpc Hang(Item) returns (Item);
      rpc Absent(Item) returns (Item);
      rpc Count(Item) returns (stream Item);
      rpc Sum(stream Item) returns (Item);
      rpc Chat(stream Item) returns (stream Item);
    }
"""
SERVICERS = ["shop_pb2_grpc.add_ShopServicer_to_server", "elsewhere_pb2_grpc.add_to_server"]
CHANNEL_OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]


def app(name):
    code = {"import_path": "grpc_app:build", "args": {"name": name}}
    return {"name": name, "route_prefix": {"a": "/a", "b": "/"}[name], **code}


class Shop(Muster):
    def __init__(self, root):
        super().__init__(root)
        self.write("grpc_app.py", Path(__file__).with_name("grpc_app.py").read_text())
        self.write("shop.proto", PROTO)
        flags = [f"{flag}={self.folder}" for flag in ("-I", "--python_out", "--grpc_python_out")]
        assert protoc.main(["protoc", *flags, "shop.proto"]) == 0
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "path", [str(self.folder), *sys.path])
            self.messages = importlib.import_module("shop_pb2")
            self.stub_class = importlib.import_module("shop_pb2_grpc").ShopStub
        self.grpc_port = free_port()
        self.grpc_address = f"127.0.0.1:{self.grpc_port}"
        self.channel = grpc.insecure_channel(self.grpc_address, CHANNEL_OPTIONS)

    def configure(self, *names, http_options=None, check=True, **grpc_options):
        options = {"port": self.grpc_port, "grpc_servicer_functions": SERVICERS} | grpc_options
        apps = map(app, names)
        return self.deploy(*apps, grpc_options=options, http_options=http_options, check=check)

    def method(self, name):
        return getattr(self.stub_class(self.channel), name)

    def item(self, **fields):
        return self.messages.Item(**fields)

    def call(self, name, request=None, to="a", timeout=PATIENCE_S, **fields):
        request = self.item(**fields) if request is None else request
        return self.method(name)(request, timeout, [("application", to)], wait_for_ready=True)

    def built_in(self, name):
        path = f"/ray.serve.RayServeAPIService/{name}"
        reply = self.channel.unary_unary(path)(b"", PATIENCE_S)
        return list(self.messages.Names.FromString(reply).names)

    def state(self):
        return self.get("/a").json()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with contextlib.closing(Shop(tmp_path_factory.mktemp("grpc"))) as shop, shop.channel:
        shop.start()
        shop.configure("a", "b")
        yield shop


def failure(call, *arguments, **options):
    with pytest.raises(grpc.RpcError) as raised:
        call(*arguments, **options)
    return raised.value.code(), raised.value.details()


def test_the_metadata_chooses_the_application(shop):
    assert [shop.call("Echo", to=name, text="hi").text for name in "ab"] == ["a hi", "b hi"]
    code, details = failure(shop.call, "Echo", to="c")
    assert (code, "Application 'c' not found" in details) == (StatusCode.NOT_FOUND, True)
    code, details = failure(shop.method("Echo"), shop.item())
    assert (code, "metadata not set" in details) == (StatusCode.NOT_FOUND, True)


def test_the_built_in_service(shop):
    assert (shop.built_in("Healthz"), shop.built_in("ListApplications")) == (
        ["success"],
        ["a", "b"],
    )


def test_large_messages_wait_their_turn_and_arrive_whole(shop):
    items = [shop.item(data=os.urandom(size)) for size in (0, 70_000, 200_000, 5 << 20) * 3]
    calls = [shop.method("Echo").future(item, PATIENCE_S, [("application", "a")]) for item in items]
    assert [call.result().data for call in calls] == [item.data for item in items]


def test_the_context_carries_metadata_both_ways(shop):
    metadata = {"application": "a", "request_id": "mine", "multiplexed_model_id": "m1"}
    metadata |= {"colour": "red", "raw-bin": b"\0\xff"}
    options = {"metadata": list(metadata.items()), "compression": grpc.Compression.Gzip}
    reply, call = shop.method("Inspect").with_call(shop.item(text="x" * 200), **options)
    assert reply.text == "red m1"
    expected = {"request_id": "mine", "x" * 200: "ripe", "raw-bin": b"\0\xff"}
    assert dict(call.trailing_metadata()) == expected

    code, details = failure(shop.method("Inspect"), shop.item(text="bad\r\nkey"), **options)
    assert (code, "metadata key" in details) == (StatusCode.INTERNAL, True)


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"text": "no"}, (StatusCode.INTERNAL, "ValueError: no")),
        ({"text": "no", "count": 1}, (StatusCode.INVALID_ARGUMENT, "no")),
        ({"text": "wrapped"}, (StatusCode.ABORTED, "inner")),
        ({"text": "quietly", "count": 1}, (StatusCode.INVALID_ARGUMENT, "100% wrong: ü\n!")),
    ],
)
def test_failures_keep_the_status_that_the_method_set(shop, fields, status):
    assert failure(shop.call, "Fail", **fields) == status


def test_a_long_message_is_shortened_rather_than_lost(shop):
    code, details = failure(shop.call, "Fail", text="ü" * 100_000)
    assert (code, details[:15]) == (StatusCode.INTERNAL, "ValueError: üüü")


def test_only_what_a_service_defines_can_be_called(shop):
    def raw(name, request=b""):
        method = shop.channel.unary_unary(f"/shop.Shop/{name}")
        return failure(method, request, PATIENCE_S, [("application", "a")])

    code, details = raw("Secret")
    assert (code, "No module named 'elsewhere_pb2_grpc'" in details) == (
        StatusCode.UNIMPLEMENTED,
        True,
    )
    assert raw("Absent") == (StatusCode.INTERNAL, "Shop has no method named 'Absent'.")
    assert raw("Echo", b"\xff")[1].startswith("A request is malformed")


def test_calls_are_counted_by_the_methods_that_exist_and_carry_their_trace(shop):
    trace_id = "4bf92f3577b34da6a3ce929d0e0e4736"
    metadata = [("application", "b"), ("traceparent", f"00-{trace_id}-00f067aa0ba902b7-01")]
    shop.method("Echo")(shop.item(), PATIENCE_S, metadata)
    failure(shop.call, "Fail", to="b")
    failure(shop.channel.unary_unary("/shop.Shop/Invented"), b"", PATIENCE_S, metadata)

    def outcomes(name, label):
        found = scrape(shop).find(name, application="b", route="b")
        return {(sample.labels["method"], sample.labels[label]) for sample in found}

    errors = {("/shop.Shop/Fail", "StatusCode.INTERNAL"), ("OTHER", "StatusCode.UNIMPLEMENTED")}
    counted = errors | {("/shop.Shop/Echo", "StatusCode.OK")}
    wait_for(
        lambda: outcomes("ray_serve_num_grpc_requests_total", "status_code") >= counted, "counts"
    )
    assert outcomes("ray_serve_num_grpc_error_requests_total", "error_code") >= errors
    access_log = shop.state_dir / "logs/access.log"
    wait_for(lambda: f" trace={trace_id}" in access_log.read_text(), "the access log")


def test_the_http_port_takes_no_calls(shop):
    headers = {"X-Muster-Grpc": "/shop.Shop/Echo", "Content-Type": "application/grpc"}
    assert "running" in shop.request("POST", "/-/grpc", bytes(5), headers).json()


def test_a_stream_delivers_its_messages_and_then_its_failure(shop):
    assert [item.count for item in shop.call("Count", count=500)] == list(range(500))
    assert list(shop.call("Count", count=0)) == []
    stream = shop.call("Count", count=1, text="late")
    assert next(stream).count == 0
    assert failure(next, stream) == (StatusCode.INTERNAL, "ValueError: late")


def test_a_client_may_stream_and_both_may(shop):
    assert shop.call("Sum", iter([shop.item(data=bytes(50_000))] * 40)).count == 2_000_000
    assert shop.call("Sum", iter([])).count == 0
    said = queue.SimpleQueue()
    replies = shop.call("Chat", iter(said.get, None))
    for word in ("one", "two"):
        said.put(shop.item(text=word))
        assert next(replies).text == word.upper()
    said.put(shop.item(text="bye"))
    assert list(replies) == []
    said.put(None)


def test_a_reader_that_stops_holds_back_its_own_stream_only(shop):
    stream = shop.call("Count", count=10_000, data=bytes(100_000))
    next(stream)
    seen = []

    def has_stopped():
        assert shop.call("Echo").text == "a "
        seen.append(shop.state()["produced"])
        return seen[-5:] == [seen[-1]] * 5

    wait_for(has_stopped, "the stream to wait")
    assert (shop.state()["running"], seen[-1] < 1000) == (1, True)
    stream.cancel()
    wait_for(lambda: shop.state()["running"] == 0, "the generator to be closed")


def test_calls_share_the_queue_with_http_and_are_cancelled_in_it_or_beyond(shop):
    hang = shop.method("Hang")
    calls = [hang.future(shop.item(), None, [("application", "a")]) for _ in range(2 + 40 + 1)]
    [shed] = wait_for(lambda: [call for call in calls if call.done()], "one call too many")
    assert (shed.code(), "backpressure" in shed.details()) == (StatusCode.RESOURCE_EXHAUSTED, True)
    assert shop.get("/a").status == 503
    for call in calls:
        call.cancel()
    wait_for(lambda: shop.get("/a").status == 200, "room in the queue")
    wait_for(lambda: shop.state()["running"] == 0, "the methods to be cancelled")


def test_deadlines_cancel_the_method(shop):
    assert failure(shop.call, "Hang", timeout=0.2)[0] == StatusCode.DEADLINE_EXCEEDED
    wait_for(lambda: shop.state()["running"] == 0, "the method to be cancelled")
    shop.configure("a", "b", request_timeout_s=0.2)
    timed_out = StatusCode.DEADLINE_EXCEEDED, "Request timed out after 0.2s."
    assert failure(shop.call, "Hang") == timed_out
    shop.configure("a", "b")
    wait_for(lambda: shop.state()["running"] == 0, "the method to be cancelled")


def test_what_is_not_http2_is_hung_up_on(shop):
    with socket.create_connection(("127.0.0.1", shop.grpc_port), PATIENCE_S) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nHost: test\r\n\r\n")
        assert connection.makefile("rb").read() == b""
    assert shop.call("Echo").text == "a "


@pytest.mark.parametrize(
    ("method", "headers", "status"),
    [
        ("GET", [], ("415", "12")),
        ("POST", ["content-type: application/grpc-web"], ("415", "12")),
        ("GET", ["content-type: application/grpc"], ("405", "12")),
        ("POST", ["content-type: application/grpc+proto", "grpc-timeout: soon"], ("200", "13")),
    ],
)
def test_what_is_not_grpc_does_not_look_like_a_success(shop, method, headers, status):
    flags = ["--silent", "--include", "--noproxy", "*", "--http2-prior-knowledge", "-X", method]
    flags += [word for header in headers for word in ("-H", header)]
    head = shop.run("curl", *flags, f"http://{shop.grpc_address}/shop.Shop/Echo").stdout.split()
    assert (head[1], head[head.index("grpc-status:") + 1]) == status


def test_a_death_fails_the_call_and_service_goes_on(shop):
    call = shop.method("Hang").future(shop.item(), None, [("application", "a")])
    wait_for(lambda: shop.state()["running"] == 1, "the call to begin")
    kill(shop.replicas("a")[0]["pid"])
    assert failure(call.result) == (StatusCode.INTERNAL, "The replica died.")
    kill(shop.status()["gateway_pid"])
    wait_for(lambda: shop.get("/-/healthz").status == 200, "a new gateway")
    assert shop.call("Echo").text == "a "


def test_a_port_that_is_taken_is_refused(shop):
    with socket.create_server(("127.0.0.1", 0)) as other:
        result = shop.configure("a", port=other.getsockname()[1], check=False)
    assert (result.returncode != 0, "grpc_options" in result.stderr) == (True, True)
    assert shop.built_in("ListApplications") == ["a", "b"]


def test_tls_covers_grpc_and_a_lone_application_needs_no_name(shop):
    options = make_certificate(shop.folder, "shop")
    shop.configure("a", http_options=options)
    credentials = grpc.ssl_channel_credentials(Path(options["ssl_certfile"]).read_bytes())
    with grpc.secure_channel(shop.grpc_address, credentials, CHANNEL_OPTIONS) as channel:
        item = shop.item(data=os.urandom(1 << 20))
        assert shop.stub_class(channel).Echo(item, PATIENCE_S).data == item.data
    assert failure(shop.call, "Echo") == (StatusCode.UNAVAILABLE, "This port requires TLS.")


def test_the_port_closes_with_the_last_servicer(shop):
    shop.configure(grpc_servicer_functions=[])

    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", shop.grpc_port)) != 0

    wait_for(is_closed, "the port to close")


def test_a_waiting_call_follows_its_application_to_another_cluster(rig):
    port = free_port()
    rig.start(grpc={"port": port, "servicers": SERVICERS}).controller.route(prefix="/old")
    operator, command = rig.link(), rig.replica()
    options = {"type": "options", "http": {"grpc": {"port": port, "servicers": SERVICERS}}}

    def ongoing():
        operator.tell(**options, split={"active": "main"})
        return operator.receive(None)["clusters"][0]["ongoing"]

    with grpc.insecure_channel(f"127.0.0.1:{port}", CHANNEL_OPTIONS) as channel:
        call = channel.unary_unary("/shop.Shop/Echo").future(b"hi", PATIENCE_S)
        wait_for(ongoing, "the call to be queued")
        rig.link("next").route(command, prefix="/new")
        operator.tell(**options, split={"active": "next"})
        server = command.accept()
        head, body = server.request()
        assert (head.headers["X-Muster-Grpc"], body) == ("/shop.Shop/Echo", b"\0\0\0\0\2hi")
        server.answer(status="404 Not Found")
        assert failure(call.result)[0] == StatusCode.UNIMPLEMENTED
