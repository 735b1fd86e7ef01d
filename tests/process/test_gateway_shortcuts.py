"""The gateway's cheaper ways: bodies that pass unread, and a Python host's local socket."""

import random
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PATIENCE_S

pytest_plugins = ["gateway_rig"]


def local_host(gateway, room=5):
    """A Python host that listens only at its local socket, so nothing reaches it by TCP."""
    replica = gateway.replica(room, admits=True, listening=False)
    replica.listener = gateway.keep(socket.socket(socket.AF_UNIX))
    replica.listener.bind(f"\0muster/replica/127.0.0.1:{replica.endpoint['port']}")
    replica.listener.settimeout(PATIENCE_S)
    replica.listener.listen()
    gateway.controller.route(replica)
    return replica


def admit(server):
    head = server.head()
    server.send("HTTP/1.1 100 Continue\r\n\r\n")
    return head


@pytest.mark.parametrize("is_local", [False, True])
def test_large_bodies_stay_whole_and_apart(gateway, is_local):
    replica = local_host(gateway) if is_local else gateway.serve(admits=True)
    bodies = [random.Random(size).randbytes(size) for size in (9_000_001, 8 << 20)]
    clients = [gateway.client().ask("POST", "/", f"Content-Length: {len(b)}") for b in bodies]

    def echo(server):
        server.answer(server.body(admit(server)).decode("latin-1"))

    def post(client, body):
        client.send(body + b"GET /-/healthz HTTP/1.1\r\nHost: test\r\n\r\n")
        return client.reply().body, client.reply().status

    with ThreadPoolExecutor(4) as pool:
        pool.map(echo, [replica.accept() for _ in bodies])
        assert list(pool.map(post, clients, bodies)) == [(body, 200) for body in bodies]


def test_a_large_reply_that_is_cut_stays_short(gateway):
    replica, client = local_host(gateway), gateway.ask()
    server, sent = replica.accept(), random.Random(1).randbytes(2 << 20)
    server.head()
    server.send(f"HTTP/1.1 200 OK\r\nContent-Length: {2 * len(sent)}\r\n\r\n")
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: server.send(sent).close())
        assert client.reply().body == sent


def test_a_post_written_to_a_closed_local_connection_is_delivered_once(gateway):
    replica = local_host(gateway, room=1)
    first, queued = gateway.ask(), gateway.ask("POST", body="data")
    server = replica.accept()
    server.head()
    server.socket.shutdown(socket.SHUT_RD)
    server.answer()
    server = replica.accept()
    server.answer(server.request()[1].decode())
    assert (first.reply().status, queued.reply().text) == (200, "data")


def test_a_post_that_a_dying_local_host_never_read_goes_to_the_next(gateway):
    dying, client = local_host(gateway), gateway.ask("POST", body="small")
    server = dying.accept()
    dying.listener.close()
    server.close()
    server = gateway.serve().accept()
    server.answer(server.request()[1].decode())
    assert client.reply().text == "small"


def test_a_post_that_a_local_host_began_to_read_is_not_sent_again(gateway):
    replica, client = local_host(gateway), gateway.ask("POST", body="small")
    server = replica.accept()
    assert server.socket.recv(4) == b"POST"
    server.socket.shutdown(socket.SHUT_WR)
    assert client.reply().status == 500
