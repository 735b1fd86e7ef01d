"""The control API over HTTP: its token, Ray's shapes, and Muster's own routes."""

import base64
import contextlib
import os
import resource
import signal
import socket
import sys

import psutil
import pytest

from harness import PATIENCE_S, kill, request, wait_for
from small_apps import PYTHON_APP, command_app, config_of, pids, serve

RAY = "/api/serve/applications/"
V1 = "/api/muster/v1"
METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
# Each with a body that would change something.
ROUTES = {
    "/api/v1/applications/default/deployments/Server/scale": {"target_num_replicas": 0},
    RAY: config_of(),
    "/api/version": None,
    "/api/ray/version": None,
    f"{V1}/health": None,
    f"{V1}/status": None,
    f"{V1}/config": None,
    f"{V1}/history": None,
    f"{V1}/history/1": None,
    f"{V1}/rollback": {"revision": 1},
    f"{V1}/deploy": {"config": "applications: []"},
    f"{V1}/applications": {"pickle": "AA==", "app_dir": "/", "python": sys.executable},
    f"{V1}/applications/default": None,
    f"{V1}/logs": None,
    f"{V1}/logs/aaaaaaaa": None,
    f"{V1}/events": None,
    f"{V1}/nodes": {"name": "extra", "resources": {"CPU": 1}},
    f"{V1}/nodes/main": None,
    f"{V1}/nodes/main/drain": None,
    f"{V1}/nodes/main/undrain": None,
    f"{V1}/health/../status": None,
    "/no/such/route": None,
}


def run_request(muster, **changes):
    body = {"name": "script", "route_prefix": "/script", "python": sys.executable}
    body |= {"pickle": base64.b64encode(b"not a pickle").decode(), "app_dir": str(muster.folder)}
    return muster.api("POST", f"{V1}/applications", body | changes)


def status_of_head(muster, head):
    """Sends a request's head and none of its body."""
    with socket.create_connection(("127.0.0.1", muster.control_port), PATIENCE_S) as connection:
        connection.sendall(f"{head}\r\nHost: test\r\n\r\n".encode())
        return int(connection.makefile("rb").readline().split()[1])


def kept_code(muster):
    return {path.name for path in (muster.state_dir / "code").iterdir()}


def test_without_the_token_every_route_is_refused_and_nothing_changes(muster):
    serve(muster, command_app() | {"external_scaler_enabled": True})
    before = muster.status(), muster.api("GET", f"{V1}/nodes").json()
    refusals = [
        ({}, 401),
        ({"Authorization": f"Basic {muster.token}"}, 401),
        ({"Authorization": "Bearer wrong"}, 403),
        ({"Authorization": f"Bearer {muster.token[:-1]}"}, 403),
        ({"X-Ray-Authorization": f"Bearer {muster.token}x"}, 403),
    ]

    for path, body in ROUTES.items():
        for method in METHODS:
            for headers, expected in refusals:
                reply = request(muster.control_port, method, path, body, headers)
                is_health = (method, path) == ("GET", f"{V1}/health")
                assert reply.status == (200 if is_health else expected), (method, path, headers)

    assert (muster.status(), muster.api("GET", f"{V1}/nodes").json()) == before
    for path, body in ROUTES.items():
        for method in METHODS:
            if (method, path) != ("DELETE", RAY):
                status = muster.api(
                    method, path, body if method in ("PUT", "POST") else None
                ).status
                assert status in (200, 404, 405), (method, path)
    kuberay = {"X-Ray-Authorization": f"Bearer {muster.token}"}
    assert request(muster.control_port, "DELETE", RAY, headers=kuberay).status == 200
    assert muster.operator.wait(PATIENCE_S) == 0
    assert muster.processes() == []


def test_a_request_is_judged_before_its_body_is_read(muster):
    muster.start()
    token = f"Authorization: Bearer {muster.token}"

    assert status_of_head(muster, f"PUT {RAY} HTTP/1.1\r\nContent-Length: 100") == 401
    assert (
        status_of_head(muster, f"PUT {RAY} HTTP/1.1\r\n{token}\r\nContent-Length: 5000000") == 413
    )
    pickle = f"POST {V1}/applications HTTP/1.1\r\n{token}\r\nContent-Length: 150000000"
    assert status_of_head(muster, pickle) == 413
    assert status_of_head(muster, f"GET {V1}/health HTTP/1.1\r\nContent-Length: 100") == 413
    assert status_of_head(muster, f"GET {V1}/health HTTP/1.1\r\nTransfer-Encoding: chunked") == 413


