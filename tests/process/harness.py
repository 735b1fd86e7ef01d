"""Drives a real Muster from outside, as a user does: by its commands and over HTTP."""

import collections
import contextlib
import dataclasses
import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import textwrap
import threading
import time
import uuid
from pathlib import Path

import psutil
import yaml

MUSTER = str(Path(sys.executable).with_name("muster"))
PATIENCE_S = 60


def wait_for(condition, what, timeout_s=PATIENCE_S, pause_s=0.02):
    """Returns the first true value of `condition()`. `what` is text, or a function giving it."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting for {what() if callable(what) else what}")
        time.sleep(pause_s)
    return value


_port_claims = []


def free_port():
    """A port that stays free: it is below both the kernel's ephemeral range and the replicas'."""
    for port in range(10_000 + os.getpid() % 50 * 100, 20_000):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0muster-test/port/{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
            continue
        _port_claims.append(claim)
        return port
    raise AssertionError("no port is free")


def is_alive(pid):
    """A process shows as a zombie once its first thread ends, but its last one closes its files."""
    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.NoSuchProcess:
        return False


def kill(pid):
    """Sends SIGKILL and waits for the end."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not is_alive(pid), f"process {pid} to end")


@dataclasses.dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)


def request(
    port,
    method,
    path,
    body=None,
    headers=None,
    *,
    host="127.0.0.1",
    timeout_s=PATIENCE_S,
    source=None,
):
    """One request on a connection of its own. A dict or list `body` is sent as JSON."""
    headers = dict(headers or {})
    if isinstance(body, dict | list):
        body = json.dumps(body)
        headers.setdefault("Content-Type", "application/json")
    connection = http.client.HTTPConnection(host, port, timeout=timeout_s, source_address=source)
    with contextlib.closing(connection):
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())


class Load:
    """Steady load, as a context manager: clients that count every reply.

    They POST, which nothing may send twice, so that a retry cannot hide a failure.
    """

    MAX_REQUESTS_A_CLIENT = 200_000

    def __init__(
        self, port, path="/", clients=4, *, host="127.0.0.1", pause_s=0.002, keep_alive=True
    ):
        self.bodies = collections.Counter()  # Of the replies with status 200.
        self.failures = []
        self._host, self._port, self._path, self._pause_s = host, port, path, pause_s
        self._headers = {} if keep_alive else {"Connection": "close"}
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._client) for _ in range(clients)]
        self._sent = collections.Counter()  # By client.

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        self.wait_for_more()
        return self

    def __exit__(self, *exception):
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def answered(self):
        with self._lock:
            return self.bodies.total()

    def wait_for_more(self, count=20):
        goal = self.answered() + count
        wait_for(lambda: self.answered() >= goal, lambda: f"replies; {self.failures[:5]}")

    def wait_for_every_client(self):
        """Returns once each client has finished a request that it began after this call."""
        goals = {thread: self._sent[thread] + 2 for thread in self._threads}
        wait_for(lambda: all(self._sent[t] >= goal for t, goal in goals.items()), "every client")

    def keep_going(self, seconds):
        """Lets the load run that long, and fails if it stalls."""
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.wait_for_every_client()

    def _client(self):
        connection = http.client.HTTPConnection(self._host, self._port, timeout=PATIENCE_S)
        with contextlib.closing(connection):
            for _ in range(self.MAX_REQUESTS_A_CLIENT):
                self._send(connection)
                self._sent[threading.current_thread()] += 1
                if self._stop.wait(self._pause_s):  # To leave the cores to what is under test.
                    return

    def _send(self, connection):
        try:
            connection.request("POST", self._path, headers=self._headers)
            response = connection.getresponse()
            body = response.read().decode()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            self.failures.append(repr(error))
            return
        if response.status != 200:
            self.failures.append(f"{response.status} {body}")
            return
        with self._lock:
            self.bodies[body] += 1


