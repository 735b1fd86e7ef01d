"""`muster run`: bad starts, every way of stopping, and what the next run finds."""

import concurrent.futures
import contextlib
import os
import resource
import signal
import socket
import sqlite3
import subprocess

import pytest

from harness import MUSTER, PATIENCE_S, free_port, is_alive, kill, wait_for
from small_apps import PYTHON_APP, command_app, config_of, pids, serve


def refusal_of(muster, *arguments):
    result = muster.cli(*muster.run_arguments(*arguments), check=False)
    assert result.returncode == 1, result.stdout
    return result.stderr


def wait_for_output(muster, text):
    wait_for(lambda: text in muster.output(), lambda: f"{text!r} in:\n{muster.output()}")


def node_names(muster):
    return [node["name"] for node in muster.api("GET", "/api/muster/v1/nodes").json()["nodes"]]


def test_it_serves_a_builder_on_the_machine_as_detected(muster):
    muster.write("model.py", PYTHON_APP)

    muster.start("model:build", "word=hello", "--name", "m", "--route-prefix", "/m", nodes=None)

    wait_for_output(muster, f"m: RUNNING at http://127.0.0.1:{muster.port}/m\n")
    assert muster.get("/m").text == "hello"
    assert node_names(muster) == ["local"]
    assert "\x1b" not in muster.output()


@pytest.mark.parametrize("which", ["port", "control_port"])
def test_a_taken_port_is_named_and_nothing_is_left_behind(muster, which):
    port = getattr(muster, which)
    with socket.create_server(("127.0.0.1", port)):
        errors = refusal_of(muster, muster.write("config.yaml", config_of(command_app())))

    assert f"127.0.0.1:{port}: Address already in use" in errors
    assert f"--{which.replace('_', '-')}" in errors
    assert not muster.state_dir.exists()
    assert muster.processes() == []


def test_bad_files_are_named_and_nothing_is_left_behind(muster):
    nodes = muster.write("nodes.yaml", "- name: a\n  resorces: {CPU: 1}\n")

    assert "cannot read missing.yaml: No such file" in refusal_of(muster, "missing.yaml")
    assert "nodes.yaml:2: unknown key 'resorces'" in refusal_of(muster, "--nodes", nodes)
    assert "model:app" in refusal_of(muster, muster.write("model.py", PYTHON_APP))
    assert not muster.state_dir.exists()


def test_a_state_folder_in_use_is_refused_and_the_service_untouched(muster):
    serve(muster, command_app())
    before = muster.status()
    other = muster.write("other.yaml", config_of())
    (muster.folder / "link").symlink_to(muster.state_dir)
    ports = ["--port", free_port(), "--control-port", free_port()]

    result = muster.cli("run", other, "--state-dir", "link/", *ports, check=False)

    assert result.returncode == 1
    assert f"in use by another `muster run` (pid {muster.operator.pid}" in result.stderr
    assert muster.status() == before


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        (["no_such_module:app"], "No module named 'no_such_module'"),
        (["model:build", "word=raise"], 'raise ValueError("the weights are missing")'),
        (["model:build", "--working-dir", "gone", "--quiet"], "gone: it does not exist"),
    ],
)
def test_a_failed_first_deployment_stops_everything(muster, target, cause):
    muster.write("model.py", PYTHON_APP)

    assert cause in refusal_of(muster, *target)

    assert muster.processes() == []
    muster.start()
    assert muster.status()["applications"] == {}


def test_it_runs_on_if_one_application_of_the_first_config_serves(muster):
    broken = command_app("broken", runtime_env={"working_dir": "gone"})
    muster.start(muster.write("config.yaml", config_of(command_app(), broken)))

    wait_for_output(muster, "broken: DEPLOY_FAILED")
    wait_for_output(muster, "default: RUNNING")
    assert muster.get().text == "one"


def test_ctrl_c_lets_requests_finish_leaves_no_process_and_forgets_the_config(muster):
    serve(muster, command_app(num_replicas=2))
    assert muster.get("/detach").status == 200
    assert "sleep" in [process.name() for process in muster.processes()]

    with concurrent.futures.ThreadPoolExecutor() as pool:
        slow = pool.submit(muster.get, "/hold/slow")
        wait_for((muster.folder / "slow.held").exists, "the request to start")
        os.killpg(muster.operator.pid, signal.SIGINT)
        muster.wait_for_status("DELETING")
        late = muster.deploy(command_app(), wait=False, check=False)
        muster.write("slow.free", "")
        assert slow.result().text == "freed"

    assert "shutting down" in late.stderr
    assert muster.operator.wait(PATIENCE_S) == 0
    assert muster.processes() == []
    muster.start()
    assert muster.status()["applications"] == {}
    assert muster.get().status == 404


