"""Muster on the lab's Kubernetes: prints each figure, and fails if one misses its target."""

import argparse
import collections
import contextlib
import re
import statistics
import sys
import time
from collections.abc import Callable

import lab
from bench.results import Result
from kube_service import Service, column
from templates import busybox, httpd

REPLICAS = 30
WRITE = re.compile(
    r'^apiserver_request_total\{.*\bresource="([^"]+)".*'
    r'\bverb="(?:POST|PUT|PATCH|APPLY|DELETE|DELETECOLLECTION)".*\} (\S+)$',
    re.MULTILINE,
)
# Kubelets write these too, and Muster may not write nodes.
HEARTBEATS = ("leases", "nodes")


def seconds_until(condition: Callable[[], bool]) -> float:
    began = time.monotonic()
    lab.wait_for(condition, f"{REPLICAS} replicas")
    return time.monotonic() - began


def plain_s(service: Service) -> float:
    """The same server in the same image, with no probe to wait for."""
    labels = {"app": "plain"}
    template = busybox(command=["httpd", "-f", "-p", "8000", "-h", "/etc"])
    template["metadata"] = {"labels": labels}
    template["spec"]["terminationGracePeriodSeconds"] = 0
    spec = {"replicas": REPLICAS, "selector": {"matchLabels": labels}, "template": template}
    kind = {"apiVersion": "apps/v1", "kind": "Deployment"}
    path = f"/apis/apps/v1/namespaces/{service.namespace}/deployments/plain"

    lab.apply(kind | {"metadata": {"name": "plain"}, "spec": spec}, namespace=service.namespace)
    seconds = seconds_until(lambda: lab.get(path)["status"].get("readyReplicas") == REPLICAS)
    service.kubectl("delete", "deployment", "plain", "--cascade=foreground")
    return seconds


def muster_s(service: Service) -> float:
    service.apply(httpd("many", num_replicas=REPLICAS))

    def are_running() -> bool:
        status = service.status()
        return bool(status) and column(status, "state", "many").count("RUNNING") == REPLICAS

    seconds = seconds_until(are_running)
    del service.applications["many"]
    service.deploy()
    return seconds


def writes() -> collections.Counter[str]:
    """By resource, all that the API server was asked for, even those that changed nothing."""
    counts: collections.Counter[str] = collections.Counter()
    for resource, count in WRITE.findall(lab.read("/metrics")):
        counts[resource] += int(float(count))
    return counts


def idle_writes(seconds: int) -> collections.Counter[str]:
    time.sleep(10)  # For the last status and Events of the start.
    before = writes()
    time.sleep(seconds)
    return writes() - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="times are medians of this many")
    parser.add_argument("--seconds", type=int, default=60, help="of idling")
    arguments = parser.parse_args()

    lab.install(lab.load_image())
    with contextlib.closing(Service(busybox())) as service:
        service.deploy(httpd("one"))
        idle = idle_writes(arguments.seconds)
        rounds = [(muster_s(service), plain_s(service)) for _ in range(arguments.rounds)]

    print(*(f"Muster {ours:.1f} s, plain {plain:.1f} s" for ours, plain in rounds), sep="\n")
    ours, plain = map(statistics.median, zip(*rounds, strict=True))
    title = f"Starting {REPLICAS} command replicas, s"
    start = Result(title, ours, plain, "a Deployment", at_most=1.5)
    others = {name: count for name, count in idle.items() if name not in HEARTBEATS}
    print("\n| Row | Muster | Against | Ratio | Target |\n|---|---|---|---|---|")
    print(start.as_markdown())
    print(f"\nAPI writes in {arguments.seconds} idle seconds: {others or 'none'}, beside", end=" ")
    print(f"{idle['leases']} lease renewals by Muster and Kubernetes")
    return 0 if start.met and idle["leases"] and not others else 1


if __name__ == "__main__":
    sys.exit(main())
