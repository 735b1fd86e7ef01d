"""The service under soak: what it is asked to run, and whether it has settled on that."""

import dataclasses
import json
from pathlib import Path

import services
from harness import PATIENCE_S, wait_for

SOURCE = Path(__file__).with_name("soak_app.py").read_text()
DRAINABLE = ("a", "b", "c")
NODES = [
    *({"name": name, "resources": {"CPU": 32}} for name in DRAINABLE),
    {"name": "fixed", "resources": {"fixed": 32}},
]


@dataclasses.dataclass(frozen=True)
class Wish:
    """`steady` follows only `pods`, so that its replicas live long enough to show a leak."""

    version: int = 0
    is_broken: bool = False
    setting: int = 0
    pods: int = 0  # A change calls for another cluster.
    is_incremental: bool = False
    fronts: int = 2
    backs: int = 2
    gangs: int = 1

    def counts(self):
        return {
            ("chain", "Front"): self.fronts,
            ("chain", "Back"): self.backs,
            ("gang", "Shard"): 2 * self.gangs,
            ("steady", "Front"): 1,
            ("steady", "Back"): 1,
        }


def write_manifest(muster, wish):
    """Writes the code too. Returns the manifest's name."""
    muster.write("steady/soak_app.py", SOURCE)
    muster.write("gang/soak_app.py", f"{SOURCE}VERSION = {wish.version}\n")
    muster.write(
        "chain/soak_app.py", f"{SOURCE}VERSION, IS_BROKEN = {wish.version}, {wish.is_broken}\n"
    )
    applications = [_application(name, wish) for name in ("chain", "gang", "steady")]
    strategy = services.incremental(50, 25, 0.5) if wish.is_incremental else {"type": "NewCluster"}
    manifest = services.manifest(str(wish.pods), applications, upgradeStrategy=strategy)
    return muster.write("service.yaml", manifest)


def _application(app, wish):
    deployments = {
        name: {"name": name, "num_replicas": count}
        for (owner, name), count in wish.counts().items()
        if owner == app
    }
    if "Front" in deployments:
        deployments["Front"]["user_config"] = {"setting": wish.setting if app == "chain" else 0}
    if app == "steady":
        for deployment in deployments.values():
            deployment["ray_actor_options"] = {"num_cpus": 0, "resources": {"fixed": 1}}
    return {
        "name": app,
        "route_prefix": f"/{app}",
        "import_path": "soak_app:gang" if app == "gang" else "soak_app:chain",
        "runtime_env": {"working_dir": app},
        "deployments": list(deployments.values()),
    }


def replicas(status):
    """Each has its `app` and `deployment` added."""
    return [
        replica | {"app": app, "deployment": name}
        for app, application in status["applications"].items()
        for name, deployment in application["deployments"].items()
        for replica in deployment["replicas"]
    ]


def wait_until_settled(muster, wish, is_done=lambda status: True):
    def has_settled():
        status = muster.status()
        return _is_settled(status, wish) and is_done(status)

    def describe():
        return f"{wish}:\n{json.dumps(muster.status(), indent=1)}"

    # An upgrade starts many processes in turn, perhaps beside other work.
    wait_for(has_settled, describe, timeout_s=5 * PATIENCE_S, pause_s=0.2)


def _is_settled(status, wish):
    """One cluster runs all of `wish` and nothing else, with each rank held once."""
    cluster, *others = status["clusters"]
    if others or cluster["controller_error"] or not cluster["has_latest_config"]:
        return False
    wanted = [(*key, rank) for key, count in wish.counts().items() for rank in range(count)]
    found = replicas(status)
    return bool(
        status["gateway_pid"]
        and status["controller_pid"]
        and all(app["status"] == "RUNNING" for app in status["applications"].values())
        and all(replica["state"] == "RUNNING" and not replica["outdated"] for replica in found)
        and sorted((r["app"], r["deployment"], r["rank"]) for r in found) == sorted(wanted)
    )
