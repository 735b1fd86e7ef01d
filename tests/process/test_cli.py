"""The commands that manage a running Muster."""

import json
import urllib.parse

import pytest
import yaml

from harness import PATIENCE_S, kill, wait_for
from small_apps import PYTHON_APP, command_app, config_of, pids, serve


def failure_of(muster, *arguments, code=1):
    result = muster.cli(*arguments, check=False)
    assert result.returncode == code, result.stdout + result.stderr
    return result.stderr


def say(muster, text, prefix=""):
    assert muster.get(f"{prefix}/print/{urllib.parse.quote(text)}").status == 200


def test_help_version_and_misuse(muster):
    assert muster.cli("--version").stdout.startswith("muster 0.")
    assert json.loads(muster.cli("version", "--json").stdout)["version"].startswith("0.")
    overview = muster.cli("--help").stdout
    assert "deploy" in overview
    assert "check-options" not in overview
    assert "muster deploy config.yaml --wait" in muster.cli("deploy", "--help").stdout

    assert "frobnicate" in failure_of(muster, "frobnicate", code=2)
    assert "--timeout" in failure_of(muster, "deploy", "a:b", "--timeout", "nan", code=2)
    assert "--port" in failure_of(muster, "run", "--port", "70000", code=2)
    assert "HOST:PORT" in failure_of(muster, "status", "--address", "nowhere", code=2)
    assert "internal" in failure_of(muster, "gateway")


def test_with_no_muster_a_bad_file_is_still_named_by_its_line(muster):
    bad = muster.write("bad.yaml", "applications:\n  - import_path: a:b\n    nmae: x\n")

    assert "bad.yaml:3: unknown key 'nmae'" in failure_of(muster, "deploy", bad)
    assert "cannot read missing.yaml" in failure_of(muster, "deploy", "missing.yaml")
    for command in (["deploy", "a:b"], ["status"], ["logs"], ["shutdown"]):
        assert f"no Muster is running at {muster.env['MUSTER_ADDRESS']}" in failure_of(
            muster, *command, code=3
        )


def test_a_wrong_token_says_where_the_right_one_goes(muster):
    muster.start()
    muster.env["MUSTER_TOKEN"] = "wrong"
    assert "refused the token. Set MUSTER_TOKEN" in failure_of(muster, "status", code=4)


def test_deploy_wait_shows_progress_and_the_traceback_of_a_failure(muster):
    muster.write("model.py", PYTHON_APP)
    muster.start()
    deploy = ["deploy", "model:build", "--name", "m", "--route-prefix", "/m", "--wait"]

    lines = muster.cli(*deploy, "word=one").stdout.splitlines()

    assert lines[-2:] == [
        "m/Model: HEALTHY, 1 of 1 replica ready",
        f"m: RUNNING at http://127.0.0.1:{muster.port}/m",
    ]
    errors = failure_of(muster, *deploy, "word=raise")
    assert 'raise ValueError("the weights are missing")' in errors
    assert "application 'm' failed to deploy" in errors
    assert muster.get("/m").text == "one"
    wait_for(lambda: "the weights are missing" in muster.output(), "muster run to print it")
    assert "the weights are missing" in muster.cli("logs", "m", "--deployment", "Model").stdout


def test_deploy_wait_fails_at_its_timeout_with_what_still_waits(muster):
    muster.start(nodes=[{"name": "small", "resources": {"CPU": 2}}])
    config = muster.write("many.yaml", config_of(command_app(num_replicas=10)))

    errors = failure_of(muster, "deploy", config, "--wait", "--timeout", "0.5", code=6)

    assert "timed out after 0.5 s" in errors
    assert "8 replicas: needs 1 CPU" in errors
    muster.wait_until(lambda: len(pids(muster)) == 2, "the two that fit")
    assert muster.get().text == "one"
    assert "2 of 10 replicas ready" in muster.cli("status").stdout
    assert "'default' is DEPLOYING" in failure_of(muster, "status", "--check", code=7)


def test_deploy_wait_rides_out_restarts(muster, in_background):
    muster.start()
    config = muster.write("slow.yaml", config_of(command_app(env={"HOLD_START": "1"})))
    deploy, output = in_background("deploy", config, "--wait")
    wait_for(lambda: "0 of 1 replica ready" in output(), output)

    kill(muster.status()["controller_pid"])
    kill(muster.operator.pid)
    muster.start()
    muster.write("start.free", "")

    assert deploy.wait(PATIENCE_S) == 0, output()
    assert output().count("0 of 1 replica ready") == 1


def test_restart_replaces_replicas_and_a_plain_deploy_does_not(muster):
    serve(muster, command_app())
    first = pids(muster)

    muster.cli("deploy", "config.yaml", "--wait", "--restart")
    second = pids(muster)
    muster.cli("deploy", "config.yaml", "--wait")

    assert first != second == pids(muster)


