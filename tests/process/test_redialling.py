"""A Service may lead an attempt to a Pod that has gone. Only a new attempt finds its successor."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PATIENCE_S
from muster import _sockets
from muster._tasks.control import Control
from muster._tasks.door import Door
from muster._tasks.loop import Loop
from muster.serve._calls import lookup
from muster.serve._calls.door import Callee
from muster.serve.handle import DeploymentHandle
from pod_rig import go_silent

SERVICE = "service:1"


@pytest.fixture
def successor(monkeypatch, tmp_path):
    """Every attempt but the first leads here. The kernel would keep that one up for hours."""
    with (
        socket.create_server(("127.0.0.1", 0)) as gone,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        go_silent(gone)
        listener.settimeout(PATIENCE_S)
        first = iter([gone])
        monkeypatch.setattr(
            _sockets, "parse", lambda _: (socket.AF_INET, next(first, listener).getsockname())
        )
        monkeypatch.setattr(
            _sockets, "_SILENCE_OPTIONS", [(socket.IPPROTO_TCP, socket.TCP_SYNCNT, 127)]
        )
        (tmp_path / "key").write_text("key")
        monkeypatch.setenv("MUSTER_TASKS_KEY_FILE", str(tmp_path / "key"))
        monkeypatch.setenv("MUSTER_HANDLES_SOCKET", SERVICE)
        monkeypatch.setenv("MUSTER_CLUSTER", "main")
        yield listener


def test_a_driver_finds_the_next_controller(successor):
    loop = Loop()
    loop.post(Control(loop, Door("main", SERVICE, "key"), dict, print).join)
    with successor.accept()[0] as connection:
        connection.sendall(b"nonce\n")
        assert connection.recv(1)
        loop.stop()


def test_a_handle_finds_another_gateway(successor):
    response = DeploymentHandle("Model", "redialled").remote()
    with successor.accept()[0] as connection:
        assert connection.recv(100).startswith(b"POST /main/redialled/Model ")
        response.cancel()


def test_a_lookup_finds_another_gateway(successor):
    with ThreadPoolExecutor() as threads:
        name = threads.submit(lookup.name_of, Callee("app", ""))
        with successor.accept()[0] as connection:
            connection.recv(1000)
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nModel")
        assert name.result() == "Model"
