"""A gang starts, takes traffic, updates, moves, fails and frees its room as one."""

import concurrent.futures
import contextlib
import json
import os
import signal
import sqlite3

import pytest

from gang_app import gang_of, gangs, release, shards, starts
from harness import is_alive, kill, wait_for
from probe_app import answers, nodes, pids, probe
from services import booked_cpus


def field(gang, name):
    return [replica[name] for replica in gang]


def wait_for_gangs(muster, count, without=()):
    """Returns the gangs once `count` run, none of the given ones is left, and nothing else is."""
    gone = {gang[0]["gang_id"] for gang in without}

    def settled():
        everything = gangs(muster, state=None)
        running = all(replica["state"] == "RUNNING" for gang in everything for replica in gang)
        fresh = gone.isdisjoint(gang[0]["gang_id"] for gang in everything)
        return everything if running and fresh and len(everything) == count else None

    return muster.wait_until(settled, f"{count} settled gangs")


def kinds(muster):
    return [event["kind"] for event in muster.events()]


def test_members_know_their_gang_and_can_meet_before_they_serve(muster):
    muster.start()
    muster.deploy(shards(muster, num_replicas=4, **gang_of(2)))
    replies = {}
    wait_for(
        lambda: replies.update({(r := muster.get().json())["rank"]: r}) or len(replies) == 4, "all"
    )

    first, second = gangs(muster)
    assert first[0]["gang_id"] != second[0]["gang_id"]
    for gang in first, second:
        assert replies[gang[0]["rank"]]["met"] == [0, 1]
        for gang_rank, replica in enumerate(gang):
            context, env = (replies[replica["rank"]][key] for key in ("gang", "env"))
            assert (context["rank"], context["world_size"]) == (gang_rank, 2)
            assert context["member_replica_ids"] == field(gang, "replica_id")
            assert context["gang_id"] == env["MUSTER_GANG_ID"] == replica["gang_id"]
            assert (env["RANK"], env["WORLD_SIZE"]) == (str(gang_rank), "2")
            assert env["MUSTER_GANG_PEERS"] == ",".join(
                f"127.0.0.1:{p}" for p in field(gang, "port")
            )


def test_no_member_takes_a_request_until_all_are_ready(muster):
    muster.start()
    release(muster, "loaded-0")
    muster.deploy(shards(muster, gate="loaded-{rank}", num_replicas=2, **gang_of(2)), wait=False)
    muster.wait_until(
        lambda: field(muster.replicas(), "waiting")[:1] == ["its gang is not all ready"], "rank 0"
    )
    with concurrent.futures.ThreadPoolExecutor() as pool:
        reply = pool.submit(muster.get)
        with pytest.raises(TimeoutError):
            reply.result(timeout=0.3)
        assert field(muster.replicas(), "state") == ["STARTING", "STARTING"]
        release(muster, "loaded-1")
        assert reply.result().status == 200


def test_gangs_that_do_not_fit_hold_nothing_and_say_why(muster):
    muster.start(nodes=nodes(3, 2))
    muster.deploy(shards(muster, num_replicas=8, **gang_of(2)), wait=False)
    muster.wait_until(lambda: len(gangs(muster)) == 2, "two gangs")
    waiting = muster.replicas(state="STARTING")
    assert field(waiting, "rank") == [4, 5, 6, 7]
    assert all(r["node"] is None and "CPU" in r["waiting"] for r in waiting)
    assert "No room for 2 gangs of 2" in muster.deployment()["message"]
    assert (booked_cpus(muster), len(starts(muster))) == (4, 4)
    assert muster.get().status == 200


def test_the_death_of_an_idle_follower_restarts_its_gang_and_no_other(muster):
    muster.start()
    release(muster, "loaded")
    config = gang_of(2, route_to="leader")
    muster.deploy(shards(muster, gate="loaded", num_replicas=4, **config))
    broken, other = gangs(muster)
    assert {muster.get().json()["rank"] for _ in range(40)} == {0, 2}

    (muster.folder / "loaded").unlink()
    kill(broken[1]["pid"])
    wait_for(lambda: not is_alive(broken[0]["pid"]), "the leader to be stopped")
    assert {muster.get().json()["pid"] for _ in range(20)} == {other[0]["pid"]}
    release(muster, "loaded")
    restarted, kept = wait_for_gangs(muster, 2, without=[broken])
    assert field(restarted, "rank") == [0, 1]
    assert field(kept, "pid") == field(other, "pid")
    assert kinds(muster).count("replica_failed") == 1


def test_a_failed_start_counts_once_for_the_whole_gang(muster):
    muster.start()
    config = shards(muster, failing_rank="all", num_replicas=3, **gang_of(3))
    assert muster.deploy(config, check=False).returncode != 0
    assert "this shard is corrupt" in muster.app()["message"]
    assert kinds(muster).count("start_failed") == 3
    assert len({start["gang"]["gang_id"] for start in starts(muster)}) == 3
    muster.wait_until(lambda: booked_cpus(muster) == 0, "its room to be freed")


def test_a_gang_that_dies_with_its_controller_leaks_nothing(muster):
    muster.start(nodes=nodes(2, 2))
    muster.deploy(shards(muster, num_replicas=4, **gang_of(4)))
    (before,) = gangs(muster)
    controller = muster.status()["controller_pid"]
    os.kill(controller, signal.SIGSTOP)
    for replica in before:
        kill(replica["pid"])
    kill(controller)

    wait_for_gangs(muster, 1, without=[before])
    assert (muster.get().status, booked_cpus(muster)) == (200, 4)
    muster.cli("delete", "default")
    muster.wait_until(lambda: muster.app() is None, "the deletion")
    assert booked_cpus(muster) == 0


