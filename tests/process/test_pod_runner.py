"""`muster-runner install` and `muster-runner pod`."""

import struct
import subprocess
import zlib

from harness import PATIENCE_S, Load, is_alive, request, wait_for
from pod_rig import HTTP_PORT, PORT, RUNNER
from wheels import write_wheel

pytest_plugins = ["pod_rig"]

APP = b"""
import asyncio
from muster import serve

@serve.deployment
class D:
    async def __call__(self, request):
        await asyncio.sleep(0.05)
        return "unpacked"

app = D.bind()
"""


def packed(name, content):
    entries = struct.pack("<IIIII", 0, 0, 0, 1, len(name)) + name
    entries += struct.pack("<I", len(content)) + content
    return b"muster-pack\n" + struct.pack("<II", 1, len(entries)) + zlib.compress(entries)


def environment_of(pod):
    pod.order("env").report("exited")
    wait_for(lambda: "muster: The process exited" in pod.stdout(), "the log")
    return dict(line.split("=", 1) for line in pod.stdout().splitlines() if "=" in line)


def test_install_copies_the_runner_and_the_sdk_for_any_user_and_can_be_repeated(pods):
    pod = pods.runner()
    pod.write("opt/muster/python/muster/__init__.py", b"sdk")
    (pod.root / "muster").mkdir()
    for _ in range(2):
        variables = {"MUSTER_POD_ROOT": str(pod.root)}
        subprocess.run([RUNNER, "install"], env=variables, umask=0o077, check=True)
    assert (pod.root / "muster/python/muster/__init__.py").read_text() == "sdk"
    assert (pod.root / "muster/bin/muster-runner").stat().st_size == RUNNER.stat().st_size
    assert {path.stat().st_mode & 0o777 for path in (pod.root / "muster").rglob("*")} == {0o755}


def test_a_replica_runs_mounted_code_with_the_images_python_until_sigterm(pods):
    pod = pods.runner()
    code = packed(b"app.py", APP)
    pod.write("var/run/muster/code/digest/0", code[:30])
    pod.write("var/run/muster/code/digest/1", code[30:])
    pod.run().order(code={"import_path": "app:app", "working_dir": "digest"}).report("ready")
    assert request(PORT, "GET", "/", host=pod.ip).text == "unpacked"

    pod.process.terminate()
    assert pod.report("exited")["failure"] == "Kubernetes told its Pod to stop."
    assert pod.process.wait(PATIENCE_S) == 0


def test_packages_and_modules_are_set_up_in_a_pod(pods):
    pod = pods.runner()
    wheel = write_wheel(pod.root / "wheels", "needed", "1")
    pod.write("var/run/muster/code/module/0", packed(b"app.py", b"import needed" + APP))
    packages = {"requirements": ["--no-index", str(wheel)], "installer": "uv"}
    code = {"import_path": "app:app", "py_modules": ["module"], "setup": {"packages": packages}}
    pod.run().order(code=code).report("ready")
    assert request(PORT, "GET", "/", host=pod.ip).text == "unpacked"
    assert list((pod.root / "muster/state/cache").rglob("needed.py"))


def test_a_gateway_with_a_queue_does_not_starve_another_of_a_full_replica(pods):
    pod = pods.runner()
    pod.write("var/run/muster/code/digest/0", packed(b"app.py", APP))
    code = {"import_path": "app:app", "working_dir": "digest"}
    pod.run().order(code=code, max_ongoing_requests=1).report("ready")
    pod.endpoint |= {"port": PORT, "guarded": False, "admits": True}
    busy, other = (pods.gateway().run().serve(pod) for _ in range(2))
    with Load(HTTP_PORT, host=busy.ip) as load:
        assert [other.get("/").text for _ in range(3)] == ["unpacked"] * 3
    assert load.failures == []


def test_the_environment_follows_the_pod_and_the_runner_outlives_its_process(pods):
    plain = pods.runner().run({"PYTHONPATH": "/app"}, drivers="10.0.0.1:8267")
    variables = environment_of(plain)
    assert "MUSTER_BOOTSTRAP" not in variables
    assert "HF_HOME" not in variables
    assert {
        "HOST": plain.ip,
        "PWD": str(plain.root),
        "PYTHONPATH": f"{plain.root}/muster/python:/app",
        "CUDA_VISIBLE_DEVICES": "",
        "MUSTER_NODE": "node-a",
        "MUSTER_TASKS_SOCKET": "10.0.0.1:8267",
        "MUSTER_CACHE_DIR": f"{plain.root}/muster/state/cache",
    }.items() <= variables.items()
    assert plain.link("replicas").receive("report")["phase"] == "exited"
    plain.process.terminate()
    assert plain.process.wait(PATIENCE_S) == 0

    rich = pods.runner()
    cache = rich.root / "var/cache/muster"
    cache.mkdir(parents=True)
    variables = environment_of(rich.run(has_gpus=True, has_cache=True))
    assert "CUDA_VISIBLE_DEVICES" not in variables
    assert variables["MUSTER_CACHE_DIR"] == str(cache)
    assert variables["HF_HOME"] == f"{cache}/huggingface"


def test_an_image_without_python_and_missing_code_are_named(pods):
    bare = pods.runner().run({"PATH": "/nowhere"}).order()
    assert "its image has no Python" in bare.report("exited")["failure"]
    unmounted = pods.runner().run().order(code={"pickle": "digest"})
    assert "its code is not mounted" in unmounted.report("exited")["failure"]


def test_orders_without_the_key_start_nothing(pods):
    pod = pods.runner().run()
    stranger = pod.link("control")
    assert stranger.rest() == b""
    assert pod.link("replicas").receive("report")["phase"] == "idle"
    pod.process.terminate()
    assert pod.process.wait(PATIENCE_S) == 0


def test_an_exclusive_rank_runs_only_from_the_first_grant_until_the_lease_lapses(pods):
    pod = pods.runner().run(rank_lease=2000).order("sleep", "600", exclusive_ranks=True)
    pod.controller.receive("rank_lease_asked")
    pod.controller = pod.link("replicas")
    assert pod.controller.receive("report")["phase"] == "idle"

    for _ in range(15):  # For longer than one lease.
        pod.controller.tell(type="rank_lease_granted", **pod.controller.receive("rank_lease_asked"))
    pid = pod.report("starting")["pid"]
    assert "no controller confirmed its rank for 2 s" in pod.report("exited")["failure"]
    assert not is_alive(pid)
