"""TLS on the request port."""

import contextlib
import json
import os
import shutil
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from websockets.sync.client import connect

from certificates import make_certificate, trusting
from gateway_rig import Wire
from harness import PATIENCE_S, Muster, wait_for

pytest_plugins = ["gateway_rig"]

APP = {"import_path": "socket_app:app"}
PASSWORD = "open-sesame"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with contextlib.closing(Muster(tmp_path_factory.mktemp("tls"))) as service:
        service.write("socket_app.py", Path(__file__).with_name("socket_app.py").read_text())
        service.tls = make_certificate(service.folder, "ours", PASSWORD)
        make_certificate(service.folder, "other")
        relative = service.tls | {"ssl_certfile": "ours.crt", "ssl_keyfile": "ours.key"}
        service.start(service.write("app.yaml", {"applications": [APP], "http_options": relative}))
        service.wait_for_status()
        yield service


def curl(service, path, *flags):
    trust = ("--cacert", service.tls["ssl_certfile"], "--noproxy", "*")
    return service.run("curl", "-sS", *trust, *flags, f"https://127.0.0.1:{service.port}{path}")


@pytest.mark.parametrize("flags", [(), ("--tls-max", "1.2"), ("--http1.0", "--no-alpn")])
def test_curl_is_served(service, flags):
    assert json.loads(curl(service, "/state", *flags).stdout)["running"] == 0


def test_a_handler_knows_that_its_websocket_is_secure(service):
    url = f"wss://127.0.0.1:{service.port}/where"
    with connect(url, ssl=trusting(service.tls), open_timeout=PATIENCE_S, proxy=None) as client:
        assert json.loads(client.recv(PATIENCE_S))[0] == url


def test_plain_http_gets_only_the_health_route(service):
    reply = service.get("/state")
    assert (reply.status, reply.text) == (400, "This port requires TLS.")
    assert service.get("/-/healthz").text == "success"


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"ssl_certfile": "absent.crt"}, "absent.crt: No such file"),
        ({"ssl_certfile": "app.yaml"}, "app.yaml: it holds no usable certificate"),
        ({"ssl_certfile": "other.crt"}, "does not belong to the key"),
        ({"ssl_keyfile": "other.crt"}, "other.crt: it holds no usable private key"),
        ({"ssl_keyfile": "."}, "it is not a file"),
        ({"ssl_keyfile": None}, "needs both"),
        ({"ssl_keyfile_password": None}, "set ssl_keyfile_password"),
        ({"ssl_keyfile_password": PASSWORD + "!"}, "ssl_keyfile_password does not open it"),
        ({"ssl_ca_certs": "app.yaml"}, "ssl_ca_certs"),
    ],
)
def test_bad_files_are_refused_and_nothing_changes(service, change, complaint):
    before = service.status()["revision"]
    result = service.deploy(http_options=service.tls | change, check=False)
    assert result.returncode != 0
    assert complaint in result.stderr
    assert PASSWORD not in result.stderr
    assert service.status()["revision"] == before


def test_the_password_is_shown_nowhere(service):
    shown = [service.cli(command).stdout for command in ("status", "config", "history")]
    shown += [service.api("GET", "/api/serve/applications/").text, json.dumps(service.status())]
    shown += [log.read_text() for log in (service.state_dir / "logs").rglob("*.log")]
    assert PASSWORD not in "".join([*shown, service.output()])
    assert "https://127.0.0.1" in shown[0]
    assert service.tls["ssl_keyfile"] in shown[1]
    assert json.loads(shown[3])["http_options"]["ssl_certfile"] == service.tls["ssl_certfile"]


def gateway_options(options):
    return {"certificate_file": options["ssl_certfile"], "key_file": options["ssl_keyfile"]}


def secure_client(rig, options):
    connection = rig.keep(socket.create_connection(("127.0.0.1", rig.port), PATIENCE_S))
    secured = trusting(options).wrap_socket(
        connection, server_hostname="127.0.0.1", suppress_ragged_eofs=False
    )
    return rig.keep(Wire(secured))


def test_large_bodies_pass_both_ways_and_the_end_is_marked(rig, tmp_path):
    options = make_certificate(tmp_path, "ours")
    replica = rig.start(tls=gateway_options(options)).serve()
    body = os.urandom(8 << 20).decode("latin-1")
    client = secure_client(rig, options)
    with ThreadPoolExecutor() as threads:
        asked = threads.submit(client.ask, "POST", "/", "Connection: close", body=body)
        server = replica.accept()
        head, received = server.request()
        assert (head.headers["X-Forwarded-Proto"], received.decode("latin-1")) == ("https", body)
        asked.result()
        threads.submit(server.answer, body)
        assert client.reply().body == received
    assert client.rest() == b""


def test_files_that_come_late_or_are_renewed_are_taken_up(rig, tmp_path):
    first, second = make_certificate(tmp_path, "first"), make_certificate(tmp_path, "second")
    live = {"ssl_certfile": str(tmp_path / "live.crt"), "ssl_keyfile": str(tmp_path / "live.key")}
    rig.start().serve()
    operator = rig.link()
    operator.tell(type="options", split={"active": "main"}, http={"tls": gateway_options(live)})
    operator.receive(None)
    assert [rig.get(path).status for path in ("/", "/-/healthz")] == [503, 503]

    def client_of(options):
        with contextlib.suppress(ssl.SSLError, ConnectionError):
            return secure_client(rig, options)

    for option in live:
        shutil.copy(first[option], live[option])
    early = wait_for(lambda: client_of(first), "the first certificate")

    shutil.copy(second["ssl_certfile"], live["ssl_certfile"])
    log = rig.state_dir / "logs" / "gateway.log"
    wait_for(lambda: secure_client(rig, first) and "stays in use" in log.read_text(), "a warning")
    shutil.copy(second["ssl_keyfile"], live["ssl_keyfile"])
    wait_for(lambda: client_of(second), "the second certificate")
    assert early.ask("GET", "/-/routes").reply().status == 200
