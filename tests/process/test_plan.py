"""`muster plan` says what a change then does, and changes nothing itself."""

import json
import random

import pytest

import command_server
from probe_app import nodes

MODEL = """
import os, pathlib
from muster import serve


@serve.deployment(num_replicas={helpers}, ray_actor_options={{"num_cpus": 0}})
class Helper:
    pass


@serve.deployment
class Model:
    version = {version}

    def __init__(self, helper):
        pass

    def reconfigure(self, config):
        replica = serve.get_replica_context().replica_tag
        pathlib.Path(os.environ["NOTES"], replica).write_text(str(config["level"]))


app = Model.bind(Helper.bind())
"""


@pytest.fixture(scope="module")
def service(shared_muster):
    muster = shared_muster
    (muster.folder / "notes").mkdir()
    muster.start(nodes=nodes(3, 3, 2))
    return muster


@pytest.fixture
def empty(service):
    """The service with no application, and no node draining."""
    for node in "abc":
        service.api("POST", f"/api/muster/v1/nodes/{node}/undrain")
    for app in service.status()["applications"]:
        service.cli("delete", app)
    service.wait_until(lambda: not service.status()["applications"], "the applications to go")
    return service


def server(count, version=1, name="server"):
    app = command_server.application(name, f"/{name}", num_replicas=count)
    return app | {"runtime_env": {"env_vars": {"VERSION": str(version)}}}


def model(muster, count=1, level=1, version=1, helpers=1):
    muster.write("code/model.py", MODEL.format(version=version, helpers=helpers))
    return {
        "name": "model",
        "route_prefix": "/model",
        "import_path": "model:app",
        "runtime_env": {"working_dir": "code", "env_vars": {"NOTES": str(muster.folder / "notes")}},
        "deployments": [{"name": "Model", "num_replicas": count, "user_config": {"level": level}}],
    }


def config(muster, *applications):
    return muster.write("planned.yaml", {"applications": list(applications)})


def traces(muster):
    """What a change would leave behind. Messages and events may still trail an earlier one."""
    history, listed = (
        muster.api("GET", f"/api/muster/v1/{route}").json() for route in ("history", "nodes")
    )
    draining = [node["name"] for node in listed["nodes"] if node["draining"]]
    ids = [replica["replica_id"] for replica in replicas(muster)]
    code = sorted(path.name for path in (muster.state_dir / "code").iterdir())
    return (muster.status()["revision"], history, draining, ids), code


def plan(muster, *arguments):
    return json.loads(muster.cli("plan", *arguments, "--json").stdout)


def rows(planned):
    return [(c["app"], c["deployment"], c["action"], c["ranks"]) for c in planned["changes"]]


def replicas(muster):
    """Each replica's status, with the name of its rank and the level that it was last given."""
    found = []
    for app, status in muster.status()["applications"].items():
        for deployment, details in status["deployments"].items():
            for replica in details["replicas"]:
                note = muster.folder / "notes" / replica["replica_id"]
                level = note.read_text() if note.exists() else None
                found.append(replica | {"name": (app, deployment, replica["rank"]), "level": level})
    return found


def serving(found):
    return {r["name"]: r for r in found if r["state"] in ("RUNNING", "PENDING_MIGRATION")}


def fates_seen(before, after):
    """(rank's name, fate, from, to) for each rank that changed. None while any is changing."""
    old, new = serving(before), serving(after)
    waiting = [replica for replica in after if replica["node"] is None]
    if len(new) + len(waiting) != len(after):
        return None
    fates = {(replica["name"], "wait", None, None) for replica in waiting}
    for name in old.keys() | new.keys():
        was, now = old.get(name, {}), new.get(name, {})
        if not was or not now:
            fate = "stop" if was else "start"
        elif was["replica_id"] != now["replica_id"]:
            fate = "replace"
        elif was["level"] != now["level"]:
            fate = "reconfigure"
        else:
            continue
        fates.add((name, fate, was.get("node"), now.get("node")))
    return fates


def ranks_in(text):
    runs = [[int(end) for end in run.split("-")] for run in text.split(", ")]
    return [rank for run in runs for rank in range(run[0], run[-1] + 1)]


