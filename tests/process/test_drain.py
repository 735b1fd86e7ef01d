"""Ranks, and how they hold while nodes are drained, lost and added."""

import pytest

from harness import is_alive
from probe_app import answers, nodes, pids, probe, starts


def placement(muster):
    return {replica["rank"]: replica["node"] for replica in muster.replicas(state="RUNNING")}


def test_ranks_are_known_in_the_constructor_and_shown_in_the_status(muster):
    muster.start(nodes=nodes(2, 2))
    muster.deploy(probe(muster, num_replicas=4))
    assert placement(muster) == {0: "a", 1: "b", 2: "a", 3: "b"}
    told = {rank: reply["told"] for rank, reply in answers(muster, 4).items()}
    assert told == {0: [0, 0, 0], 1: [1, 1, 0], 2: [2, 0, 1], 3: [3, 1, 1]}

    rows = [line.split() for line in muster.cli("status").stdout.splitlines()]
    for replica in muster.replicas():
        (row,) = (row for row in rows if replica["replica_id"] in row)
        assert {str(replica["rank"]), replica["node"], str(replica["epoch"])} <= set(row)


def test_a_drain_starts_the_successor_first_with_the_same_rank(muster):
    gate = muster.folder / "loaded"
    gate.touch()
    muster.start(nodes=nodes(2, 2, 2, 2))
    muster.deploy(probe(muster, gate="loaded", num_replicas=3, max_replicas_per_node=1))
    before, epoch = pids(muster), muster.replicas()[1]["epoch"]
    gate.unlink()
    statuses = set()

    def healthy_and(condition):
        statuses.add(muster.deployment()["status"])
        return condition

    with muster.load() as load:
        muster.cli("node", "drain", "b")
        muster.wait_until(lambda: healthy_and(len(starts(muster)) == 4), "the successor")
        assert starts(muster)[-1][1] == 1
        assert answers(muster, 3)[1]["pid"] == before[1]
        assert [r["rank"] for r in muster.replicas(state="PENDING_MIGRATION")] == [1]
        gate.touch()
        muster.wait_until(lambda: healthy_and(len(muster.replicas()) == 3), "the move to end")
        load.wait_for_more()
    assert load.failures == []
    assert statuses == {"HEALTHY"}
    assert placement(muster) == {0: "a", 1: "d", 2: "c"}
    assert (pids(muster)[0], pids(muster)[2]) == (before[0], before[2])
    assert muster.replicas()[1]["epoch"] > epoch
    assert not is_alive(before[1])


def test_a_drain_with_no_room_keeps_serving_says_why_and_can_be_withdrawn(muster):
    muster.start(nodes=nodes(4, 4))
    muster.deploy(probe(muster, num_replicas=2, max_replicas_per_node=1))
    before = pids(muster)
    muster.cli("node", "drain", "a")
    message = muster.wait_until(lambda: muster.deployment()["message"], "the reason")
    assert "draining" in message
    assert "max_replicas_per_node" in message
    assert muster.deployment()["status"] == "HEALTHY"
    assert answers(muster, 2)[0]["pid"] == before[0]

    muster.cli("node", "undrain", "a")
    muster.wait_until(lambda: len(muster.replicas()) == 2, "the successor to be withdrawn")
    assert pids(muster) == before


def test_a_deadline_empties_the_node_even_with_no_room(muster):
    muster.start(nodes=nodes(1))
    muster.deploy(probe(muster))
    old = pids(muster)[0]
    muster.cli("node", "drain", "a", "--deadline", 0.5)
    assert "draining" in muster.wait_for_status("UNHEALTHY")["message"]
    muster.wait_until(lambda: not is_alive(old), "the replica to end")
    muster.cli("node", "add", "b", "--resources", "CPU=1")
    muster.wait_until(lambda: placement(muster) == {0: "b"}, "the rank to be refilled")
    assert muster.app()["status"] == "RUNNING"


def test_neighbours_are_told_when_their_local_rank_changes(muster):
    muster.start(nodes=nodes(2, 2))
    muster.deploy(probe(muster, num_replicas=2))
    stays = pids(muster)[1]
    muster.cli("node", "drain", "a")
    muster.wait_until(lambda: placement(muster) == {0: "b", 1: "b"}, "the move")
    muster.wait_until(lambda: answers(muster, 2)[1]["told"] == [1, 0, 1], "reconfigure")
    assert pids(muster)[1] == stays


def test_a_removed_node_s_ranks_are_refilled_and_no_error_is_logged(muster):
    muster.start(nodes=nodes(1, 1, 1))
    muster.deploy(probe(muster, num_replicas=3))
    before = pids(muster)
    muster.cli("node", "remove", "b")
    muster.wait_until(lambda: not is_alive(before[1]), "the node's replica to end")
    muster.cli("node", "add", "d", "--resources", "CPU=1")
    muster.wait_until(lambda: placement(muster) == {0: "a", 1: "d", 2: "c"}, "the refill")
    assert muster.app()["status"] == "RUNNING"
    assert (pids(muster)[0], pids(muster)[2]) == (before[0], before[2])
    assert answers(muster, 3).keys() == {0, 1, 2}
    assert [event for event in muster.events() if event["severity"] == "error"] == []
    for log in (muster.state_dir / "logs").glob("*.log"):
        assert " error: " not in log.read_text(), log


EXCLUSIVE = """
import fcntl, os
from muster import serve

@serve.deployment(exclusive_ranks=True, num_replicas=2, max_constructor_retry_count=1)
class Shard:
    def __init__(self):
        # Raises if another live process holds this rank.
        self.lock = open(f"rank-{os.environ['MUSTER_RANK']}.lock", "w")
        fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def __call__(self):
        return os.environ["MUSTER_NODE"]

app = Shard.bind()
"""


@pytest.mark.parametrize("change", ["update", "drain"])
def test_exclusive_ranks_never_have_two_live_holders(muster, change):
    muster.write("shards.py", EXCLUSIVE)
    muster.start("shards:app", nodes=nodes(4, 4))
    muster.wait_for_status("RUNNING")
    old = pids(muster)[0]
    with muster.load() as load:
        if change == "update":
            muster.cli("deploy", "shards:app", "--restart", "--wait")
        else:
            muster.cli("node", "drain", "a")
        muster.wait_until(lambda: pids(muster).get(0, old) != old, "the handover")
    assert load.failures == []
    assert "start_failed" not in [event["kind"] for event in muster.events()]
