"""Custom autoscaling policies, which run in a process of their own."""

import sys

from harness import is_alive, kill

APP = """
import os, pathlib
from muster import serve

@serve.deployment(ray_actor_options={"num_cpus": 0})
class Worker:
    def __call__(self):
        return "ok"
    def record_autoscaling_stats(self):
        return {"backlog": 3}

app = Worker.bind()

class FromFile:
    def __init__(self, name):
        self.file = pathlib.Path(name)
        pathlib.Path(f"pid-{os.getpid()}").touch()
    def __call__(self, ctx):
        return int(self.file.read_text()), {}

def whole_application(contexts):
    (key, ctx), = contexts.items()
    calls = ctx.policy_state.get("calls", 0) + 1
    backlog = max(ctx.aggregated_metrics.get("backlog", {}).values(), default=1)
    return {key: min(calls, backlog)}, {key: {"calls": calls}}
"""

EAGER = {"max_replicas": 4, "upscale_delay_s": 0, "downscale_delay_s": 0, "metrics_interval_s": 0.1}


def deploy(muster, autoscaling=None, **keys):
    muster.write("work.py", APP)
    muster.start()
    worker = {"name": "Worker", "autoscaling_config": EAGER | (autoscaling or {})}
    muster.deploy({"import_path": "work:app", "deployments": [worker], **keys})


def wait_for_size(muster, count):
    def reached():
        states = [replica["state"] for replica in muster.replicas()]
        return states == ["RUNNING"] * count and not muster.deployment()["message"]

    muster.wait_until(reached, f"{count} replicas")


def wait_for_message(muster, text):
    muster.wait_until(lambda: text in muster.deployment()["message"], text)


def test_a_policy_that_fails_in_any_way_keeps_the_size_and_says_so(muster):
    muster.write("count", "2")
    policy = {"policy_function": "work:FromFile", "policy_kwargs": {"name": "count"}}
    deploy(muster, {"policy": policy})
    wait_for_size(muster, 2)

    muster.write("count", "several")
    wait_for_message(muster, "invalid literal for int() with base 10: 'several'")
    assert "in __call__" in muster.deployment()["message"]
    (pid_file,) = muster.folder.glob("pid-*")
    kill(int(pid_file.name.removeprefix("pid-")))
    muster.wait_until(lambda: "SIGKILL" in str(muster.events()), "the death to be announced")
    assert muster.app()["status"] == "RUNNING"
    assert len(muster.replicas(state="RUNNING")) == 2

    muster.write("count", "1")
    wait_for_size(muster, 1)
    pids = [int(each.name.removeprefix("pid-")) for each in muster.folder.glob("pid-*")]
    muster.cli("delete", "default")
    muster.wait_until(lambda: not any(map(is_alive, pids)), "the policy's process to end")


def test_an_applications_policy_keeps_state_and_reads_the_replicas_statistics(muster):
    deploy(muster, autoscaling_policy={"policy_function": "work.whole_application"})
    wait_for_size(muster, 3)
    assert muster.get("/-/muster/autoscaling-stats").text == "ok"


def test_a_scripts_own_function_can_be_the_policy(muster):
    muster.start()
    script = f"""
    from muster import serve

    def constant(count):
        return lambda ctx: (count, {{}})

    config = {EAGER} | {{"policy": {{"policy_function": constant(2)}}}}
    serve.run(serve.deployment(lambda: "ok", name="Echo", autoscaling_config=config).bind())
    """
    muster.run(sys.executable, muster.write("script.py", script))
    wait_for_size(muster, 2)
