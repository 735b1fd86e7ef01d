"""Queues, retries and cancellation: what reaches a replica, when, and how often."""

import contextlib
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from harness import PATIENCE_S, wait_for

pytest_plugins = ["gateway_rig"]

LARGE = os.urandom(3 << 20)


def refuse(server):
    server.answer("", "X-Muster-Refused: 1", status="503 Service Unavailable")


def warm(gateway, replica):
    """Leaves the gateway an idle connection, and returns the client and that connection."""
    client = gateway.client().ask()
    server = replica.accept()
    server.head()
    server.answer()
    client.reply()
    return client, server


@contextlib.contextmanager
def frozen(gateway):
    """What happens meanwhile reaches the gateway in one batch, in that order."""
    process = psutil.Process(gateway.process.pid)
    wait_for(lambda: process.status() == psutil.STATUS_SLEEPING, "the gateway to rest")
    process.send_signal(signal.SIGSTOP)
    try:
        wait_for(lambda: process.status() == psutil.STATUS_STOPPED, "the gateway to stop")
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def test_the_queue_is_first_come_first_served_and_bounded(gateway):
    replica = gateway.serve(room=1, max_queued_requests=2)
    clients = [gateway.ask("GET", f"/{n}") for n in range(4)]
    dropped = clients.pop().reply()
    assert (dropped.status, dropped.text) == (
        503,
        "Request dropped due to backpressure (num_queued_requests=2, max_queued_requests=2).",
    )
    server = replica.accept()
    for n, client in enumerate(clients):
        assert server.head().target == f"/{n}"
        assert not replica.is_dialled()
        server.answer()
        assert client.reply().status == 200


def test_waiting_requests_learn_that_no_replica_will_come(gateway):
    gateway.controller.route()
    client = gateway.ask()
    gateway.controller.route(unavailable="It failed to start.")
    reply = client.reply()
    assert (reply.status, reply.text) == (503, "It failed to start.")

    gateway.controller.route()
    client = gateway.ask()
    gateway.controller.send_routes(
        [{"prefix": "/", "app": "other"}], {"other": [gateway.replica()]}
    )
    reply = client.reply()
    assert (reply.status, "'app' was deleted" in reply.text) == (503, True)


def test_the_timeout_counts_queueing_and_cancels_the_handler(rig):
    gateway = rig.start(request_timeout=300)
    gateway.controller.route()
    reply = gateway.client().ask("GET", "/", "X-Request-ID: mine").reply()
    assert (reply.status, reply.text) == (408, "Request mine timed out after 0.3s.")

    replica = gateway.serve()
    assert gateway.get().status == 408
    assert replica.accept().rest().count(b"GET / ") == 1


def test_a_client_that_leaves_gives_up_its_place_or_its_replica(gateway):
    replica = gateway.serve(room=1)
    running, queued, last = (gateway.ask("GET", path) for path in ("/run", "/queued", "/last"))
    server = replica.accept()
    server.head()
    queued.ask("GET", "/pipelined")
    gateway.settle()
    queued.close()
    assert '"/queued" 499 ' in gateway.access_log(1)[0]
    running.close()
    assert server.rest() == b""
    assert '"/run" 499 ' in gateway.access_log(2)[1]

    server = replica.accept()
    server.answer(server.head().target)
    assert last.reply().text == "/last"


def test_a_refused_request_keeps_its_place(gateway):
    replica = gateway.serve(room=1, admits=True)
    first = gateway.ask("POST", "/first", body="data")
    gateway.ask("POST", "/second")
    for _ in range(3):
        server = replica.accept()
        head, body = server.request()
        assert (head.target, body) == ("/first", b"data")
        refuse(server)
    server = replica.accept()
    server.answer(server.head().target)
    assert first.reply().text == "/first"


def test_only_the_python_host_can_refuse(gateway):
    replica = gateway.serve(admits=False)
    client = gateway.ask("POST")
    refuse(replica.accept())
    reply = client.reply()
    assert (reply.status, reply.headers["X-Muster-Refused"]) == (503, None)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_survives_a_dead_replica_and_a_refusal(gateway, chunked):
    dead = gateway.replica(listening=False)
    replica = gateway.replica(admits=True)
    gateway.controller.route(dead, replica)
    framing = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {len(LARGE)}"
    client = gateway.client().ask("POST", "/", framing)
    with ThreadPoolExecutor() as pool:
        pool.submit(
            client.send, b"%x\r\n%b\r\n0\r\n\r\n" % (len(LARGE), LARGE) if chunked else LARGE
        )
        server = replica.accept()
        assert server.head().headers["Expect"] == "100-continue"
        server.reader.read(64 << 10)
        refuse(server)

        server = replica.accept()
        head = server.head()
        server.send("HTTP/1.1 100 Continue\r\n\r\n")
        assert server.body(head) == LARGE
    server.answer()
    assert client.reply().status == 200


def test_a_request_waits_for_a_replica_that_refuses_connections(gateway):
    replica = gateway.replica(listening=False)
    gateway.controller.route(replica)
    client = gateway.ask("POST", body="data")
    replica.listener.listen()
    server = replica.accept()
    server.answer(server.request()[1].decode())
    assert client.reply().text == "data"


