"""Manifests, archives, the history, the deletion delay and suspension."""

import json
import zipfile

import yaml

from harness import kill
from services import (
    answer,
    apply,
    booked_cpus,
    cluster,
    cluster_ids,
    condition,
    manifest,
    replica_count,
    run,
    server,
    wait_until_alone,
)
from small_apps import command_app, pids, serve

RAY = "/api/serve/applications/"
V1 = "/api/muster/v1"


def history(muster):
    return json.loads(muster.cli("history", "--json").stdout)["revisions"]


def test_other_documents_get_a_notice_and_the_printed_config_changes_nothing(muster):
    documents = [{"apiVersion": "v1", "kind": "ConfigMap"}, manifest("one")]
    muster.start(muster.write("all.yaml", yaml.safe_dump_all(documents)))
    assert "skipped the 'ConfigMap'" in muster.cli("deploy", "all.yaml", "--wait").stderr
    assert "skipped the 'ConfigMap'" in muster.output()
    before = answer(muster), pids(muster), cluster_ids(muster)

    muster.cli("deploy", muster.write("printed.yaml", muster.cli("config").stdout), "--wait")

    assert (answer(muster), pids(muster), cluster_ids(muster)) == before
    assert before[0].startswith("one ")


def test_an_archive_is_known_by_its_content_and_not_its_address(muster):
    def publish(word):
        with zipfile.ZipFile(muster.folder / "code.zip", "w") as archive:
            archive.writestr("repo-main/word.txt", word)

    def words_of_replicas():
        return {muster.get("/file/word.txt").text for _ in range(20)}

    address = (muster.folder / "code.zip").as_uri()
    app = command_app(runtime_env={"working_dir": address}, num_replicas=2)
    publish("first")
    muster.start(nodes=[{"name": "a", "resources": {"CPU": 2}}])
    muster.deploy(app)
    publish("second")
    muster.deploy(app)
    assert words_of_replicas() == {"second"}

    publish("third")
    muster.cli("node", "add", "b", "--resources", "CPU=1")
    muster.cli("node", "drain", "a")
    muster.wait_until(
        lambda: "b" in [replica["node"] for replica in muster.replicas(state="RUNNING")], "a move"
    )
    assert words_of_replicas() == {"second"}
    assert address in muster.cli("config").stdout


def test_a_rollback_restores_config_and_code_from_the_history(muster):
    app = command_app(runtime_env={"working_dir": "src"})
    muster.write("src/word.txt", "one")
    serve(muster, app)
    assert "earlier" in muster.cli("rollback", check=False).stderr
    for word in ("two", "three"):
        muster.write("src/word.txt", word)
        muster.deploy(app, target_capacity=90)
    assert [entry["revision"] for entry in history(muster)] == [1, 2, 3]
    assert "target_capacity" not in muster.cli("config", "--revision", 1).stdout
    assert "target_capacity" in muster.cli("config", "--revision", 2).stdout

    assert "rollback to revision 2" in muster.cli("rollback", "--wait").stdout
    assert muster.get("/file/word.txt").text == "two"
    kill(muster.operator.pid)
    muster.start()
    muster.cli("rollback", 1, "--wait")
    assert muster.get("/file/word.txt").text == "one"

    assert muster.cli("history").stdout.splitlines()[-1].endswith("(in force)")
    assert "99" in muster.cli("rollback", 99, check=False).stderr
    assert muster.api("GET", f"{V1}/history/99").status == 404
    assert muster.api("POST", f"{V1}/rollback", {"revison": 1}).status == 400


def test_a_rollback_of_the_cluster_config_is_an_upgrade(muster):
    run(muster, manifest("one"))
    apply(muster, manifest("two"))

    with muster.load() as load:
        muster.cli("rollback", "--wait")
        assert answer(muster).startswith("one ")
        wait_until_alone(muster)

    assert load.failures == []


def test_the_old_cluster_lives_on_for_the_deletion_delay(muster):
    old = run(muster, manifest("one"))
    apply(muster, manifest("two", rayClusterDeletionDelaySeconds=3600))
    kill(muster.operator.pid)
    muster.start(nodes=None)

    with muster.load() as load:
        load.keep_going(1)
    assert replica_count(cluster(muster, "retiring", id=old, traffic_percent=0)) == 1
    assert f"Cluster {old}: retiring" in muster.cli("status").stdout

    apply(muster, manifest("two", rayClusterDeletionDelaySeconds=0.5))
    assert set(load.bodies) == {f"two {wait_until_alone(muster)}"}


def test_a_suspended_service_holds_nothing_and_resumes_in_a_new_cluster(muster):
    apps = [server(num_replicas=2) | {"external_scaler_enabled": True}]
    first = run(muster, manifest("one", apps))

    suspended = manifest("one", apps, suspend=True, rayClusterDeletionDelaySeconds=3600)
    assert "suspended" in apply(muster, suspended).stdout

    assert (len(muster.processes()), booked_cpus(muster), cluster_ids(muster)) == (2, 0, [])
    assert muster.request("POST", "/").status == muster.scale(1).status == 503
    assert muster.api("GET", RAY).json()["applications"] == {}
    kill(muster.operator.pid)
    muster.start(nodes=None)
    assert condition(muster, "Suspended")
    assert "Suspended" in muster.cli("status").stdout

    apply(muster, manifest("one", apps))
    assert wait_until_alone(muster, replicas=2) != first
