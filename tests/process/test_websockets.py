"""WebSockets and server-sent events through a whole service, with real clients."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from harness import PATIENCE_S, Muster, wait_for
from python_host import Host
from scraping import scrape

COMMAND = """
import os
from websockets.sync.server import serve

def echo(socket):
    for message in socket:
        socket.send(f"{socket.request.path} {message}")

serve(echo, os.environ["HOST"], int(os.environ["PORT"])).serve_forever()
"""

PYTHON_APP = {"name": "default", "import_path": "socket_app:app", "route_prefix": "/py"}
COMMAND_APP = {
    "name": "command",
    "route_prefix": "/command",
    "deployments": [
        {"name": "Echo", "command": [sys.executable, "-c", COMMAND], "max_ongoing_requests": 1}
    ],
}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with contextlib.closing(Muster(tmp_path_factory.mktemp("sockets"))) as service:
        service.write("socket_app.py", Path(__file__).with_name("socket_app.py").read_text())
        service.start()
        service.deploy(PYTHON_APP, COMMAND_APP, http_options={"root_path": "/api"})
        yield service


def dial(service, path, **options):
    url = f"ws://127.0.0.1:{service.port}/api{path}"
    return connect(url, open_timeout=PATIENCE_S, max_size=None, proxy=None, **options)


def state(service):
    return service.get("/api/py/state").json()


def close_of(client):
    with pytest.raises(ConnectionClosed) as closed:
        client.recv(PATIENCE_S)
    return closed.value.rcvd


def drop(client):
    client.socket.shutdown(socket.SHUT_RDWR)


def test_messages_of_any_kind_and_size_come_back(service):
    with dial(service, "/py/echo", subprotocols=["chat"]) as client:
        assert client.subprotocol == "chat"
        for message in ("héllo", b"", os.urandom(1 << 20)):
            client.send(message)
            assert client.recv(PATIENCE_S) == message


def test_a_handler_sees_the_whole_address_and_chooses_how_to_close(service):
    with dial(service, "/py/where?a=1") as client:
        url = f"ws://127.0.0.1:{service.port}/api/py/where?a=1"
        assert json.loads(client.recv(PATIENCE_S)) == [url, "/api/py"]
        close = close_of(client)
        assert (close.code, close.reason) == (4001, "that is all")


def test_a_socket_has_its_trace_and_is_counted_when_it_ends(service):
    trace = {"traceparent": "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"}
    with dial(service, "/py/trace", additional_headers=trace) as client:
        assert json.loads(client.recv(PATIENCE_S)) == trace
    labels = {"route": "/py", "method": "WS", "status_code": "101"}
    wait_for(lambda: scrape(service).find("ray_serve_num_http_requests_total", **labels), "a count")


@pytest.mark.parametrize(("path", "status"), [("/py/deny", 403), ("/nowhere", 404)])
def test_a_denial_reaches_the_client(service, path, status):
    with pytest.raises(InvalidStatus) as denied, dial(service, path):
        pass
    assert denied.value.response.status_code == status


def test_a_handler_that_raises_closes_with_an_error_and_is_logged(service):
    with dial(service, "/py/fail") as client:
        assert close_of(client).code == 1011
    wait_for(lambda: "ValueError: it broke" in service.cli("logs", "default").stdout, "the log")


def test_sockets_are_counted_and_their_handlers_stop_whether_closed_or_dropped(service):
    manners = ["listens", "talks", "sleeps", "listens", "sleeps"]
    with ThreadPoolExecutor() as threads, contextlib.ExitStack() as stack:
        paths = [f"/py/busy/{manner}" for manner in manners * 2]
        clients = [stack.enter_context(dial(service, path, max_queue=None)) for path in paths]
        for client in clients:
            client.send("unread by most")
        eleventh = threads.submit(state, service)
        assert not wait([eleventh], timeout=0.3).done
        for client in clients[:5]:
            client.close()
        for client in clients[5:]:
            drop(client)
    wait_for(lambda: state(service)["running"] == 0, lambda: state(service))
    assert sorted(state(service)["farewells"]) == ["listens"] * 4 + ["talks"] * 2
    with contextlib.ExitStack() as stack:  # Each place is free again.
        for _ in range(10):
            stack.enter_context(dial(service, "/py/echo"))


def test_a_command_has_sockets_and_one_beyond_its_limit_waits(service):
    def greet(path):
        with dial(service, path) as client:
            client.send("hello")
            return client.recv(PATIENCE_S)

    with ThreadPoolExecutor() as threads, dial(service, "/command/first") as first:
        second = threads.submit(greet, "/command/second")
        first.send("hello")
        assert first.recv(PATIENCE_S) == "/first hello"
        assert not wait([second], timeout=0.3).done
    assert second.result() == "/second hello"


def test_each_event_arrives_before_the_next_exists(service):
    url = f"http://127.0.0.1:{service.port}/api/py/events"
    command = ["curl", "-sSN", "--noproxy", "*", "--max-time", str(PATIENCE_S), url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as curl:
        assert curl.stdout.readline() == "data: first\n"
        service.request("POST", "/api/py/events/second")
        assert curl.stdout.read() == "\ndata: second\n\n"
    assert curl.returncode == 0


def test_an_update_lets_a_socket_run_on_and_then_tells_it_to_return(service):
    before = state(service)["pid"]
    with dial(service, "/py/echo") as client:
        updated = PYTHON_APP | {"runtime_env": {"env_vars": {"VERSION": "2"}}}
        service.deploy(updated, http_options={"root_path": "/api"}, wait=False)
        wait_for(lambda: state(service)["pid"] != before, "a new replica")
        client.send("still here")
        assert client.recv(PATIENCE_S) == "still here"
        os.kill(before, signal.SIGTERM)
        assert close_of(client).code == 1012


def test_the_host_has_sockets_with_pure_python_libraries_alone(tmp_path):
    source = Path(__file__).with_name("socket_app.py").read_text()
    with Host(tmp_path, without=("uvloop", "websockets"), main=source) as host:
        host.serve(deployment="Sockets")
        with connect(f"ws://127.0.0.1:{host.port}/echo", open_timeout=None, proxy=None) as client:
            client.send("hello")
            assert client.recv(PATIENCE_S) == "hello"