def test_the_token_file_is_private_and_replicas_do_not_get_the_token(muster, tmp_path):
    serve(muster, command_app())
    assert muster.get("/env/MUSTER_TOKEN").text == "unset"
    muster.interrupt()
    del muster.env["MUSTER_TOKEN"]

    muster.start()

    file = tmp_path / "config" / "muster" / "token"
    assert file.stat().st_mode & 0o777 == 0o600
    assert muster.state_dir.stat().st_mode & 0o777 == 0o700
    assert muster.api("GET", RAY).status == 403
    assert "No applications" in muster.cli("status").stdout


def test_rays_routes_have_rays_shapes(muster):
    muster.write("model.py", PYTHON_APP)
    muster.start()
    submitted = {"name": "a", "import_path": "model:build", "args": {"word": "one"}}

    put = muster.api("PUT", RAY, config_of(submitted))

    assert (put.status, put.body) == (200, b"")
    assert muster.api("GET", RAY).json()["applications"]["a"]["status"] != "DEPLOY_FAILED"
    muster.wait_for_status(app="a")
    details = muster.api("GET", RAY).json()
    assert set(details) == {
        *("controller_info", "proxy_location", "http_options", "grpc_options", "proxies"),
        *("applications", "target_capacity", "target_groups"),
    }
    assert details["controller_info"]["node_id"]
    assert details["http_options"]["port"] == muster.port
    assert [proxy["status"] for proxy in details["proxies"].values()] == ["HEALTHY"]
    app = details["applications"]["a"]
    assert set(app) == {
        *("name", "route_prefix", "docs_path", "status", "message", "last_deployed_time_s"),
        *("deployed_app_config", "source", "deployments", "external_scaler_enabled"),
        "deployment_topology",
    }
    assert (app["status"], app["source"]) == ("RUNNING", "declarative")
    assert app["deployed_app_config"] == submitted
    model = app["deployments"]["Model"]
    assert set(model) == {
        *("name", "status", "status_trigger", "message", "deployment_config"),
        *("target_num_replicas", "required_resources", "replicas"),
    }
    assert (model["status"], model["status_trigger"]) == ("HEALTHY", "CONFIG_UPDATE_COMPLETED")
    assert model["required_resources"] == {"CPU": 1}
    assert model["deployment_config"]["max_ongoing_requests"] == 5
    assert [(r["state"], r["pid"]) for r in model["replicas"]] == [("RUNNING", *pids(muster, "a"))]
    for path in ("/api/version", "/api/ray/version"):
        version = muster.api("GET", path).json()
        assert set(version) == {"version", "ray_version", "ray_commit", "session_name"}

    assert muster.api("PUT", RAY, config_of(submitted)).status == 200
    muster.wait_for_status(app="a")
    assert muster.api("GET", RAY).json()["applications"]["a"] == app


def test_a_put_replaces_declarative_apps_and_spares_those_of_serve_run(muster):
    serve(muster, command_app("a"))
    assert run_request(muster).json()["revision"] == 2

    assert muster.api("PUT", RAY, config_of(command_app("b"))).status == 200

    muster.wait_until(lambda: muster.app("a") is None, "a to go")
    for source, names in (("Declarative", ["b"]), ("imperative", ["script"])):
        assert list(muster.api("GET", f"{RAY}?api_type={source}").json()["applications"]) == names
    assert muster.api("GET", f"{RAY}?api_type=other").status == 400

    clash = muster.api("PUT", RAY, config_of(command_app("c") | {"route_prefix": "/script"}))
    assert clash.status == 400
    assert "'script'" in clash.text
    assert run_request(muster, route_prefix="/b").status == 409
    assert muster.status()["revision"] == 3


def test_bad_requests_name_their_cause(muster):
    muster.start()
    deep = "[" * 30_000 + "]" * 30_000

    for reply, status, cause in [
        (run_request(muster, route_prefix="x"), 400, "route_prefix"),
        (run_request(muster, name=""), 400, "name"),
        (run_request(muster, pickle="*"), 400, "base64"),
        (run_request(muster, app_dir="here"), 400, "app_dir"),
        (muster.api("PUT", RAY, "{"), 400, "invalid YAML"),
        (muster.api("PUT", RAY, b"\xff"), 400, "request"),
        (
            muster.api("POST", f"{V1}/deploy", {"config": "applications: []", "restrat": 1}),
            400,
            "restrat",
        ),
        (muster.api("POST", f"{V1}/deploy", f'{{"config": {deep}}}'), 400, "nested"),
        (muster.api("DELETE", f"{V1}/applications/a%20b"), 404, "'a b'"),
        (muster.api("GET", f"{V1}/logs/..%2Foperator"), 404, "no log"),
        (muster.api("GET", f"{V1}/events?tail=-1"), 400, "tail"),
        (muster.api("GET", f"{V1}/events?app=100%"), 400, "percent-encoded"),
        (muster.api("POST", f"{V1}/nodes", {"name": "main", "resources": {"CPU": 1}}), 409, "main"),
        (muster.api("POST", f"{V1}/nodes/main/drain", {"deadline_s": 1e300}), 400, "deadline_s"),
        (muster.api("POST", f"{V1}/nodes/other/drain"), 404, "'other'"),
        (muster.api("POST", f"{V1}/status"), 405, "GET"),
    ]:
        assert (reply.status, cause in reply.text) == (status, True), reply.text
    assert muster.status()["revision"] == 0


