"""`muster explain` and `muster tasks` name true causes. One service goes through all the cases."""

import json
import re
import subprocess
import sys

import psutil
import pytest

import troubles
from harness import kill, wait_for
from services import SERVER, server
from troubles import TROUBLES, Trouble, concerns, deployed, wait_for_concern

NOT_FOUND, UNHEALTHY = 5, 7


@pytest.fixture(scope="module")
def muster(shared_muster):
    troubles.start(shared_muster)
    return shared_muster


def explain(muster, *arguments):
    """The exit status, and the text with its folded lines joined."""
    result = muster.cli("explain", *arguments, check=False)
    return result.returncode, " ".join((result.stdout + result.stderr).split())


@pytest.mark.parametrize("name", TROUBLES)
def test_the_true_cause_is_named_and_goes_with_the_trouble(muster, name):
    with TROUBLES[name](muster) as trouble:
        concern = wait_for_concern(muster, trouble)
        _, text = explain(muster, trouble.app)
        assert concern["cure"]
        assert [word for word in trouble.words if word not in text] == []
    wait_for(lambda: not concerns(muster), lambda: f"no concern: {concerns(muster)}")
    assert explain(muster) == (0, "All is settled.")


def test_a_name_picks_the_concerns_and_the_exit_status(muster):
    with deployed(muster, "fine", server(), wait=True), troubles.blocked_drain(muster) as trouble:
        concern = wait_for_concern(muster, trouble)
        assert (concern["subject"], concern["node"], concern["ranks"]) == ("rank 0", "a", [0])
        (stuck,) = muster.replicas("pinned", "PENDING_MIGRATION")
        names = ["pinned", "Server", "pinned/Server", "a", concern["cluster"], stuck["replica_id"]]
        for name in names:
            assert concern in concerns(muster, name), name
        wait_for(lambda: not concerns(muster, "fine"), "the other application to leave the node")
        assert concerns(muster, "d") == []

        assert explain(muster, "fine") == (0, "All is settled with fine.")
        status, text = explain(muster, "pinned", "--json")
        assert (status, json.loads(text)["concerns"]) == (UNHEALTHY, [concern])
        status, text = explain(muster, "pined")
        assert status == NOT_FOUND
        assert "did you mean 'pinned'?" in text


def test_a_halted_release_keeps_its_traceback(muster):
    with troubles.constructor_that_raises(muster) as trouble:
        wait_for_concern(muster, Trouble("raises", "halted", ["3 times in a row"]))
        concern = wait_for_concern(muster, trouble)
        assert concern["severity"] == "error"
        assert concern["detail"].startswith("Traceback")
        assert "in __init__" in concern["detail"]
        assert "start_failed" in [found["kind"] for found in concerns(muster, concern["node"])]
        assert concern["node"] in set("abcd")


def test_a_trouble_of_the_new_cluster_is_not_taken_for_one_of_what_serves(muster):
    with troubles.stalled_upgrade(muster):
        words = ["too little free dongle", "in the new cluster, which has 0% of the traffic"]
        wait_for_concern(muster, Trouble("default", "no_room", words))


def test_a_controller_that_has_just_hung_is_not_taken_for_settled(muster):
    wait_for(lambda: not concerns(muster), lambda: f"no concern: {concerns(muster)}")
    (controller,) = (p for p in muster.processes() if p.cmdline()[1:] == ["controller"])
    controller.suspend()
    try:
        status, text = explain(muster)
        named_status, named_text = explain(muster, "fresh")
    finally:
        controller.resume()
    assert named_status == 3, "only the controller could say that there is no such thing"
    assert "does not answer" in named_text
    assert status == UNHEALTHY
    assert "[controller_silent]" in text
    wait_for(lambda: not concerns(muster), lambda: f"no concern: {concerns(muster)}")


def test_an_async_constructor_that_hangs_shows_what_it_awaits(muster):
    source = """
        import asyncio
        from muster import serve

        async def connect():
            await asyncio.Event().wait()

        @serve.deployment
        class Model:
            async def __init__(self):
                await connect()

        app = Model.bind()
    """
    muster.write("awaiting.py", source)
    with deployed(muster, "awaiting", {"import_path": "awaiting:app"}):
        words = ["the constructor has not returned", "awaiting.py:6 in connect"]
        concern = wait_for_concern(muster, Trouble("awaiting", "slow_start", words))
        assert re.search(r"starting for \d+ s", concern["cause"])
        assert "await connect()" in concern["detail"]