def fates_planned(planned):
    fates = set()
    for change in planned["changes"]:
        fate = {"restart": "replace", "move": "replace"}.get(change["action"], change["action"])
        if fate == "wait" and not change["note"].startswith("needs"):
            continue  # It has no successor yet, so the status shows nothing of it.
        for placement in change["placements"]:
            ends = (None, None) if fate == "wait" else (placement["from"], placement["to"])
            for rank in ranks_in(placement["ranks"]):
                fates.add(((change["app"], change["deployment"], rank), fate, *ends))
    return fates


def expect_as_planned(muster, arguments, change):
    """Plans with `arguments`, runs the command `change`, and returns the plan if it came true."""
    before, untouched = replicas(muster), traces(muster)
    planned = plan(muster, *arguments)
    # Code that is no longer needed may be collected meanwhile.
    replies, code = traces(muster)
    assert replies == untouched[0]
    assert set(code) <= set(untouched[1])

    def comparable(fates):
        return {fate if planned["exact"] else fate[:3] for fate in fates}

    def came_true():
        status = muster.status()
        busy = status["clusters"][0]["revision"] != status["revision"] or any(
            "import" in app["message"].lower() for app in status["applications"].values()
        )
        seen = None if busy else fates_seen(before, replicas(muster))
        return seen is not None and comparable(seen) == comparable(fates_planned(planned))

    muster.cli(*change)
    muster.wait_until(came_true, f"{change} to do as planned: {json.dumps(planned, indent=1)}")
    return planned


def deploy_as_planned(muster, *applications, flags=()):
    arguments = [config(muster, *applications), *flags]
    return expect_as_planned(muster, arguments, ["deploy", *arguments])


def test_a_seeded_series_of_changes_does_as_planned(empty):
    dice = random.Random(4)
    settings = {"server": {"count": 2}, "model": {}}
    edits = [
        ("server", "count", [4, 5]),
        ("server", "count", [1, 3]),
        ("server", "version", [2]),
        ("model", "level", [2]),
        ("model", "version", [2]),
        ("model", "helpers", [2]),
        ("drain", None, "ab"),
    ]
    dice.shuffle(edits)
    actions = set()
    for subject, key, values in [("model", "count", [1]), *edits, ("server", "count", [12])]:
        value = dice.choice(values)
        if subject == "drain":
            planned = expect_as_planned(empty, ["--drain", value], ["node", "drain", value])
        else:
            settings[subject][key] = value
            applications = server(**settings["server"]), model(empty, **settings["model"])
            planned = deploy_as_planned(empty, *applications)
        assert all("Room is short" in warning for warning in planned["warnings"])
        actions |= {change["action"] for change in planned["changes"]}
    assert actions >= {"start", "stop", "restart", "reconfigure", "move", "wait"}


def test_it_tells_of_waiting_gaps_and_spare_room(empty):
    assert deploy_as_planned(empty, server(2))["spare"] == {"CPU": 2}
    file = config(empty, server(2))
    assert empty.cli("plan", file).stdout == "No replica would change.\n"
    assert plan(empty, file, "--restart")["summary"] == "This would restart 2 replicas."

    text = empty.cli("plan", config(empty, server(10))).stdout
    assert text.startswith("This would start 6 replicas and leave 2 waiting.\n")
    assert "needs 1 CPU" in text
    assert "What is left waiting asks for 2 CPU." in text

    pinned = {"label_selector": {"ray.io/node-id": "c"}, "num_cpus": 2}
    alone = command_server.application("alone", "/alone", ray_actor_options=pinned)
    deploy_as_planned(empty, alone, flags=["--only", "alone"])
    planned = deploy_as_planned(empty, alone, flags=["--only", "alone", "--restart"])
    assert rows(planned) == [("alone", "server", "restart", "0"), ("alone", "server", "gap", "")]
    assert planned["spare"] == {}

    assert rows(plan(empty, "--drain", "c")) == [("alone", "server", "wait", "0")]
    planned = plan(empty, "--drain", "c", "--deadline", "600")
    assert [row[2] for row in rows(planned)] == ["stop", "gap", "wait"]


