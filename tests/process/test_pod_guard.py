"""The runner before a command, and the gateways that it refuses."""

import os
import select

import pytest

from gateway_rig import Wire
from harness import PATIENCE_S, is_alive, kill, wait_for
from pod_rig import GUARD_PORT

pytest_plugins = ["pod_rig"]


@pytest.fixture
def command(pods):
    return pods.runner().play_command(max_ongoing_requests=1)


def knock(command):
    return command.keep(Wire(command.dial(GUARD_PORT))).ask()


def is_refused(wire):
    head = wire.head()
    return (head.status, head.headers["X-Muster-Refused"]) == (503, "1")


@pytest.mark.parametrize("size", [10, 300_000])
def test_a_second_gateway_waits_with_its_body_until_the_first_ones_request_ends(
    pods, command, size
):
    first, second = (pods.gateway().run().serve(command) for _ in range(2))
    running = first.client().ask("POST", "/first")
    held = command.accept()
    assert held.head().target == "/first"

    waiting = second.client().send(
        f"POST /second HTTP/1.1\r\nHost: test\r\nContent-Length: {size}\r\n\r\n"
    )
    body = os.urandom(size)
    waiting.send(body[:100_000])
    for _ in range(3):
        assert is_refused(knock(command))
    assert not select.select([command.listener], [], [], 0)[0]

    held.answer("one")
    assert running.reply().text == "one"
    admitted = command.accept()
    waiting.send(body[100_000:])
    head, received = admitted.request()
    assert (head.target, head.headers["Expect"], received) == ("/second", None, body)
    admitted.answer("two")
    assert waiting.reply().text == "two"


def test_a_stream_passes_and_its_clients_leaving_frees_the_room(pods, command):
    gateway = pods.gateway().run().serve(command)
    client = gateway.client().ask()
    server = command.accept()
    server.head()
    server.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n").send_chunk(b"token")
    assert (client.head().status, client.chunk()) == (200, b"token")
    client.close()
    assert server.rest() == b""

    client = gateway.client().ask()
    server = command.accept()
    server.head()
    server.send("HTTP/1.0 200 OK\r\n\r\nended by closing").close()
    assert client.reply().text == "ended by closing"


def test_new_orders_change_the_room(command):
    assert knock(command).head().status == 100
    assert is_refused(knock(command))
    command.order("sleep", "600", max_ongoing_requests=2).report("ready")
    assert knock(command).head().status == 100


def test_a_request_that_the_command_died_without_reading_goes_to_another(pods, command):
    gateway = pods.gateway().run().serve(command)
    client = gateway.client().ask("POST", body="once")
    unread = command.accept()
    select.select([unread.socket], [], [], PATIENCE_S)
    command.listener.close()
    kill(command.pid)
    command.report("exited")
    unread.close()

    other = pods.runner()
    other.epoch = 2
    other.play_command()
    controller = gateway.link("control")
    controller.term = 2
    controller.route(other)
    server = other.accept()
    assert server.request()[1] == b"once"
    server.answer()
    assert client.reply().status == 200


def test_on_sigterm_the_command_is_stopped_only_after_its_requests(pods):
    command = pods.runner().play_command()
    running = knock(command)
    server = command.accept()
    command.process.terminate()

    def refuses():
        wire = knock(command)
        refused = is_refused(wire)
        wire.close()
        return refused

    wait_for(refuses, "a refusal")
    assert is_alive(command.pid)
    server.answer("last")
    assert (running.head().status, running.reply().text) == (100, "last")
    running.close()
    assert command.process.wait(PATIENCE_S) == 0