def test_status_shows_each_replicas_rank_node_and_epoch(muster):
    serve(muster, command_app(num_replicas=2))

    rows = [line.split() for line in muster.cli("status", "--check").stdout.splitlines()]

    assert json.loads(muster.cli("status", "--json").stdout) == muster.status()
    for replica in muster.replicas():
        keys = ("rank", "replica_id", "state", "node", "epoch", "pid")
        assert [str(replica[key]) for key in keys] in rows


def test_the_printed_config_deploys_again_unchanged_from_any_folder(muster):
    muster.write("src/word.txt", "")
    app = command_app(word="true", env={"N": "010"}, runtime_env={"working_dir": "src"})
    config = config_of(app) | {"http_options": {"request_timeout_s": 90}}
    muster.start(muster.write("config.yaml", config))
    before = muster.wait_for_status()

    printed = muster.cli("config").stdout
    muster.folder = muster.folder / "src"
    muster.cli("deploy", muster.write("../printed.yaml", printed), "--wait")

    app["runtime_env"]["working_dir"] = str(muster.folder)
    assert yaml.safe_load(printed) == config
    assert muster.cli("config").stdout == printed
    assert muster.app() == before


def test_logs_are_filtered_outlive_their_replica_and_cannot_command_the_terminal(muster):
    serve(muster, command_app(), command_app("other"))
    (replica,) = muster.replicas()
    say(muster, "elsewhere", "/other")
    say(muster, "first\n\x1b]0;title\x07last")
    wait_for(lambda: "last" in muster.cli("logs").stdout, "the lines to be written")
    label = f"[default/Server rank 0 {replica['replica_id']}]"

    tail = muster.cli("logs", "--replica", replica["replica_id"], "--tail", 1).stdout
    assert tail == f"{label} \\x1b]0;title\\x07last\n"

    muster.cli("delete", "default")
    assert muster.app() is None
    logs = muster.cli("logs", "default").stdout
    assert f"{label} first\n" in logs
    assert "elsewhere" not in logs
    assert "no log matches" in failure_of(muster, "logs", "unknown", code=5)
    assert "no application 'default'" in failure_of(muster, "delete", "default", code=5)


def test_logs_and_events_tell_of_a_failed_import(muster):
    muster.write("broken.py", "print('loading')\nimport no_such_module\n")
    muster.start()

    assert "No module named 'no_such_module'" in failure_of(
        muster, "deploy", "broken:app", "--wait"
    )

    assert "] loading\n" in muster.cli("logs", "default").stdout
    assert "no_such_module" in muster.cli("events").stdout
    events = json.loads(muster.cli("events", "--json").stdout)["events"]
    (error,) = [event for event in events if event["severity"] == "error"]
    assert set(error) >= {"time", "severity", "kind", "app", "message", "cluster"}
    assert error["app"] == "default"


def test_nodes_are_added_drained_and_removed(muster):
    def nodes():
        listed = json.loads(muster.cli("node", "list", "--json").stdout)["nodes"]
        return {node["name"]: node for node in listed}

    serve(muster, command_app())
    muster.cli("node", "add", "--resources", "CPU=2,TPU=0.5", "spare", "--labels", '{"zone": "b"}')
    assert nodes()["spare"]["resources"] == {"CPU": 2, "TPU": 0.5}
    assert nodes()["main"]["used"] == {"CPU": 1}

    muster.cli("node", "drain", "main", "--deadline", 600)
    assert nodes()["main"]["drain_deadline"] > muster.app()["last_deployed_time_s"] + 599
    wait_for(lambda: nodes()["main"]["replicas"] == 0, "the node to empty")
    assert [line.split() for line in muster.cli("node", "list").stdout.splitlines()[1:]] == [
        ["main", "DRAINED", "0", "CPU", "0/16"],
        ["spare", "READY", "1", "CPU", "1/2,", "TPU", "0/0.5", "zone=b"],
    ]

    muster.cli("node", "undrain", "main")
    muster.cli("node", "remove", "spare")
    muster.wait_until(
        lambda: [replica["node"] for replica in muster.replicas(state="RUNNING")] == ["main"],
        "the replica to come back",
    )
    assert "no node 'spare'" in failure_of(muster, "node", "remove", "spare", code=5)
    assert "CPU" in failure_of(muster, "node", "add", "bad", "--resources", "CPU=many")


@pytest.mark.parametrize("by_folder", [False, True])
def test_shutdown_returns_when_all_is_gone(muster, by_folder):
    serve(muster, command_app())

    muster.cli("shutdown", *(["--state-dir", muster.state_dir] if by_folder else []))

    assert muster.processes() == []
    assert muster.operator.wait(PATIENCE_S) == 0
