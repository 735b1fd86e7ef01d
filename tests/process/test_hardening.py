"""Slow, idle, large and many clients, and too few descriptors. The others are still served."""

import contextlib
import http.client
import os
import resource
import select
import socket
import sys

import psutil
import pytest

from gateway_rig import Wire
from harness import Muster, free_port, wait_for
from http2_wire import Http2Wire
from limits import MIB, capped, growing_by_less_than
from small_apps import command_app, config_of, pids, serve

pytest_plugins = ["gateway_rig"]

CROWD = 10_000
RAY = "/api/serve/applications/"

COUNTING_SERVER = """
    import os
    from http.server import BaseHTTPRequestHandler, HTTPServer

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            size = left = int(self.headers["Content-Length"])
            while left and (data := self.rfile.read(min(left, 1 << 20))):
                left -= len(data)
            self.wfile.write(b"HTTP/1.0 200 OK\\r\\n\\r\\n%d" % (size - left))

    HTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Handler).serve_forever()
"""

COUNTING_APP = """
    import itertools
    from starlette.responses import StreamingResponse
    from muster import serve

    @serve.deployment(max_ongoing_requests=50)
    async def count(request):
        if request.method == "GET":
            return StreamingResponse(itertools.repeat(bytes(1 << 16)))
        return sum([len(data) async for data in request.stream()])

    app = count.bind()
"""


@pytest.fixture
def many_descriptors():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if most < CROWD * 1.2:
        pytest.skip(f"the hard limit on open files is only {most}")
    with capped(None, resource.RLIMIT_NOFILE, most):
        yield


