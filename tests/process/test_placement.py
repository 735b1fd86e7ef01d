"""Bundles, labels, fallbacks and waiting gangs, on virtual nodes."""

import pytest

from command_server import application
from harness import kill

ACCELERATOR = "ray.io/accelerator-type"
GIB = 1 << 30


def node(name, labels=None, **resources):
    return {"name": name, "resources": resources, "labels": labels or {}}


def named(name, **options):
    return application(name, f"/{name}", **options)


def gang(name, size, strategy="PACK", **options):
    config = {"gang_size": size, "gang_placement_strategy": strategy}
    return named(name, num_replicas=size, gang_scheduling_config=config, **options)


def running_on(muster, app="default"):
    return sorted(replica["node"] for replica in muster.replicas(app, "RUNNING"))


def booked(muster, resource="CPU"):
    nodes = muster.api("GET", "/api/muster/v1/nodes").json()["nodes"]
    return {node["name"]: node["used"][resource] for node in nodes if node["used"].get(resource)}


def wait_for_message(muster, text, app="default"):
    muster.wait_until(lambda: text in muster.deployment(app)["message"], f"the message '{text}'")


@pytest.mark.parametrize(
    ("strategy", "cpus"),
    [
        ("PACK", {"c": 3}),
        ("SPREAD", {"a": 1, "b": 1, "c": 1}),
        ("STRICT_PACK", {"c": 3}),
        ("STRICT_SPREAD", {"a": 1, "b": 1, "c": 1}),
    ],
)
def test_bundles_and_gangs_follow_their_strategy(muster, strategy, cpus):
    muster.start(nodes=[node("a", CPU=1), node("b", CPU=2), node("c", CPU=3)])
    bundles = [{"CPU": 1}] * 3
    muster.deploy(application(placement_group_bundles=bundles, placement_group_strategy=strategy))
    assert booked(muster) == cpus
    assert len(muster.replicas()) == 1

    muster.deploy()
    muster.wait_until(lambda: not booked(muster), "every bundle to be freed")
    muster.deploy(gang("gang", 3, strategy))
    assert booked(muster) == cpus


def test_strict_strategies_wait_where_the_others_bend(muster):
    muster.start(nodes=[node("a", CPU=3), node("b", CPU=3)])
    strict = gang("together", 4, "STRICT_PACK"), gang("apart", 4, "STRICT_SPREAD")
    muster.deploy(*strict, gang("bends", 4), wait=False)
    wait_for_message(muster, "together (STRICT_PACK): 2 nodes have at most 3 CPUs", "together")
    wait_for_message(muster, "each on its own node (STRICT_SPREAD)", "apart")
    muster.wait_for_status(app="bends")
    assert running_on(muster, "bends") == ["a", "a", "a", "b"]

    muster.cli("node", "add", "c", "--resources", "CPU=4")
    muster.wait_for_status(app="together")
    assert running_on(muster, "together") == ["c"] * 4


def test_a_replica_sees_the_gpus_of_its_bundles_and_each_bundle_has_its_selector(muster):
    muster.start(nodes=[node("a", {"disk": "ssd"}, CPU=4), node("b", CPU=1, GPU=4)])
    muster.deploy(
        application(
            placement_group_bundles=[{"CPU": 1}, {"GPU": 2}, {"CPU": 2}],
            placement_group_bundle_label_selector=[{"disk": "!ssd"}, {}, {"disk": "ssd"}],
        )
    )
    assert booked(muster) == {"a": 2, "b": 1}
    assert muster.get().json()["environment"]["CUDA_VISIBLE_DEVICES"] == "0,1"


