"""The application that the rollout, rank and recovery tests deploy, and ways to configure it."""

import json

SOURCE = """
import asyncio, json, os, pathlib, time
from muster import serve


@serve.deployment(graceful_shutdown_timeout_s=5)
class Probe:
    def __init__(self, version, fails, gate):
        context = serve.get_replica_context()
        self.version, self.config, self.born_with = version, None, context.rank.rank
        with open("starts", "a") as starts:
            print(json.dumps([version, context.rank.rank, os.getpid()]), file=starts)
        while gate and not pathlib.Path(gate).exists():
            time.sleep(0.02)
        if fails:
            raise RuntimeError("the weights are corrupt")

    def reconfigure(self, config, rank):
        if config == {"value": "bad"}:
            raise ValueError("no such threshold")
        if config == {"value": "hang"}:
            pathlib.Path("hanging").touch()
            time.sleep(3600)
        self.config, self.told = config, [rank.rank, rank.node_rank, rank.local_rank]

    def check_health(self):
        if pathlib.Path(f"sick-{os.getpid()}").exists():
            raise RuntimeError("the device fell off the bus")

    async def __call__(self, request):
        if "wedge" in request.query_params:
            time.sleep(3600)
        if "hold" in request.query_params:
            pathlib.Path("holding").touch()
            while not pathlib.Path(request.query_params["hold"]).exists():
                await asyncio.sleep(0.02)
        context = serve.get_replica_context()
        return {
            "version": self.version, "config": self.config, "pid": os.getpid(),
            "born_with": self.born_with, "told": self.told, "world_size": context.world_size,
        }


def build(args):
    return Probe.bind(args["version"], args["fails"], args["gate"])
"""


def probe(muster, version=1, *, fails=False, gate=None, **options):
    """An application's config. Its constructor waits until the file `gate` exists."""
    if not (muster.folder / "probe.py").exists():
        muster.write("probe.py", SOURCE)
    return {
        "import_path": "probe:build",
        "args": {"version": version, "fails": fails, "gate": gate},
        "deployments": [{"name": "Probe", **options}],
    }


def starts(muster):
    """(version, rank, pid) for each constructor that has begun."""
    path = muster.folder / "starts"
    lines = path.read_text().splitlines() if path.exists() else []
    return [tuple(json.loads(line)) for line in lines]


def nodes(*cpus):
    """Nodes named a, b, c and so on."""
    return [{"name": "abcdefgh"[i], "resources": {"CPU": count}} for i, count in enumerate(cpus)]


def pids(muster):
    """The pid of each rank's running replica."""
    return {replica["rank"]: replica["pid"] for replica in muster.replicas(state="RUNNING")}


def answers(muster, count):
    """One reply from each of `count` replicas, by the rank that its constructor saw."""
    seen = {}

    def heard_from_all():
        reply = muster.get().json()
        seen[reply["born_with"]] = reply
        return len(seen) == count

    muster.wait_until(heard_from_all, f"replies from {count} replicas")
    return seen


def versions(load):
    return {json.loads(body)["version"] for body in load.bodies}
