"""The gateway as a user meets it: `muster run`, with plain HTTP servers as replicas."""

import contextlib
import hashlib
import http.client
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

from harness import PATIENCE_S, kill, wait_for

SERVER = """
    import hashlib, json, os, select
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
    from pathlib import Path

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.path.startswith("/hold/"):
                name = self.path.removeprefix("/hold/")
                with open(f"{name}.began", "a") as record:
                    print(os.getpid(), file=record)
                while not Path(f"{name}.released").exists():
                    if select.select([self.connection], [], [], 0.01)[0]:
                        Path(f"{name}.cancelled").touch()
                        self.close_connection = True
                        return
            reply = json.dumps({
                "path": self.path,
                "prefix": self.headers["X-Forwarded-Prefix"],
                "id": self.headers["X-Request-ID"],
                "digest": hashlib.sha256(body).hexdigest(),
                "pid": os.getpid(),
            }).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        do_POST = do_GET

    address = os.environ["HOST"], int(os.environ["PORT"])
    ThreadingHTTPServer(address, Handler).serve_forever()
"""


def application(name="default", prefix="/", **options):
    deployment = {"name": "server", "command": [sys.executable, "server.py"], **options}
    return {"name": name, "route_prefix": prefix, "deployments": [deployment]}


def run(muster, *applications, **config):
    muster.write("server.py", SERVER)
    muster.start(muster.write("config.yaml", {"applications": list(applications), **config}))
    for app in applications:
        muster.wait_for_status(app=app["name"])


def holder(muster, name):
    """The pid of the first replica to begin the request /hold/NAME."""
    record = muster.folder / f"{name}.began"
    return int(wait_for(lambda: record.exists() and record.read_text().split(), name)[0])


def access_log(muster):
    path = muster.state_dir / "logs" / "access.log"
    return path.read_text() if path.exists() else ""


def test_requests_are_routed_by_prefix_and_logged(muster):
    run(muster, application("outer", "/a"), application("inner", "/a/b", num_replicas=2))
    assert muster.get("/-/healthz").text == "success"
    assert muster.get("/-/routes").json() == {"/a": "outer", "/a/b": "inner"}
    missing = muster.get("/ab")
    assert (missing.status, missing.text.startswith("Path '/ab' not found.")) == (404, True)

    seen = muster.get("/a/bc?x=1").json()
    assert (seen["prefix"], seen["path"]) == ("/a", "/bc?x=1")
    assert len({muster.get("/a/b").json()["pid"] for _ in range(2)}) == 2

    upload = os.urandom(8 << 20)
    reply = muster.request("POST", "/a/b/c", upload, {"X-Request-ID": "mine"})
    assert reply.json()["digest"] == hashlib.sha256(upload).hexdigest()
    assert reply.json()["id"] == reply.headers["X-Request-ID"] == "mine"
    wait_for(lambda: '"mine" "inner" "POST" "/a/b/c" 200 ' in access_log(muster), "the log")


def test_overload_is_refused_and_a_leaving_client_frees_its_replica(muster):
    run(muster, application(max_ongoing_requests=1, max_queued_requests=1))
    connection = http.client.HTTPConnection("127.0.0.1", muster.port, timeout=PATIENCE_S)
    with ThreadPoolExecutor() as pool, contextlib.closing(connection):
        connection.request("GET", "/hold/first")
        holder(muster, "first")
        others = [pool.submit(muster.get) for _ in range(2)]
        wait_for(lambda: any(other.done() for other in others), "a refusal")
        connection.sock.shutdown(socket.SHUT_RDWR)
        assert sorted(other.result().status for other in others) == [200, 503]
    wait_for((muster.folder / "first.cancelled").exists, "the handler to be cancelled")
    wait_for(lambda: '"/hold/first" 499 ' in access_log(muster), "the log")


def test_the_configured_timeout_applies(muster):
    run(muster, application(), http_options={"request_timeout_s": 1})
    reply = muster.request("GET", "/hold/slow", headers={"X-Request-ID": "slow"})
    assert (reply.status, reply.text) == (408, "Request slow timed out after 1.0s.")


def test_a_dying_replica_fails_only_what_cannot_be_sent_again(muster):
    run(muster, application(max_ongoing_requests=2))
    with ThreadPoolExecutor() as pool:
        get = pool.submit(muster.get, "/hold/get")
        post = pool.submit(muster.request, "POST", "/hold/post")
        pid = holder(muster, "get")
        assert holder(muster, "post") == pid
        queued = pool.submit(muster.request, "POST", "/", "data")
        kill(pid)
        (muster.folder / "get.released").touch()
        assert post.result().status == 500
        assert get.result().json()["pid"] == queued.result().json()["pid"] != pid
    assert (muster.folder / "post.began").read_text().split() == [str(pid)]
