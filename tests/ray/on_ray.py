"""What runs where Ray may: in the benchmark's namespace, from which nothing can leave."""

import contextlib
import json
import subprocess
from pathlib import Path

from bench.ray_serve import ENVIRONMENT, RayServe
from tests.process.harness import Muster
from tests.ray.applications import MODULES, drive_arguments, top_level_options, write_applications

_MODULE_TIMEOUT_S = 900


class DefaultRayServe(RayServe):
    """As it comes, with its proxy."""

    def __init__(self, scratch):
        super().__init__(scratch)
        self.env = {key: value for key, value in self.env.items() if "RAY_SERVE" not in key} | {
            "RAY_OVERRIDE_RESOURCES": '{"CPU": 16}',
            # Or it starts a process for each of those CPUs.
            "RAY_enable_worker_prestart": "0",
            "RAY_prestart_worker_first_driver": "0",
        }

    def answers_of(self, module):
        write_applications(self.scratch, "ray")
        arguments = drive_arguments(module, top_level_options(8000, 9000), 8265, token="unused")
        driver = self.spawn(ENVIRONMENT / "bin" / "python", *arguments)
        assert driver.wait(_MODULE_TIMEOUT_S) == 0, f"{module} failed on Ray"
        return json.loads((self.scratch / f"{module}.json").read_text())


def ask_ray(ray, _seconds):
    ray.start_ray()
    return {module: ray.answers_of(module) for module in MODULES}


def manage_muster(ray, _seconds):
    """Runs Ray's own commands against a Muster, and returns what came of each."""
    with contextlib.closing(Muster(ray.scratch)) as muster:
        write_applications(muster.folder, "muster")
        muster.start()

        def serve(*arguments, token=muster.token):
            result = subprocess.run(
                [ENVIRONMENT / "bin" / "serve", *arguments, "-a", muster.env["MUSTER_ADDRESS"]],
                cwd=muster.folder,
                env=ray.env | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token},
                capture_output=True,
                text=True,
                timeout=_MODULE_TIMEOUT_S,
                check=False,
            )
            return {"status": result.returncode, "out": result.stdout, "err": result.stderr}

        config = str(Path(__file__).with_name("managed.yaml"))
        seen = {"wrong token": serve("deploy", config, token="wrong")}
        seen["applications after wrong token"] = muster.status()["applications"]
        seen["deploy"] = serve("deploy", config)
        assert seen["deploy"]["status"] == 0, seen
        for name in ("tuned", "scaled"):
            muster.wait_for_status(app=name)
        seen["reply"] = muster.get("/tuned").json()
        seen |= {"status": serve("status"), "config": serve("config")}
        seen["shutdown"] = serve("shutdown", "--yes")
        seen["exit status"] = muster.operator.wait(60)
        return seen
