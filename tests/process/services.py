"""RayService manifests for cluster_server.py, and ways to watch a service's clusters."""

import contextlib
import sqlite3
import sys
from pathlib import Path

import yaml

from harness import PATIENCE_S

SERVER = Path(__file__).with_name("cluster_server.py")


def server(**options):
    command = [sys.executable, "-S", str(SERVER)]
    deployment = {"name": "Server", "command": command, "max_constructor_retry_count": 1}
    return {"name": "default", "deployments": [deployment | options]}


def pods(word):
    """A `rayClusterConfig`. Another word calls for another cluster."""
    container = {"name": "ray", "env": [{"name": "WORD", "value": word}]}
    return {"headGroupSpec": {"template": {"spec": {"containers": [container]}}}}


def manifest(word, applications=None, **spec):
    config = {"applications": [server()] if applications is None else applications}
    spec = {"rayClusterDeletionDelaySeconds": 0, "failoverPauseSeconds": 0} | spec
    return {
        "apiVersion": "ray.io/v1",
        "kind": "RayService",
        "metadata": {"name": "words"},
        "spec": {"serveConfigV2": yaml.safe_dump(config), "rayClusterConfig": pods(word), **spec},
    }


def incremental(surge, step, interval_s=0.05):
    options = {"maxSurgePercent": surge, "stepSizePercent": step, "intervalSeconds": interval_s}
    return {"type": "NewClusterWithIncrementalUpgrade", "clusterUpgradeOptions": options}


def run(muster, service, cpus=16):
    """Starts `muster run` on a manifest, and returns its cluster once that is ready."""
    nodes = [{"name": "main", "resources": {"CPU": cpus}}]
    muster.start(muster.write("service.yaml", service), nodes=nodes)
    return muster.wait_until(lambda: cluster(muster, "active", ready=True), "a ready cluster")["id"]


def apply(muster, service, wait=True, check=True):
    flags = ["--timeout", PATIENCE_S] if wait else []
    return muster.cli("deploy", muster.write("service.yaml", service), *flags, check=check)


def first_with(entries, **fields):
    return next((entry for entry in entries if fields.items() <= entry.items()), None)


def cluster(muster, role, **fields):
    """The status of the cluster with that role and those fields, or None."""
    return first_with(muster.status()["clusters"], role=role, **fields)


def cluster_ids(muster):
    return [found["id"] for found in muster.status()["clusters"]]


def condition(muster, kind, **fields):
    """The condition if it holds and has those fields, or None."""
    return first_with(muster.status()["conditions"], type=kind, holds=True, **fields)


def switches(muster):
    return [switch["kind"] for switch in muster.status()["switches"]]


def clusters_ever_made(muster):
    return {folder.name for folder in (muster.state_dir / "logs/clusters").iterdir()}


def answer(muster):
    return muster.request("POST", "/").text


def words(load):
    return {body.split()[0] for body in load.bodies}


def replica_count(status):
    deployments = status["applications"].get("default", {}).get("deployments", {})
    return len(deployments.get("Server", {}).get("replicas", []))


def wait_until_alone(muster, replicas=1):
    """Waits for one cluster to be left, checks that the others left nothing, and returns it."""

    def settled():
        found = muster.status()["clusters"]
        return (
            len(found) == 1 and found[0]["ready"] and not found[0]["controller_error"] and found[0]
        )

    survivor = muster.wait_until(settled, "one cluster to be left")
    assert replica_count(survivor) == replicas
    # The operator, the gateway, the controller, and a runner and a server for each replica.
    assert len(muster.processes()) == 3 + 2 * replicas
    assert booked_cpus(muster) == replicas
    assert scopes(muster) == {"service", survivor["id"]}
    return survivor["id"]


def booked_cpus(muster):
    nodes = muster.api("GET", "/api/muster/v1/nodes").json()["nodes"]
    return sum(node["used"].get("CPU", 0) for node in nodes)


def scopes(muster):
    with contextlib.closing(sqlite3.connect(muster.state_dir / "state.db")) as database:
        return {name for (name,) in database.execute("SELECT scope FROM scopes")}