def test_memory_custom_resources_and_accelerators_each_rule_nodes_out(muster):
    enough = {"CPU": 4, "memory": 4 * GIB, "licence": 2}
    muster.start(
        nodes=[
            node("fits", {ACCELERATOR: "A100"}, **enough),
            node("other_type", {ACCELERATOR: "T4"}, **enough),
            node("small", {ACCELERATOR: "A100"}, **enough | {"memory": GIB}),
            node("unlicensed", {ACCELERATOR: "A100"}, CPU=4, memory=4 * GIB),
        ]
    )
    needs = {"memory": 3 * GIB, "resources": {"licence": 1}, "accelerator_type": "A100"}
    muster.deploy(application(num_replicas=2, ray_actor_options=needs), wait=False)
    wait_for_message(
        muster,
        "needs 1 CPU, 1 licence and 3 GiB of memory: "
        "1 node has too little free memory, "
        "1 has only 1 GiB of memory, 1 has no licence, "
        "1 lacks accelerator type A100",
    )
    muster.wait_until(lambda: running_on(muster) == ["fits"], "one replica")


def test_fallbacks_are_taken_in_order_and_a_node_that_is_added_ends_the_wait(muster):
    zones = {"a": "spare", "b": "second", "c": "first", "d": "unwanted"}
    muster.start(nodes=[node(name, {"zone": zone}, CPU=1) for name, zone in zones.items()])
    options = {
        "label_selector": {"zone": "first"},
        "fallback_strategy": [
            {"label_selector": {"zone": "in(second,third)"}},
            {"label_selector": {"ray.io/node-id": "a"}},
        ],
    }
    for count, nodes in enumerate([["c"], ["b", "c"], ["a", "b", "c"]], start=1):
        muster.deploy(application(num_replicas=count, ray_actor_options=options))
        assert running_on(muster) == nodes

    muster.deploy(application(num_replicas=4, ray_actor_options=options), wait=False)
    wait_for_message(muster, "3 lack label zone=first; with fallback 1: ")
    muster.cli("node", "add", "e", "--resources", "CPU=1", "--labels", "zone=third")
    muster.wait_until(lambda: running_on(muster) == ["a", "b", "c", "e"], "the fourth replica")


def test_a_large_gang_is_not_starved_and_its_neighbours_still_update(muster):
    muster.start(nodes=[node("a", CPU=2), node("b", CPU=2)])
    large, later = gang("large", 4), named("later")
    muster.deploy(named("first", num_replicas=3))
    muster.deploy(named("first", num_replicas=3), large, wait=False)
    wait_for_message(muster, "1 node has room for 1 of them", "large")
    muster.deploy(named("first", num_replicas=1), large, later, wait=False)
    wait_for_message(muster, "2 nodes are held for an earlier gang of", "later")
    assert "large" in muster.deployment("later")["message"]

    updated = named("first", ray_actor_options={"runtime_env": {"env_vars": {"VERSION": "2"}}})
    muster.deploy(updated, large, later, wait=False)
    muster.wait_until(lambda: "VERSION" in muster.get("/first").json()["environment"], "the update")

    muster.deploy(large, later, wait=False)
    muster.wait_for_status(app="large")
    assert not running_on(muster, "later")


def test_a_gang_that_can_never_fit_blocks_no_one(muster):
    muster.start(nodes=[node("a", CPU=2), node("b", CPU=2)])
    mislabelled = gang("lost", 2, ray_actor_options={"label_selector": {"zone": "x"}})
    impossible = gang("huge", 5), mislabelled
    muster.deploy(*impossible, wait=False)
    wait_for_message(muster, "each of 5 members: 2 nodes have room for 4 of them", "huge")
    wait_for_message(muster, "2 nodes lack label zone=x", "lost")

    muster.deploy(*impossible, named("small", num_replicas=4), wait=False)
    muster.wait_for_status(app="small")
    assert booked(muster) == {"a": 2, "b": 2}


def test_a_crashed_gang_returns_to_its_first_tier(muster):
    muster.start(nodes=[node("fast", CPU=2), node("slow", CPU=2)])
    options = {
        "label_selector": {"ray.io/node-id": "fast"},
        "fallback_strategy": [{"label_selector": {}}],
    }
    muster.deploy(gang("pair", 2, ray_actor_options=options))
    first = {replica["pid"] for replica in muster.replicas("pair")}
    kill(min(first))

    def replacements():
        return [r["node"] for r in muster.replicas("pair", "RUNNING") if r["pid"] not in first]

    muster.wait_until(lambda: len(replacements()) == 2, "a new gang")
    assert replacements() == ["fast", "fast"]
