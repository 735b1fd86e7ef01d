"""Muster's processes as they run in Pods, without Kubernetes: each has a folder and an address.

The test plays the operator and the controller.
"""

import contextlib
import ctypes
import hmac
import json
import os
import random
import socket
import struct
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import muster
from gateway_rig import Link, Wire
from harness import MUSTER, PATIENCE_S, request, wait_for

HTTP_PORT, LINK_PORT, READINESS_PORT = 8000, 8266, 8269
PORT, GUARD_PORT = 8100, 8101
KEYS = {"control": "key-of-control", "replicas": "key-of-replicas"}
RUNNER = Path(muster.__file__).parent / "_native" / "muster-runner"


def go_silent(connection):
    """The kernel drops all that comes for this socket, as if its machine had lost power."""
    so_attach_filter, bpf_return = 26, 6
    program = ctypes.create_string_buffer(struct.pack("HBBI", bpf_return, 0, 0, 0))
    header = struct.pack("HP", 1, ctypes.addressof(program))
    connection.setsockopt(socket.SOL_SOCKET, so_attach_filter, header)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 0)


def speak_again(connection):
    so_detach_filter = 27
    connection.setsockopt(socket.SOL_SOCKET, so_detach_filter, 0)


class Pod:
    def __init__(self, root, keep):
        self.root, self.name, self.keep = root, root.name, keep
        self.ip = "127." + ".".join(str(random.SystemRandom().randint(2, 254)) for _ in range(3))
        self.process = None
        for name, key in KEYS.items():
            self.write(f"var/run/muster/keys/{name}", key.encode())

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def start(self, command, bootstrap, variables):
        environment = {
            "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
            "MUSTER_POD_ROOT": str(self.root),
            "MUSTER_POD_NAME": self.name,
            "MUSTER_POD_IP": self.ip,
            "MUSTER_NODE": "node-a",
            "MUSTER_BOOTSTRAP": json.dumps({"v": 1, **bootstrap}),
        }
        with (self.root / "stdout").open("ab") as stdout:
            self.process = subprocess.Popen(
                command, env=environment | variables, cwd=self.root, stdout=stdout
            )
        return self

    def close(self):
        if self.process is not None and self.process.poll() is None:
            for process in psutil.Process(self.process.pid).children(recursive=True):
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.kill()
            self.process.wait()

    def stdout(self):
        return (self.root / "stdout").read_text()

    def dial(self, port):
        def connect():
            assert self.process.poll() is None, "it has ended"
            with contextlib.suppress(ConnectionRefusedError):
                return socket.create_connection((self.ip, port))

        return wait_for(connect, f"port {port}")

    def link(self, key, cluster="main"):
        link = self.keep(Link(self.dial(LINK_PORT), cluster, term=1))
        ours, theirs = os.urandom(16).hex(), link.reader.readline().decode().strip()
        text = f"dialler\n{self.name}\n{ours}\n{theirs}"
        link.send(f"{ours}\n{hmac.new(KEYS[key].encode(), text.encode(), 'sha256').hexdigest()}\n")
        link.reader.readline()
        return link


class GatewayPod(Pod):
    def run(self, drain_window_ms=0, drain_overtime_ms=0):
        bootstrap = {"drain_window": drain_window_ms, "drain_overtime": drain_overtime_ms}
        self.start([MUSTER, "pod-gateway"], bootstrap, {})
        self.dial(READINESS_PORT).close()
        return self

    def serve(self, *replicas):
        self.link("control").split(active="main")
        self.link("control").route(*replicas)
        return self

    def is_ready(self):
        return request(READINESS_PORT, "GET", "/ready", host=self.ip).status == 200

    def get(self, path):
        return request(HTTP_PORT, "GET", path, host=self.ip)

    def client(self):
        return self.keep(Wire(self.dial(HTTP_PORT)))


class RunnerPod(Pod):
    epoch = 1

    def run(self, variables=None, **bootstrap):
        defaults = {"cluster": "main", "port": PORT, "guard_port": GUARD_PORT, "rank_lease": 60_000}
        self.start([RUNNER, "pod"], defaults | bootstrap, variables or {})
        self.controller = self.link("replicas")
        return self

    def order(self, *command, code=None, job="serve", **tuning):
        self.controller.tell(
            type="orders",
            term=1,
            job=job,
            identity={"app": "app", "replica": "replica1", "epoch": self.epoch},
            launch={"deployment": "D", "command": command, "code": code or {}},
            settings={"tuning": {"health_check_period": 3_600_000, **tuning}},
        )
        self.endpoint = {
            "replica": "replica1",
            "host": self.ip,
            "port": GUARD_PORT,
            "max_ongoing_requests": tuning.get("max_ongoing_requests", 5),
            "guarded": True,
        }
        return self

    def report(self, phase):
        """The next one in that phase."""
        while (report := self.controller.receive("report"))["phase"] != phase:
            assert report["phase"] != "exited", report["failure"]
        return report

    def play_command(self, **tuning):
        """Runs a command whose port is the test's."""
        self.listener = self.keep(socket.create_server((self.ip, PORT)))
        self.listener.settimeout(PATIENCE_S)
        self.pid = self.run().order("sleep", "600", **tuning).report("ready")["pid"]
        assert self.accept().rest() == b""  # The probe.
        return self

    def accept(self):
        return self.keep(Wire(self.listener.accept()[0]))


class Pods:
    def __init__(self, folder, resources):
        self._folder, self._resources = folder, resources
        self._count = 0

    def keep(self, closable):
        return self._resources.enter_context(contextlib.closing(closable))

    def gateway(self):
        return self._add(GatewayPod)

    def runner(self):
        return self._add(RunnerPod)

    def _add(self, kind):
        self._count += 1
        return self.keep(kind(self._folder / f"pod-{self._count}", self.keep))


@pytest.fixture
def pods(tmp_path):
    with contextlib.ExitStack() as resources:
        yield Pods(tmp_path, resources)
