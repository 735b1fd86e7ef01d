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
    assert successor.confirmation() == {"v": 1, "term": 3, "sequence": 1, "draining": []}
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


def test_queued_requests_follow_the_active_cluster(gateway):
    blue, green = gateway.serve(room=1), gateway.replica()
    running, queued = gateway.ask("GET", "/running"), gateway.ask("GET", "/queued")
    gateway.link("green").route(green)
    assert not green.is_dialled()

    gateway.link().tell(type="options", split={"active": "green"}, http={})
    for replica in (green, blue):
        server = replica.accept()
        server.answer(server.head().target)
    assert (running.reply().text, queued.reply().text) == ("/running", "/queued")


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