def test_a_rollback_does_as_planned(empty):
    deploy_as_planned(empty, server(1))
    first = empty.status()["revision"]
    deploy_as_planned(empty, server(2))
    assert plan(empty, "--rollback", first) == plan(empty, "--rollback")
    planned = expect_as_planned(empty, ["--rollback"], ["rollback"])
    assert rows(planned) == [("server", "server", "stop", "1")]


def test_code_that_is_not_imported_is_assumed_and_the_plan_says_so(empty):
    file = config(empty, model(empty, count=2))
    planned = plan(empty, file, "--no-import")
    assert rows(planned) == [("model", "Model", "start", "0-1")]
    assert "assumes just the deployments that the config lists" in planned["warnings"][0]

    empty.write("code/model.py", "raise KeyError('weights')")
    failure, assumption = plan(empty, file)["warnings"]
    assert "could not be imported here" in failure
    assert "KeyError: 'weights'" in failure
    assert "was not imported" in assumption

    misspelt = model(empty) | {"deployments": [{"name": "Modle"}]}
    (change,) = plan(empty, config(empty, misspelt))["changes"]
    assert change["action"] == "fail"
    assert "has no deployment 'Modle'" in change["note"]


@pytest.mark.parametrize(
    ("applications", "flags"),
    [
        ([server(1) | {"route_prefix": "no-slash"}], []),
        ([{"import_path": "absent:app"}], []),
        ([server(1)], ["--only", "other"]),
    ],
)
def test_what_deploy_refuses_is_refused_in_the_same_words(service, applications, flags):
    file = config(service, *applications)
    planned, deployed = (
        service.cli(verb, file, *flags, check=False) for verb in ("plan", "deploy")
    )
    assert planned.returncode == deployed.returncode != 0
    assert planned.stderr == deployed.stderr != ""


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"drain": "z"}, 404, "there is no node 'z'"),
        ({"drain": "a", "config": ""}, 400, "unknown key 'config'"),
        ({"drain": "a", "deadline_s": -1}, 400, "deadline_s must be"),
        ({"rollback": 9999}, 404, "9999"),
        ({"config": "applications: []", "descriptions": [1]}, 400, "descriptions must map"),
        ("{", 400, "bad request body"),
    ],
)
def test_a_bad_request_is_refused(service, body, status, words):
    reply = service.api("POST", "/api/muster/v1/plan", body)
    assert (reply.status, words in reply.text) == (status, True), reply.text


def manifest(muster, count, image, **spec):
    head = {"template": {"spec": {"containers": [{"name": "head", "image": image}]}}}
    spec |= {
        "serveConfigV2": json.dumps({"applications": [server(count)]}),
        "rayClusterConfig": {"headGroupSpec": head},
    }
    resource = {"apiVersion": "ray.io/v1", "kind": "RayService", "metadata": {"name": "chat"}}
    return muster.write("manifest.yaml", resource | {"spec": spec})


def test_an_upgrade_is_planned_beside_the_old_cluster(muster):
    muster.start(nodes=nodes(3, 2))
    muster.cli("deploy", manifest(muster, 2, "one"), "--wait")
    old = muster.status()["cluster"]

    planned = plan(muster, manifest(muster, 4, "two"))
    assert "a new cluster that does not get ready" in planned["summary"]
    assert planned["missing"] == {"CPU": 1}

    planned = plan(muster, manifest(muster, 3, "two"))
    assert "move the traffic to a new cluster" in planned["summary"]
    changes = [(c["cluster"], c["action"], c["ranks"]) for c in planned["changes"]]
    assert changes == [("new", "start", "0-2"), (old, "stop", "0-1")]
    assert planned["spare"] == {"CPU": 3}
    muster.cli("deploy", "manifest.yaml", "--wait")
    muster.wait_until(lambda: muster.status()["cluster"] != old, "the switch")
    started = {fate for fate in fates_planned(planned) if fate[1] == "start"}
    assert fates_seen([], replicas(muster)) == started

    assert (
        "suspend the service" in plan(muster, manifest(muster, 3, "two", suspend=True))["summary"]
    )
    muster.cli("deploy", "manifest.yaml")
    muster.wait_until(lambda: not muster.status()["clusters"], "the suspension")
    planned = plan(muster, manifest(muster, 3, "two"))
    assert planned["summary"] == "This would resume the service: it would start 3 replicas."
