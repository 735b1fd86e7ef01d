"""Ray Serve in its fastest mode, direct ingress, where the client dials the replica itself."""

import json
import subprocess
import venv
from pathlib import Path

import psutil

from bench.isolation import ROOT
from bench.load import get
from bench.systems import Serving, count_running, find_process

# This Ray bounds neither. It fails with protobuf 7, and cannot pickle a later FastAPI app.
REQUIREMENTS = "ray[serve]==2.54.0 protobuf<7 fastapi<0.130"
ENVIRONMENT = ROOT / "build" / "bench-ray"


class RayServe(Serving):
    url = "http://127.0.0.1:30000/"
    package = "ray"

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
        stamp = ENVIRONMENT / "installed"
        if stamp.exists() and stamp.read_text() == REQUIREMENTS:
            return
        venv.create(ENVIRONMENT, clear=True, symlinks=True, with_pip=True)
        pip = ENVIRONMENT / "bin" / "pip"
        subprocess.run([pip, "install", "--quiet", *REQUIREMENTS.split()], check=True)
        stamp.write_text(REQUIREMENTS)

    def start_ray(self) -> None:
        self._call(
            *("ray", "start", "--head", "--node-ip-address=127.0.0.1"),
            *("--disable-usage-stats", "--object-store-memory=300000000"),
        )

    def serve(self, config_file: str) -> None:
        self.start_ray()
        self._call("serve", "deploy", config_file)

    def controller_process(self) -> psutil.Process:
        return find_process("ray::ServeController")

    def running_replicas(self, after: psutil.Process | None = None) -> int:
        # Each status is asked of the controller, and one that was killed gives none.
        status = get("http://127.0.0.1:8265/api/serve/applications/")
        return count_running(json.loads(status)) if status else 0

    def _call(self, program: str, *arguments: str) -> None:
        if self.spawn(ENVIRONMENT / "bin" / program, *arguments).wait() != 0:
            raise RuntimeError(f"{program} {arguments[0]} failed")
