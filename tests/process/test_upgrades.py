"""Whole-cluster upgrades, of each type."""

import contextlib
import http.client
import random
import resource
import signal

import psutil
import pytest

from harness import PATIENCE_S, kill
from services import (
    SERVER,
    answer,
    apply,
    booked_cpus,
    cluster,
    cluster_ids,
    clusters_ever_made,
    condition,
    incremental,
    manifest,
    replica_count,
    run,
    server,
    switches,
    wait_until_alone,
    words,
)

RAY = "/api/serve/applications/"


@contextlib.contextmanager
def open_stream(muster):
    """Gives the response, of which one line has been read. Removing `stream` lets it end."""
    muster.write("stream", "")
    connection = http.client.HTTPConnection("127.0.0.1", muster.port, timeout=PATIENCE_S)
    with contextlib.closing(connection):
        connection.request("GET", "/")
        response = connection.getresponse()
        assert response.readline()
        yield response


def live_servers(muster):
    count = 0
    for process in muster.processes():
        with contextlib.suppress(psutil.Error):
            count += str(SERVER) in process.cmdline()
    return count


def test_a_new_cluster_takes_new_requests_while_the_old_one_finishes_its_stream(muster):
    old = run(muster, manifest("one"))

    with open_stream(muster) as stream, muster.load() as load:
        printed = apply(muster, manifest("two")).stdout
        new = muster.status()["cluster"]
        assert answer(muster) == f"two {new}"
        load.keep_going(1)
        assert cluster(muster, "retiring")["id"] == old
        (muster.folder / "stream").unlink()
        assert stream.read() == f"one {old}\n".encode()
        assert wait_until_alone(muster) == new

    assert (load.failures, words(load)) == ([], {"one", "two"})
    assert f"Cluster {new}: active" in printed
    assert switches(muster) == ["start", "upgrade"]
    lines = muster.cli("logs").stdout.splitlines()
    assert [line.split()[-1] for line in lines] == ["one", "stopped.", "two"]


def test_a_stream_holds_the_old_cluster_only_for_its_grace_time(muster):
    apps = [server(graceful_shutdown_timeout_s=0.3)]
    run(muster, manifest("one", apps))

    with open_stream(muster) as stream:
        apply(muster, manifest("two", apps))
        wait_until_alone(muster)
        with pytest.raises((http.client.IncompleteRead, ConnectionError)):
            stream.read()


def test_a_changed_serve_config_and_the_type_none_make_no_cluster(muster):
    first = run(muster, manifest("one"))

    apply(muster, manifest("one", [server(num_replicas=2)]))
    apply(muster, manifest("two", [server(num_replicas=3)], upgradeStrategy={"type": "None"}))

    assert wait_until_alone(muster, replicas=3) == first
    assert clusters_ever_made(muster) == {first}
    assert answer(muster) == f"one {first}"


def test_a_cluster_with_no_application_is_not_ready(muster):
    old = run(muster, manifest("one"))

    apply(muster, manifest("two", []), wait=False)

    muster.wait_until(lambda: cluster(muster, "pending", controller_error=""), "its controller")
    with muster.load() as load:
        load.keep_going(0.5)
    assert (load.failures, set(load.bodies)) == ([], {f"one {old}"})
    assert cluster(muster, "pending", ready=False, traffic_percent=0)


def test_a_new_cluster_that_fails_to_deploy_fails_the_wait_and_takes_no_traffic(muster):
    old = run(muster, manifest("one"))
    muster.write("broken", "")

    errors = apply(muster, manifest("two"), check=False).stderr

    assert "the driver is broken" in errors
    assert "failed to deploy in the new cluster" in errors
    assert muster.api("GET", RAY).json()["applications"]["default"]["status"] == "DEPLOY_FAILED"
    assert (muster.app()["status"], answer(muster)) == ("RUNNING", f"one {old}")
    muster.cli("rollback", "--wait")
    assert wait_until_alone(muster) == old


def test_a_slow_starter_gets_no_share_and_costs_the_old_cluster_no_replica(muster):
    apps, strategy = [server(num_replicas=4)], incremental(25, 25, interval_s=3600)
    run(muster, manifest("one", apps))
    muster.write("gate", "")

    with muster.load() as load:
        apply(muster, manifest("two", apps, upgradeStrategy=strategy), wait=False)
        muster.wait_until(lambda: live_servers(muster) == 5, "the first new replica")
        load.keep_going(1)
        assert words(load) == {"one"}
        assert cluster(muster, "pending", traffic_percent=0, capacity_percent=25)
        assert replica_count(cluster(muster, "active", capacity_percent=100)) == 4

        (muster.folder / "gate").unlink()
        muster.wait_until(lambda: "two" in words(load), "the new cluster to answer")
    assert load.failures == []
    assert "pending (upgrade), 25% of traffic" in muster.cli("status").stdout


def test_an_incremental_upgrade_needs_only_its_surge_and_nothing_is_booked_twice(muster):
    apps = [server(num_replicas=4)]
    old = run(muster, manifest("one", apps), cpus=5)

    with muster.load() as load:
        apply(muster, manifest("two", apps), wait=False)
        muster.wait_until(lambda: "needs 1 CPU" in muster.cli("status").stdout, "a wait for room")
        assert booked_cpus(muster) == 5
        apply(muster, manifest("one", apps))
        assert wait_until_alone(muster, replicas=4) == old

        apply(muster, manifest("two", apps, upgradeStrategy=incremental(25, 25)), wait=False)

        def upgraded():
            assert booked_cpus(muster) <= 5
            return old not in cluster_ids(muster)

        muster.wait_until(upgraded, "the upgrade")
        new = wait_until_alone(muster, replicas=4)

    assert (load.failures, set(load.bodies)) == ([], {f"one {old}", f"two {new}"})