def test_a_working_dir_is_kept_by_content_for_as_long_as_it_is_needed(muster):
    muster.write("src/word.txt", "one")
    app = command_app(runtime_env={"working_dir": "src"})
    serve(muster, app)
    (first,) = kept_code(muster)
    before = pids(muster)

    muster.deploy(app)
    assert pids(muster) == before

    muster.write("src/word.txt", "two")
    kill(*before)
    muster.wait_until(lambda: pids(muster) not in ([], before), "a replacement")
    assert muster.get("/file/word.txt").text == "one"

    muster.deploy(app)
    assert muster.get("/file/word.txt").text == "two"
    muster.cli("delete", "default")
    assert first in kept_code(muster)

    for capacity in range(10):  # Until the history has forgotten them.
        assert muster.api("PUT", RAY, config_of() | {"target_capacity": capacity}).status == 200
    wait_for(lambda: not kept_code(muster), "the snapshots to go")


def test_a_missing_working_dir_fails_the_app_which_then_deletes_cleanly(muster):
    muster.start()
    app = command_app(runtime_env={"working_dir": "gone"})

    assert muster.api("PUT", RAY, config_of(app)).status == 200

    message = muster.wait_for_status("DEPLOY_FAILED")["message"]
    assert f"{muster.folder / 'gone'}: it does not exist" in message
    muster.cli("delete", "default")
    muster.deploy(command_app())
    assert muster.get().text == "one"


def test_http_options_follow_each_config_but_a_new_port_is_a_warning(muster):
    serve(muster, command_app())
    config = config_of(command_app()) | {"http_options": {"port": 9, "request_timeout_s": 0.1}}

    result = muster.cli("deploy", muster.write("moved.yaml", config))

    assert f"still served on 127.0.0.1:{muster.port}" in result.stderr

    def times_out():
        with socket.create_connection(("127.0.0.1", muster.port), timeout=1) as connection:
            connection.sendall(b"GET /hold/forever HTTP/1.1\r\nHost: test\r\n\r\n")
            with contextlib.suppress(TimeoutError):
                return connection.recv(100).startswith(b"HTTP/1.1 408")

    wait_for(times_out, "the gateway to take the new timeout")


def test_a_status_waits_for_the_controller_and_then_says_why_there_is_none(muster):
    serve(muster, command_app())
    before = muster.status()

    kill(before["controller_pid"])
    after = muster.status()
    assert (after["cluster"], after["term"]) == (before["cluster"], before["term"] + 1)

    os.kill(after["controller_pid"], signal.SIGSTOP)
    try:
        assert muster.api("PUT", RAY, config_of(command_app(word="two"))).status == 200
        reply = muster.api("GET", RAY)
        (stale,) = muster.status()["clusters"]
    finally:
        os.kill(after["controller_pid"], signal.SIGCONT)
    assert reply.status == 503
    assert "the controller does not answer" in reply.text
    assert "the controller does not answer" in stale["controller_error"]
    assert (stale["revision"], stale["applications"]) == (before["revision"], after["applications"])
    muster.wait_until(
        lambda: muster.status()["clusters"][0]["revision"] == before["revision"] + 1, "the change"
    )


@pytest.mark.parametrize("victim", ["gateway_pid", "controller_pid"])
def test_when_nothing_can_be_written_changes_are_refused_and_serving_goes_on(muster, victim):
    serve(muster, command_app())
    before, replicas = muster.status(), pids(muster)
    operator = psutil.Process(before["operator_pid"])
    unlimited = operator.rlimit(resource.RLIMIT_FSIZE)
    operator.rlimit(resource.RLIMIT_FSIZE, (0, unlimited[1]))

    for reply in (
        muster.api("PUT", RAY, config_of()),
        run_request(muster),
        muster.api("DELETE", f"{V1}/nodes/main"),
    ):
        assert reply.status == 507
        assert str(muster.state_dir) in reply.text
    kill(before[victim])
    assert muster.get().text == "one"

    def recovers():  # A process that is being started inherits the limit.
        for process in [operator, *operator.children()]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, unlimited)
        return muster.api("GET", RAY).status == 200

    wait_for(recovers, "a controller that works")
    assert muster.status()["revision"] == before["revision"]
    assert pids(muster) == replicas
    muster.deploy(command_app(word="two"))
    assert muster.get().text == "two"
