"""Runs the real Python host, with the test in the place of its runner and gateway."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import textwrap

from harness import PATIENCE_S, free_port, request, wait_for


def settings(user_config=None, **changes):
    return {
        "user_config": None if user_config is None else json.dumps(user_config),
        "max_ongoing_requests": 5,
        "node_rank": 0,
        "local_rank": 0,
        "world_size": 1,
    } | changes


def code(import_path="main:app", args=None, pickle_file=""):
    return {"import_path": import_path, "args": json.dumps(args or {}), "pickle_file": pickle_file}


class Host:
    """`files` maps module names to their source. `without` names packages to make unimportable."""

    def __init__(self, folder, without=(), **files):
        self.folder = folder
        self.port = free_port()
        for name, source in files.items():
            (folder / f"{name}.py").write_text(textwrap.dedent(source))
        absent = folder / "absent"
        absent.mkdir(exist_ok=True)
        for name in without:
            (absent / f"{name}.py").write_text("raise ImportError")

        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(PATIENCE_S)
        self._lines = self.socket.makefile("rb")
        with theirs, (folder / "log").open("wb") as log:
            self.process = subprocess.Popen(
                ["sh", "-c", 'exec "$0" -m muster._host 3<&0 </dev/null', sys.executable],
                cwd=folder,
                env=os.environ
                | {"HOST": "127.0.0.1", "PORT": str(self.port), "PYTHONPATH": str(absent)},
                stdin=theirs,
                stdout=log,
                stderr=log,
            )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        self._lines.close()
        self.socket.close()

    def send(self, kind, **fields):
        self.socket.sendall(json.dumps({"v": 1, "type": kind, **fields}).encode() + b"\n")

    def receive(self):
        """The next message, or None once the host's end is closed. A slow start's are skipped."""
        messages = map(json.loads, self._lines)
        return next((message for message in messages if message["type"] != "starting"), None)

    def ask(self, kind, **fields):
        self.send(kind, **fields)
        return self.receive()

    def order_to_serve(self, rank=0, deployment="Model", **fields):
        order = {"code": code(), "settings": settings()} | fields
        self.send("serve", app="shop", deployment=deployment, replica="r1", rank=rank, **order)

    def serve(self, **fields):
        self.order_to_serve(**fields)
        assert self.receive() == {"v": 1, "type": "ready"}, self.log()
        return self

    def configure(self, user_config=None, force=False, **changes):
        return self.ask("configure", settings=settings(user_config, **changes), force=force)

    def get(self, path="/", headers=None):
        return request(self.port, "GET", path, headers=headers)

    @contextlib.contextmanager
    def open_request(self, path, body=b"", method="POST", length=None):
        """Sends a request, and yields its socket without waiting for the reply."""
        length = length or len(body)
        head = f"{method} {path} HTTP/1.1\r\nHost: test\r\nContent-Length: {length}\r\n\r\n"
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE_S) as connection:
            connection.sendall(head.encode() + body)
            yield connection

    def log(self):
        return (self.folder / "log").read_text()

    def wait_for_log(self, text):
        wait_for(lambda: text in self.log(), lambda: f"{text!r} in the log:\n{self.log()}")


def read_until(connection, wanted):
    received = b""
    while wanted not in received:
        chunk = connection.recv(65536)
        assert chunk, f"the connection closed after {received!r}"
        received += chunk
    return received
