"""The count follows queued and running requests, the target capacity and an external scaler."""

import concurrent.futures
import contextlib
import uuid

from gang_app import gang_of, gangs, held, release, shards
from harness import kill, wait_for
from services import booked_cpus


def autoscaled(muster, *, gate=None, gang=None, **config):
    quick = {
        "min_replicas": 1,
        "max_replicas": 4,
        "target_ongoing_requests": 2,
        "upscale_delay_s": 0.2,
        "downscale_delay_s": 0.2,
        "metrics_interval_s": 0.1,
        "look_back_period_s": 0.5,
    }
    return shards(muster, gate=gate, autoscaling_config=quick | config, **(gang or {}))


@contextlib.contextmanager
def ongoing(muster, count):
    """Keeps that many requests queued or running. All of them must succeed in the end."""
    done = uuid.uuid4().hex
    with concurrent.futures.ThreadPoolExecutor(count) as pool:
        replies = [pool.submit(muster.get, f"/?hold={done}") for _ in range(count)]
        try:
            yield
        finally:
            release(muster, done)
    assert [reply.result().status for reply in replies] == [200] * count


def wait_for_replicas(muster, count):
    """The application must be RUNNING all the while."""

    def reached():
        app = muster.app()
        assert app["status"] == "RUNNING", app
        deployment = app["deployments"]["Shard"]
        return deployment["status"] == "HEALTHY" and len(deployment["replicas"]) == count

    muster.wait_until(reached, f"{count} replicas")


def decisions(muster):
    return [event["message"] for event in muster.events() if event["kind"] == "autoscaled"]


def test_queued_and_running_requests_both_count_and_the_application_stays_running(muster):
    muster.start()
    release(muster, "loaded")
    muster.deploy(autoscaled(muster, gate="loaded"))
    (muster.folder / "loaded").unlink()
    with ongoing(muster, 8):  # One replica runs five, and the rest queue.
        muster.wait_until(lambda: muster.deployment()["target_num_replicas"] == 4, "four")
        deployment = muster.deployment()
        assert (deployment["status"], deployment["status_trigger"]) == ("UPSCALING", "AUTOSCALING")
        release(muster, "loaded")
        wait_for_replicas(muster, 4)
    wait_for_replicas(muster, 1)


def test_the_first_request_wakes_a_gang_from_zero_whatever_the_delay(muster):
    muster.start()
    muster.deploy(autoscaled(muster, gang=gang_of(2), min_replicas=0, upscale_delay_s=3600))
    for _ in range(2):
        wait_for_replicas(muster, 0)
        assert booked_cpus(muster) == 0
        with ongoing(muster, 1):
            wait_for_replicas(muster, 2)


def test_gangs_are_added_and_removed_whole(muster):
    muster.start()
    muster.deploy(autoscaled(muster, gang=gang_of(3), min_replicas=3, max_replicas=9))
    with ongoing(muster, 7):
        wait_for_replicas(muster, 6)
        assert list(map(len, gangs(muster))) == [3, 3]
    wait_for_replicas(muster, 3)


def test_after_a_burst_a_constant_load_settles_without_cycling(muster):
    muster.start()
    slow = {"upscale_delay_s": 1, "downscale_delay_s": 1, "look_back_period_s": 10}
    muster.deploy(autoscaled(muster, **slow))
    with ongoing(muster, 4):
        # These end only with the test, so none may land on a replica that the burst adds.
        wait_for(lambda: held(muster) == 4, "the constant load to arrive")
        with ongoing(muster, 6):
            wait_for_replicas(muster, 4)
        wait_for_replicas(muster, 2)
        muster.wait_until(lambda: abs(muster.deployment()["load"] - 4) < 1e-6, "the burst to fade")
        counts = [int(message.split(" to ")[1].split()[0]) for message in decisions(muster)]
    peak = counts.index(4)
    assert counts == sorted(counts[:peak]) + sorted(counts[peak:], reverse=True)


def test_a_new_controller_and_new_code_keep_the_size_that_the_load_needs(muster):
    muster.start()
    config = autoscaled(muster, downscale_delay_s=0)
    muster.deploy(config)
    with ongoing(muster, 6):
        wait_for_replicas(muster, 3)
        before = decisions(muster)
        kill(muster.status()["controller_pid"])
        muster.wait_until(lambda: (muster.deployment()["load"] or 0) > 5, "a report of the load")
        config["args"]["version"] = 2
        muster.deploy(config, wait=False)
        muster.wait_until(lambda: len(muster.replicas(state="STOPPING")) > 0, "the update")
        assert muster.deployment()["target_num_replicas"] == 3
        assert decisions(muster) == before


def test_a_version_that_cannot_wake_fails_its_request_and_says_why(muster):
    muster.start()
    config = autoscaled(muster, min_replicas=0)
    config["args"]["failing_rank"] = 0
    muster.deploy(config)
    assert muster.get().status == 503
    assert "this shard is corrupt" in muster.wait_for_status("DEPLOY_FAILED")["message"]


def test_target_capacity_scales_counts_in_whole_gangs(muster):
    muster.start()
    config = shards(muster, num_replicas=8, **gang_of(2))
    for capacity, replicas in (0, 0), (10, 2), (60, 6), (25, 2):
        muster.deploy(config, target_capacity=capacity)
        assert len(muster.replicas(state="RUNNING")) == replicas


def test_an_external_scale_lasts_through_a_crash_and_until_the_config_changes(muster):
    muster.start()
    config = shards(muster, num_replicas=2, **gang_of(2)) | {"external_scaler_enabled": True}
    muster.deploy(config)
    assert muster.scale(4, deployment="Shard").status == 200
    wait_for_replicas(muster, 4)
    status = muster.status()
    kill(status["controller_pid"])
    wait_for(lambda: muster.status()["term"] > status["term"], "the next controller")
    wait_for_replicas(muster, 4)
    assert muster.scale(0, deployment="Shard").status == 200
    wait_for_replicas(muster, 0)

    config["deployments"][0]["num_replicas"] = 6
    muster.deploy(config)
    wait_for_replicas(muster, 6)
