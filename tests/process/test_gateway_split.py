"""How the gateway shares requests between clusters, and what it tells the operator of them."""

import json

import pytest

from harness import wait_for

pytest_plugins = ["gateway_rig"]


@pytest.fixture
def operator(gateway):
    return gateway.link()


def serve_in(gateway, cluster, **route):
    replica = gateway.replica()
    gateway.link(cluster).route(replica, **route)
    return replica


def answer_one(replica, status="200 OK"):
    server = replica.accept()
    head, _ = server.request()
    server.answer(head.target, "Connection: close", status=status)
    return head


def saved_clusters(gateway):
    tables = json.loads((gateway.state_dir / "routes.json").read_text())["tables"]
    return {table["cluster"] for table in tables}


def test_one_connection_follows_the_split_request_by_request(gateway, operator):
    blue, green = gateway.serve(), serve_in(gateway, "green")
    split = {"active": "main", "pending": "green", "pending_percent": 25}
    assert operator.split(**split) == {"main": (0, 0, 0), "green": (0, 0, 0)}
    client = gateway.client()
    for replica in [blue, blue, blue, green] * 2:
        client.ask()
        answer_one(replica, "200 OK" if replica is blue else "502 Bad Gateway")
        client.reply()

    assert gateway.link().split(**split) == {"main": (0, 0, 0), "green": (0, 0, 0)}
    assert operator.split(**split) == {"main": (0, 6, 0), "green": (0, 2, 2)}
    assert operator.split(**split) == {"main": (0, 0, 0), "green": (0, 0, 0)}


def test_the_gateways_own_errors_count_against_their_cluster(gateway, operator):
    gateway.serve(prefix="/old")
    gateway.link("green").route(prefix="/new", unavailable="It failed.")
    split = {"active": "main", "pending": "green", "pending_percent": 1}
    operator.split(**split)
    assert gateway.get("/-/routes").json() == {"/old": "app", "/new": "app"}
    assert (gateway.get("/new").text, gateway.get("/other").status) == ("It failed.", 404)
    assert operator.split(**split) == {"main": (0, 0, 0), "green": (0, 1, 1)}


def test_a_stream_ends_where_it_began_and_the_queue_moves(gateway, operator):
    blue, green = gateway.serve(room=1), serve_in(gateway, "green", prefix="/v2")
    streaming, queued = gateway.ask(), gateway.ask("GET", "/v2/queued")
    stream = blue.accept()
    stream.head()
    stream.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n").send_chunk(b"begun")
    head = streaming.head()

    switched = {"active": "green", "retiring": ["main"]}
    assert operator.split(**switched) == {"green": (1, 0, 0), "main": (1, 1, 0)}
    assert answer_one(green).headers["X-Forwarded-Prefix"] == "/v2"
    assert queued.reply().text == "/queued"

    gateway.controller.close()
    assert operator.split(active="green") == {"green": (0, 1, 0)}
    gateway.settle()
    stream.send_chunk(b", ended").send_chunk(b"")
    assert streaming.body(head) == b"begun, ended"


def test_nothing_stays_with_a_dead_cluster(gateway, operator):
    gateway.controller.route(gateway.replica(listening=False))
    gateway.controller.close()
    clients = [gateway.ask("POST", f"/{number}", body="x") for number in range(3)]
    green = serve_in(gateway, "green")
    operator.split(active="green", retiring=["main"])
    for _ in clients:
        answer_one(green)
    assert [client.reply().text for client in clients] == ["/0", "/1", "/2"]


def test_with_no_active_cluster_everything_gets_503(gateway, operator):
    gateway.controller.route()
    queued = gateway.ask()
    operator.split(pending="main", pending_percent=100)
    for reply in (queued.reply(), *map(gateway.get, ["/", "/-/healthz", "/-/routes"])):
        assert reply.status == 503
        assert "suspended" in reply.text
    operator.split(active="main")
    assert gateway.get("/-/healthz").status == 200


def test_routes_that_come_before_their_split_are_used_and_saved(gateway, operator):
    gateway.serve()
    green = serve_in(gateway, "green")
    operator.split(active="main")
    assert saved_clusters(gateway) == {"main"}
    operator.split(active="green", retiring=["main"])
    assert saved_clusters(gateway) == {"main", "green"}

    gateway.stop()
    client = gateway.start(split={"active": "green"}).client().ask()
    answer_one(green)
    assert client.reply().status == 200
    assert saved_clusters(gateway) == {"green"}


def test_an_unnamed_cluster_is_never_saved_and_goes_with_its_controller(gateway, operator):
    replica = gateway.serve()
    operator.split(active="green")
    assert saved_clusters(gateway) == set()
    gateway.controller.route(replica)
    assert saved_clusters(gateway) == set()

    def is_forgotten():
        operator.split(active="main")
        forgotten = gateway.get("/-/routes").status == 503
        operator.split(active="green")
        return forgotten

    assert not is_forgotten()
    gateway.controller.close()
    wait_for(is_forgotten, "the routes to be forgotten")
