"""When a cluster is replaced for ill health, and when it is not."""

import contextlib
import os
import signal
import sqlite3

from harness import is_alive, kill, wait_for
from services import (
    answer,
    apply,
    cluster,
    cluster_ids,
    clusters_ever_made,
    condition,
    first_with,
    manifest,
    run,
    server,
    switches,
    wait_until_alone,
)

RAY = "/api/serve/applications/"
IMPATIENT = {"serviceUnhealthySecondThreshold": 0.5, "deploymentUnhealthySecondThreshold": 2}


def break_replica(muster, file):
    """Kills the replica, and keeps its successors from starting."""
    muster.write(file, "")
    kill(muster.replicas()[0]["pid"])


def app_timer(muster):
    return first_with(cluster(muster, "active")["timers"], application="default")


def freeze_controller(muster):
    pid = muster.status()["controller_pid"]
    os.kill(pid, signal.SIGSTOP)
    return pid


def test_a_hung_controller_costs_no_request_and_its_cluster_goes_without_it(muster):
    service = manifest("one", [server(graceful_shutdown_timeout_s=1)], **IMPATIENT)
    old = run(muster, service)
    muster.write("gate", "")

    with muster.load() as load:
        hung = freeze_controller(muster)
        muster.wait_until(lambda: cluster(muster, "pending", purpose="failover"), "a replacement")
        text = muster.cli("status").stdout
        assert "FailoverInProgress" in text
        assert "the controller does not answer" in text
        assert "Server: HEALTHY, 1 of 1 replica ready" in text
        assert muster.api("GET", RAY).status == 503
        (muster.folder / "gate").unlink()
        new = wait_until_alone(muster)
        load.wait_for_every_client()

    assert load.failures == []
    assert set(load.bodies) == {f"one {old}", f"one {new}"}
    assert not is_alive(hung)
    switch = muster.status()["switches"][-1]
    assert (switch["kind"], switch["from"], switch["to"]) == ("failover", old, new)
    assert "controller" in switch["reason"]
    assert switch["reason"] in muster.cli("status").stdout


def test_a_controller_that_hangs_with_the_state_file_locked_is_killed(muster):
    run(muster, manifest("one", **IMPATIENT))
    hung = freeze_controller(muster)

    with contextlib.closing(sqlite3.connect(muster.state_dir / "state.db")) as on_its_behalf:
        on_its_behalf.execute("BEGIN IMMEDIATE")
        wait_for(lambda: not is_alive(hung), "the controller to be killed")

    survivor = wait_until_alone(muster)
    assert answer(muster) == f"one {survivor}"


def test_an_unhealthy_application_moves_to_a_new_cluster(muster):
    old = run(muster, manifest("one", **IMPATIENT))

    break_replica(muster, f"broken-{old}")

    muster.wait_until(lambda: "failover" in switches(muster), "the failover")
    new = wait_until_alone(muster)
    assert answer(muster) == f"one {new}"
    assert "'default'" in muster.status()["switches"][-1]["reason"]
    assert "the driver is broken" in muster.cli("logs", "--cluster", old).stdout
    assert {old, new, ""} == {e["cluster"] for e in muster.events()}


def test_a_cluster_that_recovers_first_stays_and_its_replacement_is_dropped(muster):
    first = run(muster, manifest("one", **IMPATIENT), cpus=1)
    hung = freeze_controller(muster)
    try:
        waiting = muster.wait_until(
            lambda: condition(muster, "FailoverInProgress", reason="WaitingForRoom"),
            "a replacement",
        )
    finally:
        os.kill(hung, signal.SIGCONT)

    assert "needs 1 CPU" in waiting["message"]
    assert wait_until_alone(muster) == first
    assert "failover" not in switches(muster)
    assert answer(muster) == f"one {first}"


def test_attempts_are_capped_and_a_condition_says_so(muster):
    first = run(muster, manifest("one", maxFailoverAttempts=2, **IMPATIENT))

    break_replica(muster, "broken")

    muster.wait_until(lambda: condition(muster, "FailoverAttemptsSpent"), "the last attempt")
    muster.wait_until(lambda: cluster_ids(muster) == [first], "the replacements to go")
    assert len(clusters_ever_made(muster)) == 1 + 2
    assert "Failover attempts: 2 of 2" in muster.cli("status").stdout


def test_thresholds_can_be_switched_off_and_on(muster):
    off = dict.fromkeys(IMPATIENT, "off")
    first = run(muster, manifest("one", **off))
    break_replica(muster, f"broken-{first}")
    muster.wait_for_status("UNHEALTHY")

    hung = freeze_controller(muster)
    try:
        # By then both of the short thresholds would have passed.
        muster.wait_until(lambda: cluster(muster, "active")["controller_error"], "it to be missed")
    finally:
        os.kill(hung, signal.SIGCONT)
    assert cluster(muster, "active")["timers"] == []
    assert clusters_ever_made(muster) == {first}

    apply(muster, manifest("one", **IMPATIENT), wait=False)
    muster.wait_until(lambda: "failover" in switches(muster), "the failover")


def test_a_timer_is_shown_and_survives_the_operator(muster):
    first = run(muster, manifest("one", serviceUnhealthySecondThreshold=20))
    break_replica(muster, f"broken-{first}")
    muster.wait_until(lambda: (app_timer(muster) or {}).get("elapsed_s", 0) > 3, "the timer")
    assert "of the 20 s allowed" in muster.cli("status").stdout

    kill(muster.operator.pid)
    muster.start(nodes=None)

    assert app_timer(muster)["elapsed_s"] >= 1


def test_waiting_for_room_is_no_ill_health(muster):
    limits = {"serviceUnhealthySecondThreshold": 0.2, "deploymentUnhealthySecondThreshold": 1}
    service = muster.write("service.yaml", manifest("one", [server(num_replicas=2)], **limits))
    muster.start(service, nodes=[{"name": "a", "resources": {"CPU": 1}}])
    muster.wait_until(lambda: muster.replicas(state="RUNNING"), "the replica that fits")

    with muster.load() as load:
        load.keep_going(1.5)
        muster.cli("node", "add", "b", "--resources", "CPU=1")
        muster.wait_for_status()
    muster.cli("node", "remove", "b")
    muster.wait_for_status("UNHEALTHY")
    with muster.load() as load:
        load.keep_going(1.5)

    assert len(clusters_ever_made(muster)) == 1
