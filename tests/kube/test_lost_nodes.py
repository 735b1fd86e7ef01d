"""What a dead or cut-off node held comes back elsewhere. Each wait is well under five minutes."""

import pytest

import lab
from kube_service import column, replicas
from templates import bare_python, rank_server

pytestmark = pytest.mark.breaks_lab

# Each of the three takes two of the three nodes, so any two of them have a node in common.
APART = {"num_replicas": 2, "max_replicas_per_node": 1}
GANG = {"gang_size": 2, "gang_placement_strategy": "STRICT_SPREAD"}


@pytest.fixture(scope="module")
def service(new_service, scratch):
    service = new_service(bare_python(scratch), kubernetes={"rankLeaseSeconds": 20})
    service.deploy(
        rank_server("plain", **APART),
        rank_server("exclusive", **APART, exclusive_ranks=True),
        rank_server("gang", num_replicas=2, gang_scheduling_config=GANG),
    )
    return service


def shared_node(status, one, other):
    return min(set(column(status, "node", one)) & set(column(status, "node", other)))


def wait_until_served_without(service, node):
    def moved(status):
        serving = {
            name: [
                replica["rank"]
                for replica in replicas(status, name)
                if replica["state"] == "RUNNING" and replica["node"] != node
            ]
            for name in service.applications
        }
        return all(ranks == [0, 1] for ranks in serving.values())

    status = service.wait_until(moved, f"every rank to leave {node}")
    for name in service.applications:
        wait_until_both_ranks_answer(service, name)
    return status


def wait_until_both_ranks_answer(service, name):
    heard = set()

    def both_have_answered():
        reply = service.try_request("POST", f"/{name}")
        if reply and reply.status == 200:
            heard.add(reply.text.strip())
        return heard == {"0", "1"}

    lab.wait_for(both_have_answered, f"both ranks of {name} to answer")


def test_exclusive_ranks_have_one_live_holder_across_a_partition(service, scratch):
    before = service.wait_until_settled()
    node = shared_node(before, "plain", "exclusive")
    (cut_off,) = [r["rank"] for r in replicas(before, "plain") if r["node"] == node]
    for mark in scratch.glob("plain-*.overlap"):
        mark.unlink()

    with lab.fault("partition", "heal", node):
        wait_until_served_without(service, node)
    service.wait_until_settled()

    # An ordinary replica runs on beside its successor, which shows that an overlap is seen.
    assert (scratch / f"plain-{cut_off}.overlap").exists()
    assert list(scratch.glob("exclusive-*.overlap")) == []


def test_a_killed_nodes_ranks_and_gangs_come_back_elsewhere(service):
    before = service.wait_until_settled()
    node = shared_node(before, "plain", "gang")
    (survivor,) = [r["replica_id"] for r in replicas(before, "plain") if r["node"] != node]

    with lab.fault("kill-node", "start-node", node):
        after = wait_until_served_without(service, node)

    assert survivor in column(after, "replica_id", "plain")
    (gang,) = set(column(service.wait_until_settled(), "gang_id", "gang"))
    assert gang not in column(before, "gang_id", "gang")


def test_the_controllers_own_node_can_be_killed(service):
    term = service.wait_until_settled()["term"]
    (controller,) = service.pods("controller")
    node = controller["spec"]["nodeName"]

    with lab.fault("kill-node", "start-node", node):
        service.wait_until(lambda status: status["term"] > term, "a new controller")
        wait_until_served_without(service, node)
