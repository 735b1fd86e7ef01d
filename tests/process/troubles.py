"""The ways in which a deployment gets stuck or fails, each made in a real service.

    start(muster)
    with TROUBLES["a blocked drain"](muster) as trouble:
        concern = wait_for_concern(muster, trouble)

Leaving the `with` ends the trouble, so one service can go through all of them.
"""

import contextlib
import dataclasses
import uuid
from pathlib import Path

import psutil
import pytest

from harness import wait_for
from services import apply, cluster, cluster_ids, manifest, server

NODES = [
    {"name": "a", "resources": {"CPU": 4, "GPU": 4, "dongle": 1}, "labels": {"zone": "a"}},
    {"name": "b", "resources": {"CPU": 4, "GPU": 4}, "labels": {"zone": "a"}},
    {"name": "c", "resources": {"CPU": 4, "GPU": 4}, "labels": {"zone": "a"}},
    {"name": "d", "resources": {"CPU": 4, "GPU": 4}, "labels": {"zone": "b"}},
]

MODELS = """
import os, pathlib, threading
from muster import serve


def download_weights():
    threading.Event().wait()


@serve.deployment(health_check_period_s=0.1, graceful_shutdown_timeout_s=1)
class Model:
    def __init__(self, flaw):
        if flaw == "raises":
            raise RuntimeError("the weights are <b>corrupt</b>")
        if flaw == "hangs":
            download_weights()

    def check_health(self):
        if pathlib.Path(f"sick-{os.getpid()}").exists():
            raise RuntimeError("the device fell off the bus")

    def __call__(self):
        return len(b"x" * (512 << 20))


def build(args):
    return Model.bind(args["flaw"])
"""


@dataclasses.dataclass
class Trouble:
    app: str  # Empty if it is the whole service's.
    kind: str
    words: list[str]  # All are in the concern's cause.


def start(muster):
    muster.write("models.py", MODELS)
    muster.write("misspelt.py", "import no_such_library\n")
    muster.start(muster.write("service.yaml", manifest("one", [])), nodes=NODES)


def concerns(muster, name=""):
    reply = muster.api("GET", f"/api/muster/v1/explain?name={name}")
    assert reply.status == 200, reply.text
    return reply.json()["concerns"]


def wait_for_concern(muster, trouble):
    def found():
        for concern in concerns(muster):
            is_about = (concern["app"], concern["kind"]) == (trouble.app, trouble.kind)
            if is_about and all(word in concern["cause"] for word in trouble.words):
                return concern
        return None

    return wait_for(found, lambda: f"{trouble} among {concerns(muster)}", pause_s=0.1)


@contextlib.contextmanager
def deployed(muster, name, application, wait=False):
    config = {"applications": [application | {"name": name, "route_prefix": f"/{name}"}]}
    muster.cli("deploy", muster.write("trouble.yaml", config), "--only", name)
    try:
        if wait:
            muster.wait_for_status(app=name)
        yield
    finally:
        muster.cli("delete", name)


@contextlib.contextmanager
def draining(muster, *nodes):
    for node in nodes:
        muster.cli("node", "drain", node)
    try:
        yield
    finally:
        for node in nodes:
            muster.cli("node", "undrain", node)


@contextlib.contextmanager
def memory_limit(limit_bytes):
    """Makes a memory cgroup below our own, and gives a function that moves processes into it."""
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    paths = dict(line.split(":", 2)[1:] for line in lines)
    if "memory" in paths:
        parent, limit = "/sys/fs/cgroup/memory" + paths["memory"], "memory.limit_in_bytes"
        no_swap = "memory.swappiness"
    else:
        parent, limit, no_swap = "/sys/fs/cgroup" + paths[""], "memory.max", "memory.swap.max"
    group = Path(parent, f"muster-test-{uuid.uuid4().hex}")
    procs = group / "cgroup.procs"
    try:
        group.mkdir()
        (group / limit).write_text(str(limit_bytes))
    except OSError as error:
        with contextlib.suppress(OSError):
            group.rmdir()
        pytest.skip(f"no memory cgroup can be made here: {error}")
    if (group / no_swap).exists():
        (group / no_swap).write_text("0")

    def confine(*processes):
        for process in processes:
            procs.write_text(str(process.pid))

    try:
        yield confine
    finally:
        wait_for(lambda: not procs.read_text(), "the cgroup's processes to end")
        group.rmdir()


