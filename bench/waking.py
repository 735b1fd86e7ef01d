"""The demo's deployment woken from zero, beside a plain script that loads the same model."""

import json
import math
import shutil
import statistics
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from typing import Any

from huggingface_hub.constants import HF_HUB_CACHE

from bench.isolation import ROOT, Figures
from bench.load import PATIENCE_S, wait_for
from bench.systems import Muster, config

TEXT = "The night train to Vienna leaves from platform nine."
SCRIPT = [sys.executable, "-c", "import bench.plain_embedder", TEXT]
SCRIPT_WITH_FASTAPI = [sys.executable, "-c", "import fastapi, bench.plain_embedder", TEXT]
WAKES = 7
TO_ZERO_AT_ONCE = {
    "min_replicas": 0,
    "max_replicas": 1,
    "downscale_delay_s": 0.5,
    "look_back_period_s": 0.5,
    "metrics_interval_s": 0.1,
}

Timed = tuple[float, list[float]]


class Demo(Muster):
    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch)
        self.env |= {"HF_HUB_CACHE": HF_HUB_CACHE, "HF_HUB_OFFLINE": "1"}

    @classmethod
    def install(cls) -> None:
        subprocess.run(SCRIPT, check=True, cwd=ROOT, stdout=subprocess.DEVNULL)

    def start(self, **options: Any) -> None:
        shutil.copy(ROOT / "examples" / "embeddings" / "embedder.py", self.scratch)
        text = config({"import_path": "embedder:build"}, name="Embedder", **options)
        self._run(self.write("config.yaml", text))


class SleepingDemo(Demo):
    def is_at_zero(self) -> bool:
        application = self._status().get("applications", {}).get("default", {})
        is_running = application.get("status") == "RUNNING"
        return is_running and not application["deployments"]["Embedder"]["replicas"]

    def time_request(self) -> Timed:
        body = json.dumps({"text": TEXT}).encode()
        request = urllib.request.Request(
            f"{self.url}embed", body, {"Content-Type": "application/json"}
        )
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        began = time.monotonic()
        with opener.open(request, timeout=PATIENCE_S) as reply:
            vector = json.load(reply)["embedding"]
        return time.monotonic() - began, vector

    def time_script(self, command: list[str]) -> Timed:
        """Until it has printed. Its exit is not counted."""
        began = time.monotonic()
        with subprocess.Popen(command, cwd=ROOT, env=self.env, stdout=subprocess.PIPE) as script:
            vector = json.loads(script.stdout.readline())
            return time.monotonic() - began, vector


def wake(system: SleepingDemo, seconds: int) -> Figures:
    system.start(autoscaling_config=TO_ZERO_AT_ONCE)
    turns = []
    for _ in range(1 + WAKES):
        wait_for(system.is_at_zero, "the deployment to be at zero", every_s=0.1)
        script_s, expected = system.time_script(SCRIPT)
        with_fastapi_s, _ = system.time_script(SCRIPT_WITH_FASTAPI)
        wake_s, served = system.time_request()
        if math.dist(expected, served) > 1e-4:
            raise RuntimeError("the script and the deployment made different embeddings")
        turns.append({"wake_s": wake_s, "script_s": script_s, "with_fastapi_s": with_fastapi_s})
    warm_up, *counted = turns
    return {name: statistics.median(turn[name] for turn in counted) for name in warm_up}
