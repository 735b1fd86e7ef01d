"""No-op tasks and actor calls, from one driver, on a node of as many CPUs as the machine has."""

import json
import sys
from pathlib import Path

from bench.isolation import ROOT, Figures
from bench.load import wait_for
from bench.ray_serve import ENVIRONMENT, RayServe
from bench.systems import Muster


class MusterTasks(Muster):
    def start_for_tasks(self) -> tuple[str | Path, str, str]:
        """Returns a driver's Python, the package that it imports, and the address that it joins."""
        self._run(self.write("config.yaml", "applications: []"))
        wait_for(lambda: self._status().get("controller_pid"), "the controller")
        return sys.executable, "muster", "127.0.0.1:8265"


class RayTasks(RayServe):
    def start_for_tasks(self) -> tuple[str | Path, str, str]:
        self.start_ray()
        return ENVIRONMENT / "bin" / "python", "ray", "127.0.0.1:6379"


def task_rates(system: MusterTasks | RayTasks, seconds: int) -> Figures:
    return _drive(system, "rates", seconds)


def task_footprint(system: MusterTasks, seconds: int) -> Figures:
    return _drive(system, "memory", seconds)


def _drive(system: MusterTasks | RayTasks, what: str, seconds: int) -> Figures:
    python, package, address = system.start_for_tasks()
    script = system.write("driver.py", (ROOT / "bench" / "task_driver.py").read_text())
    if system.spawn(python, script, package, address, what, str(seconds), "result").wait() != 0:
        raise RuntimeError("the driver failed")
    return json.loads((system.scratch / "result").read_text())
