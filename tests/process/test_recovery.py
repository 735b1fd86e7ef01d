"""Killing control processes changes nothing that runs."""

import contextlib
import os
import signal
import sqlite3

import pytest

from harness import is_alive, kill, wait_for
from probe_app import answers, pids, probe, starts


def kill_controller(muster):
    """Returns once another has recovered."""
    before = muster.status()
    kill(before["controller_pid"])
    muster.wait_until(lambda: muster.status()["term"] > before["term"], "a new controller")


@contextlib.contextmanager
def controller_down(muster):
    """The operator is frozen meanwhile, so that it starts no other."""
    controller = muster.status()["controller_pid"]
    muster.operator.send_signal(signal.SIGSTOP)
    try:
        kill(controller)
        yield
    finally:
        muster.operator.send_signal(signal.SIGCONT)


def runners(muster):
    return [process for process in muster.processes() if process.name() == "muster-runner"]


def trouble(muster):
    return [event for event in muster.events() if event["severity"] != "info"]


@pytest.mark.parametrize("begun", [0, 1, 4], ids=lambda count: f"after {count} constructors")
def test_slow_starters_keep_their_ranks_through_two_controller_crashes(muster, begun):
    muster.start()
    muster.deploy(probe(muster, gate="loaded", num_replicas=4), wait=False)
    wait_for(lambda: len(starts(muster)) >= begun, "constructors")
    kill_controller(muster)
    muster.wait_until(muster.replicas, "the import")
    kill_controller(muster)
    muster.wait_until(lambda: len(starts(muster)) >= 4, "every constructor")
    assert muster.deployment()["message"] == ""

    (muster.folder / "loaded").touch()
    muster.wait_for_status("RUNNING")
    assert sorted((rank, pid) for _, rank, pid in starts(muster)) == sorted(pids(muster).items())
    assert pids(muster).keys() == {0, 1, 2, 3}
    muster.wait_until(lambda: len(runners(muster)) == 4, "one runner a replica")
    assert trouble(muster) == []
    assert [event["kind"] for event in muster.events()].count("recovered") == 2


def test_traffic_flows_while_the_controller_is_down_and_while_it_recovers(muster):
    muster.start()
    muster.deploy(probe(muster, num_replicas=3))
    before = pids(muster)
    with muster.load() as load:
        with controller_down(muster):
            load.keep_going(5)
            assert answers(muster, 3).keys() == {0, 1, 2}
        assert muster.app()["status"] == "RUNNING"
        assert pids(muster) == before
        load.wait_for_more()
    assert load.failures == []
    assert answers(muster, 3).keys() == {0, 1, 2}


def test_recovery_waits_for_no_one_replica(muster):
    muster.start()
    muster.deploy(probe(muster, num_replicas=2))
    before = pids(muster)
    (frozen,) = (r for r in runners(muster) if r.children()[0].pid == before[0])
    frozen.suspend()
    try:
        with controller_down(muster):
            kill(before[1])
        muster.wait_until(lambda: pids(muster).get(1, 0) not in (0, before[1]), "a replacement")
        assert answers(muster, 2)[0]["pid"] == before[0]
    finally:
        frozen.resume()


def test_a_survivor_with_no_rank_on_record_is_dropped_and_replaced(muster):
    muster.start()
    muster.deploy(probe(muster, num_replicas=2))
    before = pids(muster)
    with muster.load() as load:
        with (
            controller_down(muster),
            contextlib.closing(sqlite3.connect(muster.state_dir / "state.db")) as store,
        ):
            assert store.execute("DELETE FROM records WHERE key LIKE 'slot/%/1+1'").rowcount == 1
            store.commit()
        assert muster.app()["status"] == "RUNNING"
        muster.wait_until(lambda: pids(muster).get(1, before[1]) != before[1], "a replacement")
        wait_for(lambda: not is_alive(before[1]), "the survivor to end")
    assert load.failures == []
    assert pids(muster)[0] == before[0]
    assert trouble(muster) == []
    (recovery,) = (event for event in muster.events() if event["kind"] == "recovered")
    assert "1 survivor with no rank on record" in recovery["message"]


@pytest.mark.parametrize(
    "victims",
    [
        ["gateway"],
        ["operator"],
        ["operator", "controller"],
        ["operator", "gateway"],
        ["operator", "gateway", "controller"],
    ],
    ids="+".join,
)
def test_killing_control_processes_restarts_no_replica(muster, victims):
    config = muster.write("first.yaml", {"applications": [probe(muster)]})
    muster.start(config)
    muster.wait_for_status("RUNNING")
    muster.deploy(probe(muster, num_replicas=2))
    before, status = pids(muster), muster.status()
    for victim in victims:
        kill(status[f"{victim}_pid"])
    if "operator" in victims:
        muster.start(config)

    assert {rank: reply["pid"] for rank, reply in answers(muster, 2).items()} == before
    assert muster.app()["status"] == "RUNNING"
    assert pids(muster) == before
    muster.deploy(probe(muster, 2, num_replicas=2))
    assert muster.get().json()["version"] == 2
    assert trouble(muster) == []


def test_after_a_power_cut_the_last_acknowledged_config_runs_again(muster):
    muster.start()
    muster.deploy(probe(muster))
    epoch = muster.replicas()[0]["epoch"]
    muster.deploy(probe(muster, 2, num_replicas=2), wait=False)
    while processes := muster.processes():
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for process in processes:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process.pid, number)
    muster.operator.wait()

    muster.start()
    muster.wait_for_status("RUNNING")
    assert {reply["version"] for reply in answers(muster, 2).values()} == {2}
    assert min(replica["epoch"] for replica in muster.replicas()) > epoch
    assert "start_failed" not in [event["kind"] for event in muster.events()]
