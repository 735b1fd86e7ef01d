"""Command replicas: their environment, their failures and their process trees."""

import shlex
from pathlib import Path

import psutil
import pytest

from command_server import COMMAND, application
from harness import is_alive, kill, wait_for

# A child, one in a session of its own, and one that was orphaned there.
FAMILY = "sleep 999 & setsid sleep 999 & (setsid sleep 999 &); exec " + shlex.join(COMMAND)


def start_family(muster, **options):
    """Returns the server and the pids of its three descendants."""
    muster.start()
    muster.deploy(application(command=["sh", "-c", FAMILY], **options))

    def sleepers():
        found = [process.pid for process in muster.processes() if process.name() == "sleep"]
        return found if len(found) == 3 else None

    return psutil.Process(muster.get().json()["pid"]), wait_for(sleepers, "the descendants")


def wait_for_successor(muster, pid):
    def replaced():
        return [replica for replica in muster.replicas(state="RUNNING") if replica["pid"] != pid]

    muster.wait_until(replaced, "a new replica")
    return muster.get().json()


def test_a_command_gets_its_identity_arguments_and_variables(muster):
    muster.env["INHERITED"] = "outer"
    muster.start()
    app = application(
        route_prefix="/chat",
        command=[*COMMAND, "$(MUSTER_RANK)/$(BOTH)", "$$(PORT)", "$(UNSET)", "$HOME; echo *"],
        ray_actor_options={"runtime_env": {"env_vars": {"BOTH": "own:${BOTH}"}}},
    )
    muster.deploy(app | {"runtime_env": {"env_vars": {"BOTH": "app:$INHERITED"}}})

    seen = muster.get("/chat/a?b=1").json()
    assert (seen["prefix"], seen["path"]) == ("/chat", "/a?b=1")
    assert seen["arguments"] == ["0/own:app:outer", "$(PORT)", "$(UNSET)", "$HOME; echo *"]
    assert seen["folder"] == str(muster.folder)
    (replica,) = muster.replicas()
    expected = {
        "CUDA_VISIBLE_DEVICES": "",
        "MUSTER_EPOCH": str(replica["epoch"]),
        "MUSTER_NODE": "main",
        "MUSTER_REPLICA_ID": replica["replica_id"],
        "MUSTER_TOKEN": None,
        "MUSTER_WORLD_SIZE": "1",
    }
    assert {name: seen["environment"].get(name) for name in expected} == expected


def test_a_command_runs_from_a_snapshot_of_its_working_dir(muster):
    script = muster.folder / muster.write("code/serve.sh", '#!/bin/sh\nexec "$@"\n')
    script.chmod(0o755)
    muster.start()
    app = application(command=["./serve.sh", *COMMAND])
    muster.deploy(app | {"runtime_env": {"working_dir": "code"}})
    assert Path(muster.get().json()["folder"]).is_relative_to(muster.state_dir)


@pytest.mark.parametrize(
    ("options", "causes"),
    [
        ({"command": ["no-such-server"]}, ["no program 'no-such-server'"]),
        ({"command": ["sh", "-c", "echo no weights >&2; exit 7"]}, ["status 7", "no weights"]),
        ({"command": ["sleep", "999"], "startup_timeout_s": 0.2}, ["startup_timeout_s"]),
    ],
)
def test_a_command_that_cannot_start_fails_the_deploy_with_the_cause(muster, options, causes):
    muster.start()
    result = muster.deploy(application(max_constructor_retry_count=1, **options), check=False)
    assert result.returncode != 0
    for cause in causes:
        assert cause in result.stdout + result.stderr
    assert muster.app()["status"] == "DEPLOY_FAILED"


def test_a_server_that_fails_its_health_path_is_replaced(muster):
    muster.start()
    muster.deploy(application(health_check_period_s=0.05))
    pid = muster.get().json()["pid"]
    muster.write(f"sick-{pid}", "")
    wait_for(lambda: not is_alive(pid), "the sick server to be stopped")
    assert wait_for_successor(muster, pid)["environment"]["MUSTER_RANK"] == "0"
    assert any("status 500" in event["message"] for event in muster.events())


@pytest.mark.parametrize("victim", ["server", "runner"])
def test_a_death_takes_all_descendants_and_the_replica_is_replaced(muster, victim):
    server, descendants = start_family(muster)
    kill(server.pid if victim == "server" else server.ppid())
    wait_for(lambda: not any(map(is_alive, [server.pid, *descendants])), "the tree to go")
    assert wait_for_successor(muster, server.pid)["pid"] != server.pid


def test_deleting_an_application_leaves_no_descendant(muster):
    server, descendants = start_family(muster)
    tree = [server.ppid(), server.pid, *descendants]
    muster.cli("delete", "default")
    muster.wait_until(lambda: muster.app() is None, "the application to go")
    assert not any(map(is_alive, tree))


def test_ctrl_c_ends_even_a_stopped_runner_and_its_tree(muster):
    server, _ = start_family(muster, graceful_shutdown_timeout_s=0.1)
    server.parent().suspend()
    muster.interrupt()
    assert muster.processes() == []