def test_a_second_ctrl_c_skips_the_wait(muster):
    serve(muster, command_app(env={"STUBBORN": "1"}, graceful_shutdown_timeout_s=3600))
    os.killpg(muster.operator.pid, signal.SIGINT)
    muster.wait_for_status("DELETING")

    assert muster.interrupt() == 0
    assert muster.processes() == []


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_reboot_keeps_the_last_acknowledged_config_and_nodes(muster, number):
    muster.wrapper = ["env", "--default-signal=HUP"]  # The tests themselves may run under nohup.
    muster.write("src/word.txt", "kept")
    serve(muster, command_app())
    muster.deploy(command_app(word="two", runtime_env={"working_dir": "src"}))
    muster.cli("node", "add", "spare", "--resources", "CPU=1")
    muster.write("src/word.txt", "edited")

    muster.operator.send_signal(number)
    assert muster.operator.wait(PATIENCE_S) == 0
    assert muster.processes() == []
    muster.start(nodes=None)

    muster.wait_for_status()
    assert (muster.get().text, muster.get("/file/word.txt").text) == ("two", "kept")
    assert node_names(muster) == ["main", "spare"]


def test_under_nohup_a_hangup_ends_nothing(muster):
    muster.wrapper = ["nohup"]
    serve(muster, command_app())

    muster.operator.send_signal(signal.SIGHUP)
    muster.deploy(command_app(word="two"))

    muster.wait_until(lambda: muster.get().text == "two", "the next config to serve")


def terminate(muster):
    muster.operator.terminate()
    assert muster.operator.wait(PATIENCE_S) == 0
    assert muster.processes() == []
    assert not list(muster.state_dir.rglob("routes.json"))


def test_a_reboot_keeps_the_last_good_version_and_its_snapshot(muster):
    muster.write("src/model.py", PYTHON_APP)
    app = {
        "import_path": "model:build",
        "args": {"word": "good"},
        "runtime_env": {"working_dir": "src"},
    }
    muster.start()
    muster.deploy(app)
    muster.write("src/model.py", PYTHON_APP.replace('"raise"', '"good"'))
    assert "the weights are missing" in muster.deploy(app, check=False).stderr

    terminate(muster)
    muster.start()

    muster.wait_until(lambda: pids(muster), "the last good version")
    assert muster.get().text == "good"
    assert muster.app()["status"] == "DEPLOY_FAILED"

    muster.write("src/model.py", PYTHON_APP)
    mended = muster.deploy(app)
    assert "DEPLOY_FAILED" not in mended.stdout + mended.stderr


def test_a_bad_target_after_a_reboot_does_not_cost_the_kept_version(muster):
    serve(muster, command_app())
    terminate(muster)

    muster.start("no_such_module:app")

    muster.wait_for_status("DEPLOY_FAILED")
    muster.wait_until(lambda: pids(muster), "the kept version")
    assert muster.get().text == "one"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_kept_config_keeps_its_folder(muster, number):
    muster.write("word.txt", "first folder")
    serve(muster, command_app())
    muster.operator.send_signal(number)
    muster.operator.wait(PATIENCE_S)
    muster.folder /= "elsewhere"
    muster.write("word.txt", "second folder")

    muster.start()
    muster.deploy(command_app(word="two"))

    assert (muster.get().text, muster.get("/file/word.txt").text) == ("two", "first folder")


def test_a_restart_does_not_undo_the_rollback_of_a_target_that_was_edited_in_place(muster):
    serve(muster, command_app(word="good"))
    muster.cli("deploy", muster.write("config.yaml", config_of(command_app(word="bad"))), "--wait")
    muster.cli("rollback", "--wait")

    kill(muster.operator.pid)
    muster.start("config.yaml")
    wait_for_output(muster, "Keeping the last acknowledged config")
    assert muster.get().text == "good"


def test_after_a_crash_the_same_target_keeps_later_changes_and_another_is_applied(muster):
    serve(muster, command_app())
    muster.deploy(command_app(word="two"))
    muster.cli("node", "add", "spare", "--resources", "CPU=1")
    replicas = pids(muster)

    kill(muster.operator.pid)
    muster.start("config.yaml")
    wait_for_output(muster, "Keeping the last acknowledged config")
    wait_for_output(muster, "Keeping the 2 nodes")
    assert (pids(muster), node_names(muster)) == (replicas, ["main", "spare"])

    kill(muster.operator.pid)
    muster.write("config.yaml", config_of(command_app(word="three")))
    muster.start("config.yaml", nodes=[{"name": "new", "resources": {"CPU": 2}}])
    muster.wait_for_status()
    assert (muster.get().text, node_names(muster)) == ("three", ["new"])


