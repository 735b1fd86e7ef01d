"""How each system is started and asked. None is ever stopped: its namespace ends."""

import abc
import fnmatch
import json
import os
import secrets
import subprocess
import sys
import venv
from pathlib import Path
from typing import Any

import psutil

from bench.load import get

NO_OP = """
from {package} import serve

@serve.deployment
class NoOp:
    async def __call__(self, request):
        return "ok"

app = NoOp.bind()
"""

# Takes its port as an argument, which nginx cannot.
NGINX = """
mkdir "nginx-$1" && cd "nginx-$1"
cat > nginx.conf <<END
daemon off; master_process off; pid nginx.pid; user root;
events { worker_connections 4096; }
http {
  access_log off; keepalive_requests 1000000000;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  server { listen 127.0.0.1:$1; location / { return 200 ok; } }
}
END
exec nginx -e stderr -p "$PWD" -c nginx.conf
"""

HAPROXY = """
global
  nbthread 1
  maxconn 1024
defaults
  mode http
  http-reuse always
  timeout connect 5s
  timeout client 90s
  timeout server 90s
listen front
  bind 127.0.0.1:8000
  server nginx 127.0.0.1:8001
"""


def config(application: dict[str, Any], **deployment: Any) -> str:
    """The same for Muster and for Ray Serve: no access log, and room for every client."""
    options = {"max_ongoing_requests": 1024, "ray_actor_options": {"num_cpus": 0}}
    return json.dumps(
        {
            "http_options": {"host": "127.0.0.1", "port": 8000},
            "logging_config": {"enable_access_log": False},
            "applications": [{**application, "deployments": [options | deployment]}],
        }
    )


def count_running(status: dict[str, Any]) -> int:
    """The application's running replicas, or 0 unless it is RUNNING."""
    application = status["applications"].get("default", {})
    if application.get("status") != "RUNNING":
        return 0
    (deployment,) = application["deployments"].values()
    return sum(replica["state"] == "RUNNING" for replica in deployment["replicas"])


def install_peer(environment: Path, requirements: str) -> None:
    """Makes a Python environment that holds only these, unless it is there already."""
    stamp = environment / "installed"
    if stamp.exists() and stamp.read_text() == requirements:
        return
    venv.create(environment, clear=True, symlinks=True, with_pip=True)
    pip = environment / "bin" / "pip"
    subprocess.run([pip, "install", "--quiet", *requirements.split()], check=True)
    stamp.write_text(requirements)


def find_process(pattern: str) -> psutil.Process:
    """The one process of this namespace whose command has a word that matches this glob."""
    everyone = psutil.process_iter(["cmdline"])
    (process,) = (p for p in everyone if fnmatch.filter(p.info["cmdline"], pattern))
    return process


class System:
    url = "http://127.0.0.1:8000/"

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.env = {"PATH": f"{os.environ['PATH']}:/usr/sbin", "HOME": str(scratch)}

    @classmethod
    def install(cls) -> None:
        """Fetches what it needs, before the network is taken away."""

    def write(self, name: str, text: str) -> str:
        (self.scratch / name).write_text(text)
        return name

    def spawn(self, *command: str | Path) -> subprocess.Popen[bytes]:
        return subprocess.Popen(command, cwd=self.scratch, env=self.env, stdin=subprocess.DEVNULL)


class Serving(System, abc.ABC):
    package: str  # Where its applications import `serve` from.

    def serve_no_op(self, replicas: int = 1) -> None:
        self.write("no_op.py", NO_OP.format(package=self.package))
        text = config({"import_path": "no_op:app"}, name="NoOp", num_replicas=replicas)
        self.serve(self.write("config.yaml", text))

    @abc.abstractmethod
    def serve(self, config_file: str) -> None:
        """Starts from nothing. It may return before the system answers."""

    @abc.abstractmethod
    def controller_process(self) -> psutil.Process: ...

    @abc.abstractmethod
    def running_replicas(self, after: psutil.Process | None = None) -> int:
        """By the control API. A status that controller `after` gave counts as 0."""


class Proxy(System, abc.ABC):
    @abc.abstractmethod
    def front_nginx(self) -> None: ...

    @abc.abstractmethod
    def proxy_process(self) -> psutil.Process: ...


class Muster(Serving, Proxy):
    package = "muster"

    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch)
        self.env["MUSTER_TOKEN"] = secrets.token_hex(16)

    def serve(self, config_file: str) -> None:
        self._run(config_file)

    def front_nginx(self, replicas: int = 1) -> None:
        self.front(["sh", self.write("nginx.sh", NGINX), "$(PORT)"], num_replicas=replicas)

    def front(self, command: list[str], **options: Any) -> None:
        self._run(self.write("config.yaml", config({}, name="server", command=command, **options)))

    def proxy_process(self) -> psutil.Process:
        return find_process("gateway")

    def controller_process(self) -> psutil.Process:
        return psutil.Process(self._status()["controller_pid"])

    def running_replicas(self, after: psutil.Process | None = None) -> int:
        status = self._status()
        if not status.get("controller_pid") or (after and status["controller_pid"] == after.pid):
            return 0
        return count_running(status)

    def status_text(self) -> bytes | None:
        headers = {"Authorization": f"Bearer {self.env['MUSTER_TOKEN']}"}
        return get("http://127.0.0.1:8265/api/muster/v1/status", headers)

    def _run(self, config_file: str) -> None:
        program = Path(sys.executable).with_name("muster")
        self.spawn(program, "run", config_file, "--state-dir", self.scratch / "state")

    def _status(self) -> dict[str, Any]:
        return json.loads(self.status_text() or "{}")


class NoProxy(System):
    """The server itself takes the port where a proxy would be."""

    def front_nginx(self) -> None:
        self.spawn("sh", self.write("nginx.sh", NGINX), "8000")


class HAProxy(Proxy):
    def front_nginx(self) -> None:
        self.spawn("sh", self.write("nginx.sh", NGINX), "8001")
        self._pid = self.spawn("haproxy", "-f", self.write("haproxy.cfg", HAPROXY)).pid

    def proxy_process(self) -> psutil.Process:
        return psutil.Process(self._pid)
