"""The gateway's promises to the operator and the controllers."""

import json
import resource
import socket

import pytest

from harness import wait_for

pytest_plugins = ["gateway_rig"]


def is_served_by(gateway, replica):
    client = gateway.client().ask()
    server = replica.accept()
    server.head()
    server.answer("here", "Connection: close")
    return client.reply().text == "here"


def test_health_follows_the_route_table(gateway):
    for path in ("/-/healthz", "/-/routes", "/"):
        reply = gateway.get(path)
        assert (reply.status, reply.text) == (503, "Route table is not populated yet.")
    gateway.controller.route(prefix='/"a"')
    assert gateway.get("/-/healthz").text == "success"
    assert gateway.get("/-/routes").json() == {'/"a"': "app"}


def test_a_new_gateway_lets_requests_wait_for_its_first_routes(rig):
    rig.start(routes_patience=3_600_000)
    waiting = rig.client().ask("GET", "/-/routes")
    for _ in range(3):  # Turns enough to have refused it.
        rig.link().split(active="main")
    rig.controller.route()
    assert waiting.reply().json() == {"/": "app"}


def test_an_epoch_drains_until_its_last_request_ends(gateway):
    old, new = gateway.serve(), gateway.replica()
    clients, servers = [], []
    for _ in range(3):
        clients.append(gateway.ask())
        servers.append(old.accept())
        servers[-1].head()
    servers[0].answer()
    clients[0].reply()

    assert gateway.controller.route(new) == [old.epoch]
    assert servers[0].rest() == b""
    assert is_served_by(gateway, new)
    clients[1].close()
    servers[2].send("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n.")
    gateway.settle()
    assert gateway.link(term=2).route(new) == [old.epoch]
    successor = gateway.link(term=3)
    assert successor.route(new) == [old.epoch]

    servers[2].send(".")
    assert successor.confirmation() == {"term": 3, "sequence": 1, "draining": []}
    assert clients[2].reply().text == ".."


def test_a_deposed_controller_is_ignored_even_after_a_restart(gateway):
    current, stale = gateway.replica(), gateway.replica()
    gateway.link(term=2).route(current)
    gateway.stop()
    waiting = gateway.client().ask("GET", "/-/routes")
    gateway.start()
    assert waiting.reply().json() == {"/": "app"}

    gateway.controller.send_routes([{"prefix": "/", "app": "app"}], [stale])
    log = gateway.state_dir / "logs" / "gateway.log"
    wait_for(lambda: "ignored stale routes" in log.read_text(), "the warning")
    assert is_served_by(gateway, current)


@pytest.mark.parametrize("change", [{"boot": "another"}, {"format": 2}, {"tables": "damaged"}])
def test_saved_routes_that_cannot_be_trusted_are_not_used(gateway, change):
    gateway.serve()
    gateway.stop()
    saved = gateway.state_dir / "routes.json"
    saved.write_text(json.dumps(json.loads(saved.read_text()) | change))
    assert gateway.start().get("/").status == 503
    assert is_served_by(gateway, gateway.serve())


def test_with_a_full_disk_new_routes_serve_and_old_ones_cannot_return(gateway):
    gateway.serve()
    saved = gateway.state_dir / "routes.json"
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    replica = gateway.serve()
    assert not saved.exists()
    assert is_served_by(gateway, replica)

    resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, limits)
    wait_for(saved.exists, "the routes to be saved again")
    assert replica.endpoint["replica"] in saved.read_text()


def test_a_request_wakes_a_deployment_at_zero_and_waits_for_it(gateway):
    controller, hour = gateway.controller, 3_600_000
    controller.route(load_period=hour)
    assert controller.receive("load") == {
        "app": "app",
        "deployment": "",
        "mean": 0,
        "span": 0,
        "ongoing": 0,
    }
    client = gateway.ask("POST", "/", body="first")
    assert controller.receive("load")["ongoing"] == 1

    successor, replica = gateway.link(term=2), gateway.replica()
    successor.route(load_period=hour)
    assert successor.receive("load")["ongoing"] == 1
    successor.route(replica, load_period=hour)
    server = replica.accept()
    server.answer(server.request()[1].decode())
    assert client.reply().text == "first"


def test_load_is_reported_each_period_until_there_is_none(gateway):
    gateway.serve(room=1, load_period=20)
    clients = [gateway.ask() for _ in range(3)]
    reports = iter(lambda: gateway.controller.receive("load"), None)
    steady = next(report for report in reports if report["mean"] == 3)
    assert steady["ongoing"] == 3
    assert steady["span"] >= 20
    for client in clients:
        client.close()
    assert next(report for report in reports if report["mean"] == 0)["ongoing"] == 0


def test_the_listening_sockets_are_handed_to_the_next_operator(gateway):
    _, fds, _, _ = socket.recv_fds(gateway.dial("/gateway/handover"), 1, 8)
    received = [gateway.keep(socket.socket(fileno=fd)).getsockname() for fd in fds]
    assert received == [listener.getsockname() for listener in gateway.listeners]


def test_sigterm_ends_it_at_once_and_keeps_the_access_log(gateway):
    gateway.serve(prefix="/a")
    running = gateway.ask("GET", "/a")
    assert gateway.get("/b").status == 404
    gateway.process.terminate()
    assert running.rest() == b""
    assert gateway.process.wait() == 0
    assert '"/b" 404 ' in (gateway.state_dir / "logs" / "access.log").read_text()