def test_a_post_written_to_a_closed_connection_is_delivered_once(gateway):
    replica = gateway.serve(room=1)
    first, queued = gateway.ask(), gateway.ask("POST", body="data")
    server = replica.accept()
    server.head()
    # The reply hands its connection to the queued request before the gateway sees the close.
    with frozen(gateway):
        server.answer().close()
    assert first.reply().status == 200
    server = replica.accept()
    server.answer(server.request()[1].decode())
    assert queued.reply().text == "data"


def test_a_large_post_written_to_a_closed_connection_is_delivered_whole(gateway):
    replica = gateway.serve(room=1)
    first = gateway.ask()
    queued = gateway.ask("POST", "/", f"Content-Length: {len(LARGE)}").send(LARGE[: 80 << 10])
    server = replica.accept()
    server.head()
    gateway.settle()
    with frozen(gateway):
        server.answer().close()
    with ThreadPoolExecutor() as pool:
        pool.submit(queued.send, LARGE[80 << 10 :])
        server = replica.accept()
        assert server.request()[1] == LARGE
    server.answer()
    assert (first.reply().status, queued.reply().status) == (200, 200)


def test_a_post_avoids_a_connection_that_its_server_may_be_about_to_close(gateway):
    replica = gateway.serve()
    began = time.monotonic()
    client, server = warm(gateway, replica)
    server.close()  # This teaches the gateway that the server has no patience.
    gateway.settle()
    taught_in = time.monotonic() - began
    client, server = warm(gateway, replica)
    idle_since = time.monotonic()
    wait_for(lambda: time.monotonic() > idle_since + taught_in, "the connection to age")
    client.ask("POST")
    assert server.rest() == b""
    assert replica.accept().head().line == "POST / HTTP/1.1"


def test_a_post_that_a_dying_replica_never_read_goes_to_the_next(gateway):
    dying, successor = gateway.serve(room=1), gateway.replica()
    client, server = warm(gateway, dying)
    client.ask("POST", body="small")
    gateway.settle()
    dying.listener.close()
    server.close()
    gateway.controller.route(successor)
    server = successor.accept()
    server.answer(server.request()[1].decode())
    assert client.reply().text == "small"


def test_a_post_that_may_have_been_partly_read_is_not_sent_again(gateway):
    dying, successor = gateway.serve(room=1), gateway.replica()
    earlier, client = gateway.ask("POST"), gateway.ask("POST", body="x" * 20_000)
    server = dying.accept()
    server.request()
    server.close()
    assert earlier.reply().status == 500
    server = dying.accept()
    server.head()
    dying.listener.close()
    server.reset()
    gateway.controller.route(successor)
    assert client.reply().status == 500
    assert not successor.is_dialled()


def test_a_connection_is_not_reused_after_a_command_replicas_error(gateway):
    replica = gateway.serve(room=1)
    first, queued = gateway.ask("POST"), gateway.ask("POST", body="data")
    server = replica.accept()
    server.head()
    server.answer(status="500 Internal Server Error")
    assert server.rest() == b""
    server = replica.accept()
    server.answer(server.request()[1].decode())
    assert (first.reply().status, queued.reply().text) == (500, "data")


def test_the_gateway_stops_cleanly_while_it_checks_for_a_death(gateway):
    replica = gateway.serve()
    spare = gateway.client()
    gateway.ask("POST", body="data")
    server = replica.accept()
    server.request()
    spare.close()  # The check's socket then has a lower number than its client's.
    gateway.settle()
    server.reset()
    replica.accept()
    gateway.process.terminate()
    assert gateway.process.wait(PATIENCE_S) == 0


def test_a_post_that_a_living_replica_resets_is_not_sent_again(gateway):
    replica = gateway.serve()
    client = gateway.ask("POST", body="data")
    server = replica.accept()
    server.request()
    server.reset()
    assert client.reply().status == 500
    assert replica.accept().rest() == b""
    assert not replica.is_dialled()


@pytest.mark.parametrize(
    ("method", "idempotent", "runs"), [("POST", False, 1), ("POST", True, 3), ("GET", False, 3)]
)
def test_a_request_whose_replica_dies_runs_again_only_if_that_is_safe(
    gateway, method, idempotent, runs
):
    replica = gateway.serve(idempotent=idempotent)
    client = gateway.ask(method, body="data")
    for _ in range(runs):
        server = replica.accept()
        assert server.request()[1] == b"data"
        server.close()
    reply = client.reply()
    assert (reply.status, reply.text) == (500, "Internal Server Error")
    assert not replica.is_dialled()


def test_a_request_that_outlasted_its_replicas_grace_is_not_sent_again(gateway):
    wedged, successor = gateway.serve(), gateway.replica()
    client = gateway.ask("GET")
    server = wedged.accept()
    server.head()
    gateway.controller.route(successor)
    overdue = time.monotonic() + 0.51
    wait_for(lambda: time.monotonic() > overdue, "half a second out of the table")
    server.close()
    assert client.reply().status == 500
    assert not successor.is_dialled()