def model(flaw=None):
    return {"import_path": "models:build", "args": {"flaw": flaw}}


def with_dongle():
    return server(ray_actor_options={"resources": {"dongle": 1}})


@contextlib.contextmanager
def missing_resource(muster):
    with deployed(muster, "tpu", server(ray_actor_options={"resources": {"TPU": 1}})):
        yield Trouble("tpu", "no_room", ["1 TPU", "4 nodes have no TPU"])


@contextlib.contextmanager
def gang_that_does_not_fit(muster):
    gang = server(
        num_replicas=2,
        gang_scheduling_config={"gang_size": 2},
        ray_actor_options={"num_cpus": 0, "num_gpus": 4, "label_selector": {"zone": "a"}},
    )
    with draining(muster, "b", "c"), deployed(muster, "sharded", gang):
        words = ["4 GPUs for each of 2 members", "room for 1", "2 are draining", "label zone=a"]
        yield Trouble("sharded", "no_room", words)


@contextlib.contextmanager
def import_error(muster):
    with deployed(muster, "misspelt", {"import_path": "misspelt:app"}):
        yield Trouble("misspelt", "import_failed", ["No module named 'no_such_library'"])


@contextlib.contextmanager
def constructor_that_raises(muster):
    with deployed(muster, "raises", model("raises")):
        yield Trouble("raises", "start_failed", ["RuntimeError: the weights are <b>corrupt</b>"])


@contextlib.contextmanager
def constructor_that_hangs(muster):
    with deployed(muster, "hangs", model("hangs")):
        yield Trouble("hangs", "slow_start", ["constructor", "download_weights"])


@contextlib.contextmanager
def failing_health_check(muster):
    """Three checks fail, and then the replacement is healthy."""
    with deployed(muster, "sick", model(), wait=True):
        muster.write(f"sick-{muster.replicas('sick')[0]['pid']}", "")
        yield Trouble("sick", "health_check_failed", ["the device fell off the bus"])


@contextlib.contextmanager
def killed_for_memory(muster):
    with memory_limit(64 << 20) as confine, deployed(muster, "greedy", model(), wait=True):
        host = psutil.Process(muster.replicas("greedy")[0]["pid"])
        confine(host.parent(), host)
        assert muster.request("POST", "/greedy").status >= 500
        yield Trouble("greedy", "out_of_memory", ["killed", "memory"])


@contextlib.contextmanager
def blocked_drain(muster):
    with deployed(muster, "pinned", with_dongle(), wait=True), draining(muster, "a"):
        yield Trouble("pinned", "drain_blocked", ["node a", "3 have no dongle"])


@contextlib.contextmanager
def stalled_upgrade(muster):
    """The new cluster needs the one dongle, which the old one has. This replaces the config."""
    apply(muster, manifest("one", [with_dongle()]))
    old = cluster(muster, "active")["id"]
    apply(muster, manifest("two", [with_dongle()]), wait=False)
    try:
        yield Trouble("", "upgrade_stalled", ["too little free dongle"])
    finally:
        apply(muster, manifest("one", []), wait=False)
        muster.wait_until(lambda: cluster_ids(muster) == [old], "the new cluster to go")
        muster.wait_until(lambda: not muster.app(), "the application to go")


TROUBLES = {
    "a missing resource": missing_resource,
    "a gang that does not fit": gang_that_does_not_fit,
    "an import error": import_error,
    "a constructor that raises": constructor_that_raises,
    "a constructor that hangs": constructor_that_hangs,
    "a failing health check": failing_health_check,
    "a replica killed for memory": killed_for_memory,
    "a blocked drain": blocked_drain,
    "a stalled upgrade": stalled_upgrade,
}
