"""Updates, scaling and health, on real replicas."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import is_alive, kill, wait_for
from probe_app import answers, nodes, pids, probe, starts, versions

ROOM = pytest.mark.parametrize("spare", [3, 0], ids=["spare room", "no spare room"])


def test_a_single_replica_serves_until_its_successor_is_ready(muster):
    muster.start()
    muster.deploy(probe(muster))
    old = pids(muster)[0]
    with muster.load() as load:
        muster.deploy(probe(muster, 2, gate="loaded"), wait=False)
        muster.wait_until(lambda: len(starts(muster)) == 2, "the successor's constructor")
        load.wait_for_more()
        assert versions(load) == {1}
        assert muster.app()["status"] == "DEPLOYING"
        (muster.folder / "loaded").touch()
        muster.wait_for_status("RUNNING")
        load.wait_for_more()
    assert load.failures == []
    assert versions(load) == {1, 2}
    assert not is_alive(old)


def test_with_no_spare_room_an_update_goes_a_batch_at_a_time(muster):
    muster.start(nodes=nodes(4))
    muster.deploy(probe(muster, num_replicas=4))
    old = pids(muster)
    with muster.load() as load:
        update = probe(muster, 2, gate="loaded", num_replicas=4, rolling_update_percentage=0.5)
        muster.deploy(update, wait=False)
        muster.wait_until(lambda: len(starts(muster)) == 6, "the first batch")
        assert pids(muster) == {2: old[2], 3: old[3]}
        (muster.folder / "loaded").touch()
        muster.wait_for_status("RUNNING")
    assert load.failures == []
    assert {reply["version"] for reply in answers(muster, 4).values()} == {2}


def test_requests_queue_while_the_only_room_changes_hands(muster):
    muster.start(nodes=nodes(1))
    muster.deploy(probe(muster))
    with muster.load() as load:
        muster.deploy(probe(muster, 2))
        load.wait_for_more()
    assert load.failures == []
    assert versions(load) == {1, 2}


@ROOM
def test_a_failing_constructor_halts_the_update_and_the_old_version_serves(muster, spare):
    muster.start(nodes=nodes(3 + spare))
    good = probe(muster, num_replicas=3)
    muster.deploy(good)
    before = pids(muster)
    with muster.load() as load:
        failed = muster.deploy(probe(muster, 2, fails=True, num_replicas=3), check=False)
        assert failed.returncode != 0
        assert "RuntimeError: the weights are corrupt" in failed.stdout + failed.stderr
        assert muster.app()["status"] == "DEPLOY_FAILED"
        assert "Traceback" in muster.app()["message"]
        assert muster.deployment()["status_trigger"] == "REPLICA_STARTUP_FAILED"
        muster.wait_until(lambda: len(pids(muster)) == 3, "the emptied slot to be refilled")
        halted = pids(muster)
        muster.deploy(good)
    assert load.failures == []
    assert versions(load) == {1}
    assert pids(muster) == halted
    assert [rank for rank in before if before[rank] != halted[rank]] == ([] if spare else [0])
    assert [version for version, _, _ in starts(muster)].count(2) == 3


def test_an_update_that_could_never_fit_stops_nothing(muster):
    muster.start(nodes=nodes(1))
    muster.deploy(probe(muster))
    before = pids(muster)
    muster.deploy(probe(muster, ray_actor_options={"num_gpus": 1}), wait=False)
    muster.wait_until(lambda: "GPU" in muster.deployment()["message"], "the missing resource")
    assert muster.get().json()["pid"] == before[0]


def test_replicas_that_fit_serve_and_the_rest_name_the_missing_resource(muster):
    muster.start(nodes=nodes(2))
    config = muster.write("ten.yaml", {"applications": [probe(muster, num_replicas=10)]})
    muster.cli("deploy", config)
    muster.wait_until(muster.replicas, "the deployment")
    muster.wait_until(lambda: "8 replicas" in muster.deployment()["message"], "the reason")
    assert "CPU" in muster.deployment()["message"]
    assert answers(muster, 2).keys() == {0, 1}

    waited = muster.cli("deploy", config, "--wait", "--timeout", 1, check=False)
    assert waited.returncode != 0
    assert "CPU" in waited.stdout + waited.stderr
    assert muster.app()["status"] == "DEPLOYING"


def test_a_missing_working_dir_fails_deletes_cleanly_and_blocks_nothing(muster):
    muster.start()
    broken = probe(muster) | {"runtime_env": {"working_dir": "no-such-folder"}}
    assert muster.deploy(broken, check=False).returncode != 0
    assert muster.app()["status"] == "DEPLOY_FAILED"
    assert "no-such-folder" in muster.app()["message"]
    assert muster.get().status == 503
    muster.cli("delete", "default")
    assert muster.app() is None
    muster.deploy(probe(muster))
    assert muster.get().status == 200


def test_a_first_deployment_gives_up_after_its_budget_and_can_be_retried(muster):
    muster.start()
    failing = probe(muster, fails=True, max_constructor_retry_count=2)
    for attempts in (2, 4):
        assert muster.deploy(failing, check=False).returncode != 0
        assert len(starts(muster)) == attempts
        assert muster.get().status == 503


def test_a_start_that_hangs_fails_at_its_timeout(muster):
    muster.start()
    hanging = probe(muster, gate="never", startup_timeout_s=0.5, max_constructor_retry_count=1)
    assert muster.deploy(hanging, check=False).returncode != 0
    assert "startup_timeout_s" in muster.app()["message"]


def test_a_new_user_config_is_applied_in_place_and_a_repeat_does_nothing(muster):
    muster.start()
    muster.deploy(probe(muster, num_replicas=2, user_config={"value": 1}))
    before = pids(muster)
    with muster.load() as load:
        for _ in range(2):
            muster.deploy(probe(muster, num_replicas=2, user_config={"value": 2}))
            assert [reply["config"] for reply in answers(muster, 2).values()] == [{"value": 2}] * 2
    assert load.failures == []
    assert pids(muster) == before


def test_taking_the_user_config_away_leaves_no_trace_of_it(muster):
    muster.start()
    muster.deploy(probe(muster, user_config={"value": 1}))
    muster.deploy(probe(muster))
    assert muster.get().json()["config"] is None


def test_a_refused_user_config_halts_and_the_replicas_keep_the_last_good_one(muster):
    muster.start()
    muster.deploy(probe(muster, num_replicas=2, user_config={"value": 1}))
    before = pids(muster)
    with muster.load() as load:
        bad = probe(muster, num_replicas=2, user_config={"value": "bad"})
        assert muster.deploy(bad, check=False).returncode != 0
        assert "ValueError: no such threshold" in muster.app()["message"]
        muster.wait_until(lambda: pids(muster) == before, "the old config to be restored")
        assert [reply["config"] for reply in answers(muster, 2).values()] == [{"value": 1}] * 2
    assert load.failures == []


def test_scaling_keeps_the_lowest_ranks_and_fails_no_request(muster):
    muster.start()
    muster.deploy(probe(muster, num_replicas=2))
    before = pids(muster)
    with muster.load() as load:
        muster.deploy(probe(muster, num_replicas=4))
        assert muster.deployment()["status_trigger"] == "UPSCALE_COMPLETED"
        assert {reply["world_size"] for reply in answers(muster, 4).values()} == {4}
        muster.deploy(probe(muster, num_replicas=1))
        assert muster.deployment()["status_trigger"] == "DOWNSCALE_COMPLETED"
    assert load.failures == []
    assert pids(muster) == {0: before[0]}
    assert muster.get().json()["world_size"] == 1


def test_a_running_request_ends_on_the_old_version_after_an_update(muster):
    muster.start()
    muster.deploy(probe(muster, graceful_shutdown_timeout_s=120))
    with ThreadPoolExecutor() as pool:
        held = pool.submit(muster.get, "/?hold=released")
        wait_for((muster.folder / "holding").exists, "the request to begin")
        muster.deploy(probe(muster, 2), wait=False)
        muster.wait_until(lambda: muster.get().json()["version"] == 2, "the new version")
        assert len(muster.replicas(state="STOPPING")) == 1
        (muster.folder / "released").touch()
        assert held.result().json()["version"] == 1
    muster.wait_for_status("RUNNING")


def test_a_failed_move_to_another_prefix_keeps_the_old_one(muster):
    muster.start()
    muster.deploy(probe(muster) | {"route_prefix": "/old"})
    failing = probe(muster, 2, fails=True, max_constructor_retry_count=1)
    muster.deploy(failing | {"route_prefix": "/new"}, check=False)
    assert muster.get("/old").json()["version"] == 1
    muster.deploy(probe(muster, 3) | {"route_prefix": "/new"})
    assert muster.get("/new").json()["version"] == 3
    muster.wait_until(lambda: muster.get("/old").status == 404, "the old prefix to go")


QUICK_CHECKS = {
    "health_check_period_s": 0.1,
    "health_check_timeout_s": 1,
    "graceful_shutdown_timeout_s": 0.5,
}


def test_a_wedged_replica_is_replaced_and_one_with_a_slow_request_is_not(muster):
    muster.start()
    muster.deploy(probe(muster, num_replicas=2, **QUICK_CHECKS))
    before = set(pids(muster).values())
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(muster.get, "/?hold=released")
        wait_for((muster.folder / "holding").exists, "the slow request to begin")
        wedging = pool.submit(muster.get, "/?wedge")  # Goes to the replica with no request.
        # The slow request outlasts the whole time that it takes to give up on the other.
        muster.wait_until(lambda: set(pids(muster).values()) - before, "a replacement")
        (muster.folder / "released").touch()
        (wedged,) = before - {slow.result().json()["pid"]}
        assert wedging.result().status == 500
    wait_for(lambda: not is_alive(wedged), "the wedged process to end")
    muster.wait_for_status("RUNNING")
    assert set(pids(muster).values()) & before == before - {wedged}


@pytest.mark.parametrize("fault", ["killed", "sick"])
def test_a_failed_replica_makes_the_application_unhealthy_until_it_is_replaced(muster, fault):
    gate = muster.folder / "loaded"
    gate.touch()
    muster.start()
    muster.deploy(probe(muster, gate="loaded", **QUICK_CHECKS))
    old = pids(muster)[0]
    gate.unlink()
    if fault == "killed":
        kill(old)
    else:
        (muster.folder / f"sick-{old}").touch()
    cause = "SIGKILL" if fault == "killed" else "the device fell off the bus"
    assert cause in muster.wait_for_status("UNHEALTHY")["message"]
    assert muster.deployment()["status_trigger"] == "HEALTH_CHECK_FAILED"
    gate.touch()
    muster.wait_for_status("RUNNING")
    assert muster.get().json()["pid"] != old


def test_a_command_that_is_not_ready_says_what_its_probe_found(muster):
    server = [sys.executable, "-m", "http.server", "--bind", "$(HOST)", "$(PORT)"]
    muster.start()
    files = {"name": "files", "command": server, "health_check_path": "/health"}
    muster.deploy({"deployments": [files]}, wait=False)
    muster.wait_until(lambda: "404" in muster.cli("status").stdout, "the probe's finding")
    assert muster.app()["status"] == "DEPLOYING"


def test_going_back_replaces_a_replica_that_is_stuck_in_reconfigure(muster):
    muster.start()
    good = probe(muster, user_config={"value": 1}, graceful_shutdown_timeout_s=0)
    muster.deploy(good)
    muster.deploy(probe(muster, user_config={"value": "hang"}), wait=False)
    wait_for((muster.folder / "hanging").exists, "reconfigure to begin")
    muster.deploy(good)
    assert muster.get().json()["config"] == {"value": 1}
