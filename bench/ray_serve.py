"""Ray Serve in its fast modes: the release whose API Muster has, and the newest."""

import json
import secrets
from pathlib import Path

import psutil

from bench.isolation import ROOT
from bench.load import get
from bench.systems import Serving, count_running, find_process, install_peer

ENVIRONMENT = ROOT / "build" / "bench-ray"


class RayServe(Serving):
    """With direct ingress, where the client dials the replica itself."""

    url = "http://127.0.0.1:30000/"
    package = "ray"
    environment = ENVIRONMENT
    # This Ray bounds neither. It fails with protobuf 7, and cannot pickle a later FastAPI app.
    requirements = "ray[serve]==2.54.0 protobuf<7 fastapi<0.130"

    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch)
        # With this file and these settings Ray neither reports usage nor probes for a cloud.
        self.write("ray_bootstrap_config.yaml", "provider: {type: local}\n")
        self.env |= {
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_GRAFANA_HOST": "DISABLED",
            "RAY_SERVE_THROUGHPUT_OPTIMIZED": "1",
            "RAY_SERVE_ENABLE_DIRECT_INGRESS": "1",
            "RAY_TMPDIR": str(scratch),
            "PYTHONPATH": str(scratch),
        }

    @classmethod
    def install(cls) -> None:
        install_peer(cls.environment, cls.requirements)

    def start_ray(self) -> None:
        self._call(
            *("ray", "start", "--head", "--node-ip-address=127.0.0.1"),
            *("--disable-usage-stats", "--object-store-memory=300000000"),
        )

    def serve(self, config_file: str) -> None:
        self.start_ray()
        self._call("serve", "deploy", config_file)

    def controller_process(self) -> psutil.Process:
        return find_process("ray::ServeController*")  # A method that it runs is in its title.

    def running_replicas(self, after: psutil.Process | None = None) -> int:
        # Each status is asked of the controller, and one that was killed gives none.
        status = get("http://127.0.0.1:8265/api/serve/applications/")
        return count_running(json.loads(status)) if status else 0

    def _call(self, program: str, *arguments: str) -> None:
        if self.spawn(self.environment / "bin" / program, *arguments).wait() != 0:
            raise RuntimeError(f"{program} {arguments[0]} failed")


class NewestRay(RayServe):
    label = "Ray Serve 2.61, direct ingress"
    environment = ROOT / "build" / "bench-ray-newest"
    requirements = "ray[serve]==2.61.0"

    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch)
        self.env["RAY_AUTH_TOKEN"] = secrets.token_hex(16)  # It does not start without one.


class NewestRayBehindHAProxy(NewestRay):
    label = "Ray Serve 2.61, HAProxy ingress"
    url = Serving.url

    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch)
        settings = {
            "NBTHREAD": 1,
            "METRICS_ENABLED": 0,
            # Its access log has no switch, so this raises the level and comments out Ray's own.
            "LOG_TARGET": "127.0.0.1:514 local0 err #",
            "CONFIG_FILE_LOC": scratch / "haproxy.cfg",
            "SOCKET_PATH": scratch / "admin.sock",
            "EXPORTER_SOCKET_PATH": scratch / "exporter.sock",
            "METRICS_SOCKET_PATH": scratch / "metrics.sock",
            "SERVER_STATE_BASE": scratch,
            "SERVER_STATE_FILE": scratch / "server-state",
        }
        self.env["RAY_SERVE_ENABLE_HA_PROXY"] = "1"
        self.env |= {f"RAY_SERVE_HAPROXY_{name}": str(value) for name, value in settings.items()}