def test_a_leaked_reservation_is_freed_at_recovery_once_the_engine_can_list_it(muster):
    muster.start(nodes=nodes(4))
    muster.deploy(shards(muster, num_replicas=4, **gang_of(2)))
    kept, leaked = gangs(muster)
    with contextlib.closing(sqlite3.connect(muster.state_dir / "state.db")) as records, records:
        assert records.execute("DELETE FROM records WHERE key LIKE 'slot/%/2+2'").rowcount == 1
    assert gangs(muster) == [kept, leaked]

    controller, ledger = muster.status()["controller_pid"], muster.state_dir / "ledger.db"
    hidden = ledger.rename(ledger.with_name("hidden"))
    kill(controller)
    wait_for(lambda: "paused" in kinds(muster), "a warning")
    assert all(map(is_alive, field(leaked, "pid")))
    hidden.rename(ledger)

    wait_for(lambda: "recovered" in kinds(muster), "the next try")
    first, _ = wait_for_gangs(muster, 2, without=[leaked])
    assert field(first, "pid") == field(kept, "pid")
    assert not any(map(is_alive, field(leaked, "pid")))
    assert booked_cpus(muster) == 4


@pytest.mark.parametrize("new_size", [2, 3])
def test_a_gang_never_mixes_versions_or_sizes_in_a_stalled_rollout(muster, new_size):
    muster.start()
    muster.deploy(shards(muster, num_replicas=6, **gang_of(2)))
    old = gangs(muster)
    release(muster, *(f"loaded-{rank}" for rank in range(new_size)))
    update = shards(muster, 2, gate="loaded-{rank}", num_replicas=6, **gang_of(new_size))
    muster.deploy(update, wait=False)
    muster.wait_until(lambda: len(starts(muster)) >= 6 + 2 * new_size, "the rollout to stall")

    kill(old[2][0]["pid"])
    wait_for(lambda: not is_alive(old[2][1]["pid"]), "its follower to be stopped")
    release(muster, *(f"loaded-{rank}" for rank in range(6)))
    new = wait_for_gangs(muster, 6 // new_size, without=old)
    assert [rank for gang in new for rank in field(gang, "rank")] == list(range(6))
    kinds_by_gang = {
        (s["gang"]["gang_id"], s["version"], s["gang"]["world_size"]) for s in starts(muster)
    }
    assert len(kinds_by_gang) == len({gang_id for gang_id, _, _ in kinds_by_gang})
    assert {kind[1:] for kind in kinds_by_gang} == {(1, 2), (2, new_size)}


@pytest.mark.parametrize("cpus", [8, 4], ids=["with spare room", "with none"])
def test_updates_resizes_and_scale_downs_fail_no_request(muster, cpus):
    muster.start(nodes=nodes(cpus))
    muster.deploy(shards(muster, num_replicas=4, **gang_of(2)))
    with muster.load() as load:
        for version, replicas, size in (2, 4, 2), (2, 4, 4), (2, 4, 1), (3, 2, 2):
            muster.deploy(shards(muster, version, num_replicas=replicas, **gang_of(size)))
            assert list(map(len, gangs(muster))) == [size] * (replicas // size)
            load.wait_for_every_client()
    assert load.failures == []
    assert {json.loads(body)["version"] for body in load.bodies} == {1, 2, 3}


def test_a_drain_moves_the_whole_gang_and_frees_its_room_after_the_last_member(muster):
    muster.start(nodes=nodes(1, 1, 1, 1))
    config = gang_of(2, gang_placement_strategy="STRICT_SPREAD", route_to="leader")
    muster.deploy(shards(muster, num_replicas=2, **config))
    (before,) = gangs(muster)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        held = pool.submit(muster.get, "/?hold=done")
        wait_for((muster.folder / f"holding-{before[0]['pid']}").exists, "the request to begin")
        muster.cli("node", "drain", before[1]["node"])
        muster.wait_until(lambda: gangs(muster, state="STOPPING"), "the successor to take over")
        assert all(map(is_alive, field(before, "pid")))
        assert booked_cpus(muster) == 4
        release(muster, "done")
        assert held.result().json()["pid"] == before[0]["pid"]

    (after,) = wait_for_gangs(muster, 1, without=[before])
    assert field(after, "rank") == [0, 1]
    assert set(field(after, "node")).isdisjoint(field(before, "node"))
    assert booked_cpus(muster) == 2


def test_only_a_changed_user_config_reaches_replicas_with_custom_resources(muster):
    with_dongles = [{"name": name, "resources": {"CPU": 2, "dongle": 1}} for name in "ab"]
    muster.start(nodes=with_dongles)
    options = {
        "num_replicas": 2,
        "max_replicas_per_node": 1,
        "ray_actor_options": {"resources": {"dongle": 1}},
    }
    muster.deploy(probe(muster, user_config={"value": 1}, **options))
    before = pids(muster)
    muster.deploy(probe(muster, user_config={"value": 2}, **options))
    assert [reply["config"] for reply in answers(muster, 2).values()] == [{"value": 2}] * 2
    events = muster.events()
    muster.deploy(probe(muster, user_config={"value": 2}, **options))
    assert (pids(muster), muster.events()) == (before, events)
