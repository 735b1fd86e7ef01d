"""`muster pod-gateway`: readiness, restarts, draining and silent machines."""

import socket
import threading
import time

import pytest

from gateway_rig import Replica, Wire
from harness import PATIENCE_S, wait_for
from pod_rig import HTTP_PORT, go_silent, speak_again

pytest_plugins = ["pod_rig"]


def new_replica(pods, epoch=1):
    replica = Replica(pods, epoch, room=5, admits=False)
    replica.listener.listen()
    return replica


def exchange(client, replica, method="GET"):
    client.ask(method)
    server = replica.accept()
    server.head()
    server.answer("ok", "Connection: close")
    return client.reply()


def test_it_is_ready_once_it_has_options_and_routes_and_at_once_after_a_restart(pods):
    gateway, replica = pods.gateway().run(), new_replica(pods)
    assert not gateway.is_ready()
    operator, controller = gateway.link("control"), gateway.link("control")
    operator.split(active="main", pending="next", pending_percent=1)
    controller.route(replica)
    assert not gateway.is_ready()
    operator.split(active="main")
    assert gateway.is_ready()
    operator.close()
    controller.close()
    assert gateway.is_ready()

    gateway.close()
    assert gateway.run().is_ready()
    assert exchange(gateway.client(), replica).status == 200
    wait_for(lambda: '"GET" "/" 200' in gateway.stdout(), "the access log")


def test_it_is_ready_with_no_cluster_and_takes_no_orders_from_a_replica(pods):
    gateway = pods.gateway().run()
    assert gateway.link("replicas").rest() == b""
    gateway.link("control").split()
    assert gateway.is_ready()


def test_it_fails_its_health_at_once_and_serves_through_the_drain_window(pods):
    replica = new_replica(pods)
    gateway = pods.gateway().run(drain_window_ms=3000).serve(replica)
    reused, idle = gateway.client(), gateway.client()
    for client in (reused, idle):
        assert exchange(client, replica).headers["Connection"] is None
    slow = gateway.client().ask("POST")
    running = replica.accept()

    gateway.process.terminate()
    wait_for(lambda: not gateway.is_ready(), "it to turn unready")
    health = gateway.get("/-/healthz")
    assert (health.status, health.text) == (503, "This node is being drained.")
    for client in (reused, gateway.client()):
        reply = exchange(client, replica, "POST")
        assert (reply.status, reply.headers["Connection"]) == (200, "close")

    assert idle.rest() == b""
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((gateway.ip, HTTP_PORT))
    running.answer("late")
    assert slow.reply().text == "late"
    assert gateway.process.wait(PATIENCE_S) == 0


def is_refused(gateway, target):
    """Sends a request, and leaves it to wait for its reply."""
    try:
        gateway.keep(Wire(socket.create_connection((gateway.ip, HTTP_PORT)))).ask("GET", target)
    except ConnectionError:
        return True
    return False


def test_requests_prolong_the_drain_window_and_health_checks_do_not(pods):
    replica = new_replica(pods)
    gateway = pods.gateway().run(drain_window_ms=3000, drain_overtime_ms=3_600_000).serve(replica)
    gateway.process.terminate()
    wait_for(lambda: not gateway.is_ready(), "it to turn unready")
    two_windows_later = time.monotonic() + 6

    def serves_late():
        is_late = time.monotonic() > two_windows_later
        assert exchange(gateway.client(), replica, "POST").status == 200
        return is_late

    wait_for(serves_late, "a late request", pause_s=0.1)
    wait_for(lambda: is_refused(gateway, "/-/healthz"), "it to stop listening", pause_s=0.1)
    assert gateway.process.wait(PATIENCE_S) == 0


def test_requests_that_never_stop_prolong_the_drain_window_only_by_the_overtime(pods):
    gateway = pods.gateway().run(drain_window_ms=1000, drain_overtime_ms=1000)
    gateway.serve(new_replica(pods)).process.terminate()
    wait_for(lambda: is_refused(gateway, "/"), "it to stop listening", pause_s=0.1)
    assert gateway.process.poll() is None, "the requests that it took are still running"


def test_requests_pass_over_a_replica_that_cannot_be_dialled_until_it_can(pods):
    dark, lit = new_replica(pods), new_replica(pods, epoch=2)
    go_silent(dark.listener)
    gateway = pods.gateway().run().serve(dark, lit)
    client = gateway.client()
    assert [exchange(client, lit, "POST").status for _ in range(20)] == [200] * 20

    speak_again(dark.listener)
    lit.listener.close()
    client.ask("POST")
    while not (server := dark.accept()).reader.peek():  # The scout sends nothing.
        pass
    server.answer()
    assert client.reply().status == 200


def test_a_silent_machine_ends_its_requests_but_a_slow_process_does_not(pods):
    replica = new_replica(pods)
    gateway = pods.gateway().run().serve(replica)
    body = "x" * (20 << 20)
    uploader = gateway.client()
    upload = threading.Thread(target=uploader.ask, args=["POST"], kwargs={"body": body})
    upload.start()
    slow_reader = replica.accept()
    patient = gateway.client().ask("POST")
    slow_writer = replica.accept()

    # One has been sent all of its request, and the other confirms none of the rest.
    lost = [gateway.client(), gateway.client()]
    for client, length in zip(lost, (0, 4), strict=True):
        client.ask("POST", "/", f"Content-Length: {length}")
        server = replica.accept()
        server.head()
        go_silent(server.socket)
    lost[1].send("rest")
    assert [client.reply().status for client in lost] == [500, 500]

    assert len(slow_reader.request()[1]) == len(body)
    upload.join()
    for server, client in ((slow_reader, uploader), (slow_writer, patient)):
        server.answer()
        assert client.reply().status == 200
