"""What waits for room says why, and a rollout completes with none to spare."""

import json

import pytest

import lab
from kube_service import column, replicas
from templates import bare_python, busybox, httpd, rank_server


def with_gpus(count):
    return {"ray_actor_options": {"num_cpus": 0.01, "num_gpus": count}}


@pytest.fixture(scope="module")
def two_gpus():
    def offer(amount):
        amounts = {"nvidia.com/gpu": amount}
        patch = json.dumps({"status": {"capacity": amounts, "allocatable": amounts}})
        lab.kubectl("patch", "node", "node1", "--subresource=status", "--type=merge", "-p", patch)

    offer("2")
    yield
    offer(None)


def wait_to_hear(service, name, words):
    def says(status):
        return any(words in reason for reason in column(status, "waiting", name))

    service.wait_until(says, f"{name} to say '{words}'")


def test_what_cannot_start_says_why(new_service):
    service = new_service(busybox(image="missing:1", imagePullPolicy="Never"))
    service.apply(httpd("pull"), httpd("large", **with_gpus(8)), httpd("part", **with_gpus(0.5)))
    lab.wait_for(lambda: service.pods("controller"), lambda: "the service to start")
    wait_to_hear(service, "pull", "the image missing:1 cannot be pulled")
    wait_to_hear(service, "large", "3 nodes have too little free nvidia.com/gpu")
    wait_to_hear(service, "part", "kubernetes.sharedGpu")
    service.kubectl("delete", "musterservice", "--all")


def test_a_rollout_on_a_full_cluster_stops_one_replica_at_a_time(new_service, scratch, two_gpus):
    service = new_service(bare_python(scratch), kubernetes={"noRoomAfterSeconds": 1})
    model = rank_server("model", num_replicas=2, **with_gpus(1))
    service.deploy(model)
    old = set(column(service.status(), "replica_id"))
    serving = []

    def is_replaced(status):
        running = {r["replica_id"] for r in replicas(status) if r["state"] == "RUNNING"}
        serving.append(len(running))
        return len(running - old) == 2

    with service.load("model"):
        service.apply(model | {"runtime_env": {"env_vars": {"RELEASE": "2"}}})
        service.wait_until(is_replaced, "both replicas to be replaced")
    assert min(serving) == 1
