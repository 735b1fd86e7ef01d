"""task_driver.py PACKAGE ADDRESS WHAT SECONDS FILE: the same no-op load for Muster and for Ray."""

import importlib
import itertools
import json
import sys
import time
from pathlib import Path

BATCH = 1000
MEMORY_TASKS = 1_000_000

package, address, what, seconds, result_file = sys.argv[1:]
ray = importlib.import_module(package)


@ray.remote
def no_op():
    pass


@ray.remote
class NoOp:
    def call(self):
        pass


def rate(submit, batch: int) -> float:
    def measure(duration_s: float) -> float:
        began = time.monotonic()
        for rounds in itertools.count(1):
            ray.get([submit() for _ in range(batch)] if batch > 1 else submit())
            if (passed_s := time.monotonic() - began) >= duration_s:
                return rounds * batch / passed_s

    ray.get([submit() for _ in range(batch)])  # Starts the workers.
    measure(1)
    return measure(float(seconds))


def rates() -> dict[str, float]:
    figures = {"task": rate(no_op.remote, 1), "tasks": rate(no_op.remote, BATCH)}
    call = NoOp.remote().call.remote
    return figures | {"call": rate(call, 1), "calls": rate(call, BATCH)}


def memory() -> dict[str, float]:
    import psutil  # Ray's environment lacks it.

    def after(count: int) -> float:
        for _ in range(count // BATCH):
            ray.get([no_op.remote() for _ in range(BATCH)])
        return sum(process.memory_info().rss for process in psutil.process_iter()) / 1e6

    tenth = MEMORY_TASKS // 10
    return {"early_mb": after(tenth), "late_mb": after(MEMORY_TASKS - tenth)}


ray.init(address=address)
Path(result_file).write_text(json.dumps({"rates": rates, "memory": memory}[what]()))
