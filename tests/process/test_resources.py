"""Where replicas go, and which GPUs they see. The nodes are virtual, so no GPU is needed."""

import collections

import psutil
import pytest

from command_server import application


def node(name, **resources):
    return {"name": name, "resources": resources}


def on_gpus(name, num_gpus, **options):
    resources = {"num_cpus": 0, "num_gpus": num_gpus}
    return application(name, f"/{name}", ray_actor_options=resources, **options)


def devices(muster, app):
    """CUDA_VISIBLE_DEVICES, as each running replica's process has it."""
    processes = [psutil.Process(replica["pid"]) for replica in muster.replicas(app, "RUNNING")]
    return sorted(process.environ()["CUDA_VISIBLE_DEVICES"] for process in processes)


def wait_for_message(muster, text, app="default"):
    muster.wait_until(lambda: text in muster.deployment(app)["message"], f"the message '{text}'")


def test_fractions_share_a_gpu_and_whole_gpus_are_not_shared(muster):
    muster.start(nodes=[node("box", GPU=4)])
    halves, pair = on_gpus("halves", 0.5, num_replicas=3), on_gpus("pair", 2)
    muster.deploy(halves)
    muster.deploy(halves, pair, on_gpus("none", 0))
    assert devices(muster, "halves") == ["0", "0", "1"]
    assert devices(muster, "pair") == ["2,3"]
    assert devices(muster, "none") == [""]


def test_a_fraction_waits_for_one_device_with_room_and_then_takes_it(muster):
    muster.start(nodes=[node("box", GPU=2)])
    large, half = on_gpus("large", 0.75, num_replicas=2), on_gpus("half", 0.5)
    muster.deploy(large)
    muster.deploy(large, half, wait=False)
    wait_for_message(muster, "needs 0.5 GPU: 1 node has too little free GPU", "half")

    muster.deploy(on_gpus("large", 0.75, num_replicas=1), half)
    assert sorted(devices(muster, "large") + devices(muster, "half")) == ["0", "1"]


@pytest.mark.parametrize(
    "nodes", [None, [node("local", CPU=7, GPU=2)]], ids=["detected", "reshaped"]
)
def test_the_machines_node_hands_out_the_operators_own_gpus(muster, nodes):
    muster.env["CUDA_VISIBLE_DEVICES"] = "5,3"
    muster.start(nodes=nodes)
    muster.deploy(on_gpus("whole", 1, num_replicas=2))
    assert devices(muster, "whole") == ["3", "5"]


def test_replicas_spread_over_the_nodes_that_have_their_resources(muster):
    muster.start(nodes=[node("a", CPU=8), node("b", CPU=8, TPU=8), node("c", CPU=8, TPU=8)])
    muster.deploy(application(num_replicas=4, ray_actor_options={"resources": {"TPU": 1}}))
    assert collections.Counter(replica["node"] for replica in muster.replicas()) == {"b": 2, "c": 2}


def test_the_cap_for_each_node_holds_and_the_status_names_it(muster):
    muster.start(nodes=[node("a", CPU=8), node("b", CPU=8)])
    muster.deploy(application(num_replicas=3, max_replicas_per_node=1), wait=False)
    wait_for_message(muster, "2 nodes are at max_replicas_per_node (1)")
    muster.wait_until(lambda: len(muster.replicas(state="RUNNING")) == 2, "two replicas")
    assert sorted(replica["node"] for replica in muster.replicas(state="RUNNING")) == ["a", "b"]
