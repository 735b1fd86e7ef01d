"""The links between Python processes in different Pods. tests/kube runs whole tasks over them."""

import queue
import random
import socket

import pytest

from gateway_rig import Wire
from harness import PATIENCE_S
from muster._tasks.greeting import Greeting
from muster._tasks.link import Link
from muster._tasks.loop import Loop
from muster._tasks.messages import FOR_VALUES
from muster._tasks.tcp_network import TcpNetwork
from pod_rig import KEYS, LINK_PORT, go_silent

pytest_plugins = ["pod_rig"]


class Recorder(Link):
    def __init__(self, events, *arguments):
        super().__init__(*arguments)
        self._heard = events

    def on_message(self, message):
        self._heard.put((self, message))

    def on_close(self):
        self._heard.put((self, "closed"))


class Peer:
    def __init__(self, loop, key, worker, host):
        self.host = host or f"127.2.{random.randint(0, 255)}.{random.randint(2, 254)}"
        self.loop, self._events = loop, queue.SimpleQueue()
        self.network = TcpNetwork(loop, key, "main", worker, self.host)
        self.network.acceptors[FOR_VALUES] = lambda *given: Recorder(self._events, loop, *given)
        loop.post(self.network.start_accepting)

    def tell(self, address, message):
        def dial():
            connection, greeting = self.network.dial(address, FOR_VALUES)
            Recorder(self._events, self.loop, connection, address, greeting).send(message)

        self.loop.post(dial)

    def next(self):
        return self._events.get(timeout=PATIENCE_S)


@pytest.fixture
def new_peer():
    loop = Loop()
    yield lambda key="key", worker=None, host=None: Peer(loop, key, worker, host)
    loop.stop()


def test_a_worker_is_found_by_its_host_and_can_dial_back_a_script_on_any_port(new_peer):
    worker = new_peer(worker=7)
    script = new_peer(host=worker.host)
    large = ("value", bytes(20 << 20))
    script.tell(script.network.address_of({"id": 7, "host": worker.host}), large)
    link, message = worker.next()
    assert message == large
    worker.tell(link.peer, ("back",))
    assert script.next()[1] == ("back",)


def test_nothing_passes_without_the_key_or_to_the_heir_of_an_address(new_peer):
    worker = new_peer(worker=7)
    stranger, script = new_peer(key="other"), new_peer()
    stranger.tell(worker.network.address, ("forged",))
    assert stranger.next()[1] == "closed"
    script.tell(script.network.address_of({"id": 6, "host": worker.host}), ("misdirected",))
    assert script.next()[1] == "closed"
    script.tell(worker.network.address, ("genuine",))
    assert worker.next()[1] == ("genuine",)


def test_a_listener_that_cannot_prove_the_key_is_sent_no_message(new_peer):
    script = new_peer()
    host = script.host.replace("127.2.", "127.3.")
    with socket.create_server((host, 8268)) as listener:
        script.tell(script.network.address_of({"id": 7, "host": host}), ("secret",))
        with listener.accept()[0] as impostor:
            impostor.sendall(b"nonce\nproof\n")
            assert script.next()[1] == "closed"
            assert b"secret" not in impostor.makefile("rb").read()


def test_a_link_to_a_silent_machine_breaks_though_it_has_bytes_on_their_way(new_peer):
    worker, script = new_peer(worker=7), new_peer()
    script.tell(worker.network.address, ("first",))
    accepted, _ = worker.next()
    worker.loop.post(accepted.send, ("reply",))
    dialled, _ = script.next()
    go_silent(dialled._socket)
    worker.loop.post(accepted.send, ("unheard",))
    assert worker.next() == (accepted, "closed")


def test_the_greeting_is_the_one_that_the_native_programs_speak(pods):
    pod = pods.runner().run()
    wire = pod.keep(Wire(pod.dial(LINK_PORT)))
    greeting = Greeting(KEYS["replicas"].encode(), pod.name, dials=True)
    nonce = wire.reader.readline().strip()
    wire.send(greeting.answer(nonce))
    assert greeting.accepts(nonce, wire.reader.readline().strip())
    assert b'"report"' in wire.reader.readline()