@pytest.fixture
def keep():
    """Closes what it is given, after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda closable: stack.enter_context(contextlib.closing(closable))


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with contextlib.closing(Muster(tmp_path_factory.mktemp("hardening"))) as muster:
        muster.write("counting_app.py", COUNTING_APP)
        command = [sys.executable, "-S", muster.write("counting_server.py", COUNTING_SERVER)]
        python = {"name": "python", "route_prefix": "/python", "import_path": "counting_app:app"}
        serve(muster, command_app(), command_app("command", command=command), python)
        yield muster


def connect(port):
    return socket.create_connection(("127.0.0.1", port))


def route_two(gateway, busy, free, **options):
    """Routes /busy and /free to those replicas."""
    routes = [{"prefix": f"/{app}", "app": app, **options} for app in ("busy", "free")]
    gateway.controller.send_routes(routes, {"busy": busy, "free": free})
    gateway.controller.confirmation()


def is_served(client, replica):
    server = replica.accept()
    server.request()
    server.answer("served", "Connection: close")
    return client.reply().text == "served"


def readable(wires):
    poll = select.poll()
    for wire in wires:
        poll.register(wire.socket, select.POLLIN)
    ready = {fd for fd, _ in poll.poll(0)}
    return [wire for wire in wires if wire.socket.fileno() in ready]


def test_ten_thousand_idle_connections_cost_little_and_stay_usable(many_descriptors, rig):
    gateway = rig.start(keep_alive_timeout=600_000)
    replica = gateway.serve()
    idle = []
    with growing_by_less_than(CROWD * 4096, gateway.process.pid):
        while len(idle) < CROWD:
            batch = [gateway.client().ask("GET", "/-/healthz") for _ in range(100)]
            assert all(client.reply().status == 200 for client in batch)
            idle += batch
    for client in (gateway.client(), idle[0], idle[-1]):
        assert is_served(client.ask(), replica)


def test_ten_thousand_unfinished_heads_cost_little_and_keep_nobody_out(many_descriptors, gateway):
    replica = gateway.serve()
    with growing_by_less_than(CROWD * 4096, gateway.process.pid):
        for count in range(CROWD):
            gateway.client().send("GET / HTTP/1.1\r\nHost: a"[: count % 24])
            if count % 100 == 99:  # So the crowd never outgrows the kernel's backlog.
                assert is_served(gateway.client().ask(), replica)


def test_clients_that_send_and_read_a_byte_at_a_time_hold_up_nobody(gateway):
    busy, free = gateway.replica(room=50), gateway.replica()
    route_two(gateway, [busy], [free])
    head = "GET /free HTTP/1.1\r\nHost: a\r\n\r\n"
    with growing_by_less_than(16 * MIB, gateway.process.pid):
        senders = [gateway.client() for _ in range(200)]
        readers, servers = [], []
        for _ in range(20):
            readers.append(gateway.client().ask("GET", "/busy"))
            servers.append(busy.accept().send("HTTP/1.1 200 OK\r\n\r\n"))
            servers[-1].socket.setblocking(False)

        for byte in head[:-1]:
            for sender in senders:
                sender.send(byte)
            for reader, server in zip(readers, servers, strict=True):
                with contextlib.suppress(BlockingIOError):
                    server.socket.send(bytes(MIB))
                assert reader.socket.recv(1)
            assert is_served(gateway.client().ask("GET", "/free"), free)
    assert is_served(senders[0].send(head[-1]), free)


def test_a_python_replica_serves_others_beside_a_byte_at_a_time_each_way(service, keep):
    size = 100
    with (
        growing_by_less_than(16 * MIB, service.status()["gateway_pid"]),
        growing_by_less_than(32 * MIB, pids(service, "python")[0]),
    ):
        senders, readers = ([keep(Wire(connect(service.port))) for _ in range(20)] for _ in "ab")
        for sender, reader in zip(senders, readers, strict=True):
            sender.ask("POST", "/python", f"Content-Length: {size}")
            reader.ask("GET", "/python")
        for _ in range(size):
            for sender, reader in zip(senders, readers, strict=True):
                sender.send("x")
                assert reader.socket.recv(1)
            assert service.request("POST", "/python", b"other").json() == 5
    assert {sender.reply().json() for sender in senders} == {size}


def test_a_few_grpc_frames_cannot_make_the_gateway_hold_much(rig):
    port = free_port()
    gateway = rig.start(grpc={"port": port, "servicers": ["any.servicer"]})
    gateway.serve()
    client = gateway.keep(Http2Wire(connect(port)))
    with growing_by_less_than(32 * MIB, gateway.process.pid):
        streams = [client.call_with_metadata_of(60_000) for _ in range(1000)]
        held = client.streams_left_open(len(streams))
    assert 100 < len(held) <= 8 * MIB // 60_000

    other = gateway.keep(Http2Wire(connect(port)))
    assert [other.call_with_metadata_of(60_000)] == other.streams_left_open(1)
    client.cancel(held[0])
    assert [client.call_with_metadata_of(60_000)] == client.streams_left_open(1)


def test_ten_times_the_load_is_refused_while_the_work_is_still_under_way(gateway):
    busy, free = gateway.replica(room=4), gateway.replica()
    route_two(gateway, [busy], [free], max_queued_requests=16)
    body = "x" * 50_000
    with growing_by_less_than(24 * MIB, gateway.process.pid):
        for _ in range(5):
            clients = [gateway.client().ask("POST", "/busy", body=body) for _ in range(200)]
            wait_for(lambda crowd=clients: len(readable(crowd)) == 180, "the refusals")
            refused = readable(clients)
            assert {client.reply().status for client in refused} == {503}
            assert is_served(gateway.client().ask("GET", "/free"), free)

            for _ in range(20):
                server = busy.accept()
                assert len(server.request()[1]) == len(body)
                server.answer("done", "Connection: close")
            assert {client.reply().text for client in clients if client not in refused} == {"done"}
            for client in clients:
                client.close()


def test_handle_calls_get_through_when_clients_have_taken_all_they_may(rig):
    (rig.state_dir / "tasks.key").write_text("key")
    gateway = rig.start(descriptors=160)
    callee = gateway.replica()
    route_two(gateway, [], [callee])
    for _ in range(120):
        gateway.client().ask("GET", "/busy")
    log = gateway.state_dir / "logs" / "gateway.log"
    wait_for(lambda: "new clients must wait" in log.read_text(), "the warning")

    caller = gateway.keep(Wire(gateway.dial("/handles")))

    assert is_served(caller.ask("POST", "/main/free/", "X-Muster-Key: key"), callee)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_the_socket_for_handle_calls_takes_no_other_user(gateway):
    name = gateway.dial("/handles").getpeername()
    stranger = gateway.keep(socket.socket(socket.AF_UNIX))
    os.seteuid(65534)
    try:
        stranger.connect(name)
    finally:
        os.seteuid(0)
    with pytest.raises(ConnectionError):
        http.client.HTTPResponse(gateway.keep(Wire(stranger)).ask().socket).begin()


def test_a_gateway_with_no_descriptor_at_all_serves_on_and_then_takes_who_waited(gateway):
    replica = gateway.serve()
    running = gateway.client().ask()
    server = replica.accept()
    server.request()
    log = gateway.state_dir / "logs" / "gateway.log"
    with capped(gateway.process.pid, resource.RLIMIT_NOFILE, 3):
        waiting = gateway.client().ask()
        wait_for(lambda: "new clients must wait" in log.read_text(), "the warning")
        server.answer("served", "Connection: close")
        assert running.reply().text == "served"
    assert is_served(waiting, replica)


@pytest.mark.parametrize(
    ("app", "framing"), [("command", "length"), ("python", "length"), ("python", "chunks")]
)
def test_a_gigabyte_passes_through_and_is_never_held(service, app, framing):
    size, block = 1024 * MIB, bytes(MIB)
    headers = {"Content-Length": str(size)} if framing == "length" else {}
    with (
        growing_by_less_than(8 * MIB, service.status()["gateway_pid"]),
        growing_by_less_than(32 * MIB, pids(service, app)[0]),
    ):
        reply = service.request("POST", f"/{app}", (block for _ in range(size // MIB)), headers)
    assert reply.json() == size


def begin_change(service, keep):
    """Sends all but the end of a request that puts the present config in force again."""
    config = service.api("GET", "/api/muster/v1/config").text
    headers = [f"Authorization: Bearer {service.token}", f"Content-Length: {len(config)}"]
    client = keep(Wire(connect(service.control_port)))
    assert client.ask("PUT", RAY, *headers, "Expect: 100-continue").head().status == 100
    for character in config[:-1]:
        client.send(character)
    return lambda: client.send(config[-1]).reply().status


def test_idle_strangers_cannot_crowd_out_a_change(many_descriptors, service, keep):
    finish = begin_change(service, keep)
    with growing_by_less_than(16 * MIB, service.operator.pid):
        for count in range(CROWD):
            keep(connect(service.control_port))
            if count % 1000 == 0:
                assert service.api("GET", "/api/version").status == 200
    assert finish() == 200


def test_idle_strangers_leave_the_operator_the_descriptors_that_it_needs(service, keep):
    with capped(service.operator.pid, resource.RLIMIT_NOFILE, 128):
        for _ in range(300):
            keep(connect(service.control_port))
        assert begin_change(service, keep)() == 200
        assert service.api("GET", "/api/muster/v1/events").status == 200


@pytest.mark.parametrize("start", ["1;", "0\r\nTrailer: "], ids=["size line", "trailer"])
def test_the_control_api_refuses_chunk_framing_that_never_ends(service, keep, start):
    client = keep(Wire(connect(service.control_port)))
    client.ask("PUT", RAY, f"Authorization: Bearer {service.token}", "Transfer-Encoding: chunked")
    assert client.send(start + "a" * 100_000).reply().status == 400


def test_the_control_api_takes_an_empty_chunked_body_in_pieces(service, keep):
    client = keep(Wire(connect(service.control_port)))
    headers = f"Authorization: Bearer {service.token}", "Transfer-Encoding: chunked"
    client.ask("GET", "/api/version", *headers)
    for byte in "0\r\n\r\n":
        client.send(byte)
        service.api("GET", "/api/version")
    assert client.reply().status == 200


def test_a_controller_without_descriptors_waits_says_why_and_harms_nothing(muster, keep):
    serve(muster, command_app())
    status, before = muster.status(), pids(muster)
    controller = psutil.Process(status["controller_pid"])

    with capped(controller.pid, resource.RLIMIT_NOFILE, 3):
        keep(socket.socket(socket.AF_UNIX)).connect(status["tasks_socket"].replace("@", "\0"))
        muster.status()
        wait_for(lambda: controller.status() == psutil.STATUS_SLEEPING, "it not to spin")

        assert muster.api("PUT", RAY, config_of(command_app(num_replicas=2))).status == 200
        muster.wait_until(
            lambda: "Too many open files" in muster.status()["clusters"][0]["controller_error"],
            "the cause",
        )
        assert muster.get().text == "one"
    muster.wait_until(lambda: len(pids(muster)) == 2, "the second replica")

    assert pids(muster)[:1] == before
    assert muster.status()["controller_pid"] == controller.pid