@pytest.mark.parametrize(
    "dead", [[], ["gateway_pid"], ["controller_pid"], ["gateway_pid", "controller_pid"]]
)
def test_the_next_operator_adopts_what_lives_and_restarts_the_rest(muster, dead):
    serve(muster, command_app())
    before, replicas = muster.status(), pids(muster)
    for role in ["operator_pid", *dead]:
        kill(before[role])

    muster.start("config.yaml")

    after = muster.status()
    assert (muster.get().text, pids(muster)) == ("one", replicas)
    for role in ("gateway_pid", "controller_pid"):
        assert (after[role] != before[role]) == (role in dead)
        kill(after[role])
    assert (muster.get().text, pids(muster)) == ("one", replicas)


def test_a_gateway_that_could_not_be_recorded_is_adopted_all_the_same(muster):
    # The thread sanitizer writes there before `main`, which the limit below would make fatal.
    muster.env["TMPDIR"] = str(muster.folder / "missing")
    serve(muster, command_app())
    resource.prlimit(muster.operator.pid, resource.RLIMIT_FSIZE, (0, 0))
    kill(muster.status()["gateway_pid"])
    assert muster.get().text == "one"
    unrecorded = muster.status()["gateway_pid"]
    kill(muster.operator.pid)

    muster.start()

    assert muster.status()["gateway_pid"] == unrecorded


def test_a_bad_start_after_a_crash_stops_nothing(muster):
    serve(muster, command_app())
    replicas = pids(muster)
    kill(muster.operator.pid)

    assert "bad.yaml:1" in refusal_of(muster, muster.write("bad.yaml", "applications: 3"))
    muster.start("no_such_module:app")

    wait_for_output(muster, "No module named 'no_such_module'")
    assert (muster.get().text, pids(muster)) == ("one", replicas)


def remove(path):
    for file in path.parent.glob(f"{path.name}*"):
        file.unlink()


def damage(path):
    remove(path)
    path.write_bytes(b"not a database" * 500)


def make_newer(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 999")


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("state.db", damage, "is damaged"),
        ("state.db", remove, "is missing"),
        ("state.db", make_newer, "newer Muster"),
        ("ledger.db", damage, "is damaged"),
        ("ledger.db", remove, "is missing"),
    ],
)
def test_unusable_state_is_refused_and_left_as_it_is(muster, name, spoil, cause):
    serve(muster, command_app())
    before = muster.status()
    kill(before["operator_pid"])
    kill(before["controller_pid"])
    path = muster.state_dir / name
    spoil(path)
    content = path.exists() and path.read_bytes()

    errors = refusal_of(muster, "config.yaml")

    assert str(path) in errors
    assert cause in errors
    assert f"muster shutdown --state-dir {muster.state_dir}" in errors
    assert muster.get().text == "one"

    muster.cli("shutdown", "--state-dir", muster.state_dir)
    assert muster.processes() == []
    assert (path.exists() and path.read_bytes()) == content

    remove(path)
    muster.start("config.yaml", nodes=[{"name": "main", "resources": {"CPU": 1}}])
    muster.wait_for_status()


def test_shutdown_ends_what_a_crash_left_and_forgets_the_config(muster):
    serve(muster, command_app())
    kill(muster.operator.pid)

    muster.cli("shutdown", "--state-dir", muster.state_dir)

    assert muster.processes() == []
    assert "not running" in muster.cli("shutdown", "--state-dir", muster.state_dir).stdout
    muster.start()
    assert muster.status()["applications"] == {}


def test_it_stops_when_its_owner_ends(muster):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as owner:
        muster.start("--owner-pid", str(owner.pid), "--quiet")
        muster.deploy(command_app())

    assert muster.operator.wait(PATIENCE_S) == 0
    assert muster.processes() == []
    assert muster.output() == ""


@pytest.mark.parametrize("state", ["closed", "full"])
def test_an_output_that_no_one_reads_does_not_stop_it(muster, state):
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with contextlib.suppress(BlockingIOError):
        while state == "full":
            os.write(writer, bytes(4096))
    os.set_blocking(writer, True)
    command = [MUSTER, *muster.run_arguments()]
    options = {"cwd": muster.folder, "env": muster.env, "start_new_session": True}
    with open(reader, "rb") as reading, open(writer, "wb") as writing:
        if state == "closed":
            reading.close()
        muster.operator = subprocess.Popen(command, stdout=writing, stderr=writing, **options)
        wait_for(lambda: muster.cli("status", check=False).returncode == 0, "the control API")

        muster.deploy(command_app())

        assert muster.get().text == "one"
        assert is_alive(muster.operator.pid)
        assert muster.interrupt() == 0