def test_traffic_returns_from_a_cluster_that_answers_with_errors(muster):
    apps = [server(num_replicas=2)]
    old = run(muster, manifest("one", apps))

    with muster.load() as load:
        faulty = manifest("faulty", apps, upgradeStrategy=incremental(50, 25, interval_s=3600))
        errors = apply(muster, faulty, check=False).stderr
        assert wait_until_alone(muster, replicas=2) == old
        failures = len(load.failures)
        load.wait_for_more(100)

    assert "the upgrade failed" in errors
    assert "5xx" in errors
    assert len(load.failures) == failures > 0
    assert condition(muster, "UpgradeFailed")
    assert switches(muster)[-1] == "rollback"
    apply(muster, manifest("two", apps))
    assert answer(muster).startswith("two ")


@pytest.mark.parametrize("strategy", [{"type": "NewCluster"}, incremental(50, 25)])
def test_an_upgrade_ends_well_however_often_the_operator_is_killed(muster, strategy):
    apps, dice = [server(num_replicas=2)], random.Random(1)
    old = run(muster, manifest("one", apps))

    with muster.load(clients=2) as load:
        apply(muster, manifest("two", apps, upgradeStrategy=strategy), wait=False)
        for _ in range(12):
            kill(muster.operator.pid)
            muster.start(nodes=None)
            load.wait_for_more(dice.randrange(60))
        muster.wait_until(lambda: old not in cluster_ids(muster), "the upgrade")
        new = wait_until_alone(muster, replicas=2)

    assert load.failures == []
    assert clusters_ever_made(muster) == {old, new}
    assert answer(muster) == f"two {new}"


def test_traffic_does_not_move_until_that_is_stored(muster):
    old = run(muster, manifest("one"))
    muster.write("gate", "")
    apply(muster, manifest("two"), wait=False)
    muster.wait_until(lambda: live_servers(muster) == 2, "the new replica")
    operator = psutil.Process(muster.operator.pid)
    unlimited = operator.rlimit(resource.RLIMIT_FSIZE)

    operator.rlimit(resource.RLIMIT_FSIZE, (0, unlimited[1]))
    (muster.folder / "gate").unlink()
    muster.wait_until(lambda: cluster(muster, "pending", ready=True), "the new cluster")
    with muster.load() as load:
        load.keep_going(0.5)
    operator.rlimit(resource.RLIMIT_FSIZE, unlimited)

    assert (load.failures, set(load.bodies)) == ([], {f"one {old}"})
    assert wait_until_alone(muster) != old


def test_ctrl_c_lets_the_requests_of_every_cluster_end(muster):
    old = run(muster, manifest("one"))

    with open_stream(muster) as stream:
        apply(muster, manifest("two"))
        muster.write("gate", "")
        apply(muster, manifest("three"), wait=False)
        assert len(cluster_ids(muster)) == 3
        muster.operator.send_signal(signal.SIGINT)
        muster.wait_until(lambda: live_servers(muster) == 1, "the idle replicas to stop")
        (muster.folder / "stream").unlink()
        assert stream.read() == f"one {old}\n".encode()

    assert muster.operator.wait(PATIENCE_S) == 0
    assert muster.processes() == []


def test_an_upgrade_goes_on_after_a_reboot(muster):
    run(muster, manifest("one"))
    muster.write("gate", "")
    apply(muster, manifest("two"), wait=False)

    muster.operator.terminate()
    assert muster.operator.wait(PATIENCE_S) == 0
    assert muster.processes() == []
    (muster.folder / "gate").unlink()
    muster.start(nodes=None)

    new = wait_until_alone(muster)
    assert answer(muster) == f"two {new}"


def test_a_new_cluster_gets_the_size_that_the_load_has_given_the_old_one(muster):
    scaling = {"min_replicas": 1, "max_replicas": 3, "target_ongoing_requests": 0.3}
    scaling |= {"upscale_delay_s": 0, "metrics_interval_s": 0.1, "look_back_period_s": 0.2}
    applications = [server(autoscaling_config=scaling)]
    run(muster, manifest("one", applications))
    with open_stream(muster):
        muster.wait_until(lambda: len(muster.replicas(state="RUNNING")) == 3, "three replicas")
        apply(muster, manifest("two", applications))
        assert answer(muster).startswith("two")
        assert len(muster.replicas(state="RUNNING")) == 3
        (muster.folder / "stream").unlink()


def test_a_new_cluster_that_holds_the_last_room_takes_over_from_one_that_has_none(muster):
    applications = [server(num_replicas=2)]
    run(muster, manifest("one", applications), cpus=2)
    muster.cli("node", "add", "spare", "--resources", "CPU=1")
    apply(muster, manifest("two", applications), wait=False)
    muster.wait_until(
        lambda: condition(muster, "UpgradeInProgress", reason="WaitingForRoom"), "room"
    )
    muster.cli("node", "remove", "main")
    muster.wait_until(lambda: switches(muster) == ["start", "upgrade"], "the switch")
    assert answer(muster).startswith("two")