class Muster:
    """One service with its own folder, state, token and ports."""

    def __init__(self, root):
        self.folder = root / "project"  # The current folder of every command.
        self.folder.mkdir()
        self.state_dir = root / "state"
        self.port, self.control_port = free_port(), free_port()
        self.token = uuid.uuid4().hex
        self.operator = None
        self.wrapper = []  # A command that runs `muster run` in its turn.
        self._output = root / "run.out"
        self._marker = uuid.uuid4().hex
        self.env = os.environ | {
            "MUSTER_ADDRESS": f"http://127.0.0.1:{self.control_port}",
            "MUSTER_METRICS_PORT": "0",
            "MUSTER_TOKEN": self.token,
            "MUSTER_TEST_MARKER": self._marker,
            "XDG_CONFIG_HOME": str(root / "config"),
            "XDG_STATE_HOME": str(root / "state-home"),
        }

    def write(self, name, content):
        """Writes text, dedented, or anything else as YAML. Returns `name`."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(content, str)
        path.write_text(textwrap.dedent(content) if is_text else yaml.safe_dump(content))
        return name

    def run_arguments(self, *arguments):
        return [
            *("run", *arguments),
            *("--state-dir", str(self.state_dir)),
            *("--port", str(self.port)),
            *("--control-port", str(self.control_port)),
        ]

    def start(self, *arguments, nodes=({"name": "main", "resources": {"CPU": 16}},)):
        """Starts `muster run ARGUMENTS` and waits for its control API.

        With `nodes=None` it has the machine as detected.
        """
        if nodes is not None:
            arguments = (*arguments, "--nodes", self.write("nodes.yaml", list(nodes)))
        with self._output.open("ab") as output:
            self.operator = subprocess.Popen(
                [*self.wrapper, MUSTER, *self.run_arguments(*arguments)],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        wait_for(self._answers, lambda: f"the control API:\n{self.output()}")

    def _answers(self):
        assert self.operator.poll() is None, f"muster run ended:\n{self.output()}"
        with contextlib.suppress(ConnectionError):
            return self.api("GET", "/api/muster/v1/health").status == 200

    def output(self):
        """All that `muster run` has printed."""
        return self._output.read_text()

    def interrupt(self):
        """Presses Ctrl-C, and returns the exit status."""
        os.killpg(self.operator.pid, signal.SIGINT)
        return self.operator.wait(PATIENCE_S)

    def cli(self, *arguments, check=True):
        return self.run(MUSTER, *arguments, check=check)

    def run(self, *command, check=True):
        """Runs any program to its end, in the service's folder and environment."""
        result = subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE_S,
            check=False,
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def deploy(self, *applications, wait=True, check=True, **top_level):
        """Runs `muster deploy` on a config of these applications and top-level keys."""
        config = self.write("deployed.yaml", {"applications": list(applications), **top_level})
        flags = ["--wait", "--timeout", PATIENCE_S] if wait else []
        return self.cli("deploy", config, *flags, check=check)

    def api(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}"}
        return request(self.control_port, method, path, body, headers)

    def scale(self, count, deployment="Server", app="default"):
        """Calls Ray's external scale route."""
        path = f"/api/v1/applications/{app}/deployments/{deployment}/scale"
        return self.api("POST", path, {"target_num_replicas": count})

    def request(self, method, path, body=None, headers=None):
        return request(self.port, method, path, body, headers)

    def get(self, path="/"):
        return self.request("GET", path)

    def load(self, path="/", clients=4):
        return Load(self.port, path, clients)

    def status(self):
        reply = self.api("GET", "/api/muster/v1/status")
        assert reply.status == 200, reply.text
        return reply.json()

    def app(self, name="default"):
        """The application's status, or None."""
        return self.status()["applications"].get(name)

    def deployment(self, app="default"):
        """The status of the application's ingress, or an empty one."""
        deployments = (self.app(app) or {}).get("deployments", {})
        return next(iter(deployments.values()), {"status": None, "message": "", "replicas": []})

    def replicas(self, app="default", state=None):
        replicas = self.deployment(app)["replicas"]
        return [replica for replica in replicas if state in (None, replica["state"])]

    def events(self):
        return self.api("GET", "/api/muster/v1/events").json()["events"]

    def wait_until(self, condition, what):
        """Like wait_for, but a timeout shows the status."""
        return wait_for(condition, lambda: f"{what}:\n{json.dumps(self.status(), indent=1)}")

    def wait_for_status(self, wanted="RUNNING", app="default"):
        """Returns the application's status once it is `wanted`."""

        def reached():
            status = self.app(app)
            return status if status and status["status"] == wanted else None

        return self.wait_until(reached, f"{app} to be {wanted}")

    def processes(self):
        """Every live process that descends from a command run with `self.env`."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("MUSTER_TEST_MARKER") == self._marker:
                    found.append(process)
        return found

    def close(self):
        """Stops it, and fails if Ctrl-C was not enough."""
        running = self.operator is not None and self.operator.poll() is None
        try:
            if running:
                self.interrupt()
        finally:
            left = self.processes()
            names = [process.as_dict(["pid", "cmdline"]) for process in left]
            for process in left:
                kill(process.pid)
        assert not (running and left), f"Ctrl-C left processes behind: {names}"