def test_a_plain_sigkill_is_not_put_down_to_memory_and_is_remembered(muster):
    with deployed(muster, "shot", server(), wait=True), troubles.memory_limit(1 << 30) as confine:
        (replica,) = muster.replicas("shot")
        process = psutil.Process(replica["pid"])
        confine(process.parent(), process)  # Away from what other tests have killed.
        kill(process.pid)
        concern = wait_for_concern(muster, Trouble("shot", "crashed", ["has been replaced"]))
        assert "memory" not in concern["cause"]
        assert "crashed" in [found["kind"] for found in concerns(muster, replica["replica_id"])]
        assert explain(muster, "shot")[0] == 0


def test_a_commands_child_that_is_killed_for_memory_is_named(muster):
    hog = f"until [ -e eat ]; do sleep 0.05; done; rm eat; {sys.executable} -c \"b'x' * 2**29\""
    script = f"{sys.executable} -S {SERVER} & {hog} || exit 1"
    application = server(command=["sh", "-c", script])
    with troubles.memory_limit(64 << 20) as confine, deployed(muster, "sh", application, wait=True):
        (replica,) = muster.replicas("sh")
        shell = psutil.Process(replica["pid"])
        confine(shell.parent(), shell)
        muster.write("eat", "")
        wait_for_concern(muster, Trouble("sh", "out_of_memory", ["status 1", "a child"]))
        (event,) = (e for e in muster.events() if e["replica_id"] == replica["replica_id"])
        assert (event["deployment"], event["ranks"]) == ("Server", [0])
        assert event["out_of_memory"]
        assert ", out of memory: " in muster.cli("logs", "--replica", replica["replica_id"]).stdout


SCRIPT = """
    import os, pathlib, sys, time
    import muster

    @muster.remote
    def flaky():
        if not pathlib.Path("tried").exists():
            pathlib.Path("tried").touch()
            os._exit(3)

    @muster.remote
    def slow():
        time.sleep(600)

    @muster.remote(resources={"TPU": 1})
    def train():
        pass

    @muster.remote(num_gpus=64)
    class Large:
        pass

    muster.init(address="auto")
    muster.get(flaky.remote())
    kept = [slow.remote(), [train.remote() for _ in range(7)], Large.remote()]
    sys.stdin.read()
"""


def test_tasks_are_shown_with_their_waits_and_retries(muster):
    def tasks():
        (cluster,) = muster.api("GET", "/api/muster/v1/tasks").json()["clusters"]
        return cluster

    def counts(key):
        return {entry["name"].split(".")[-1]: entry["count"] for entry in tasks()[key]}

    command = [sys.executable, muster.write("script.py", SCRIPT)]
    with subprocess.Popen(command, cwd=muster.folder, env=muster.env, stdin=subprocess.PIPE):
        wait_for(
            lambda: (counts("waiting"), counts("running")) == ({"train": 7}, {"slow": 1}), tasks
        )
        wait_for(lambda: "no TPU" in tasks()["waiting"][0]["reason"], tasks)
        assert "train" in wait_for_concern(muster, Trouble("", "task_waiting", ["TPU"]))["subject"]
        wait_for_concern(muster, Trouble("", "actor_waiting", ["64 GPUs", "at most 4 GPUs"]))

        shown = tasks()
        (retry,), (actor,) = shown["retries"], shown["actors"]
        assert (retry["attempt"], shown["retries_total"]) == (1, 1)
        assert {retry["failed_node"], retry["node"]} < set("abcd")
        assert retry["failed_node"] != retry["node"]
        assert "status 3" in retry["reason"]
        assert (actor["name"], actor["state"]) == ("Large", "PENDING_CREATION")
        text = muster.cli("tasks").stdout
        assert re.search(r"train +7 +needs 1 CPU and 1 TPU", text)
    wait_for(lambda: not concerns(muster) and not tasks()["waiting"], tasks)
