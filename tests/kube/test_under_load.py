"""Planned changes, and faults of the control plane, fail no request."""

import json

import pytest
import yaml

import lab
from kube_service import NAME, column
from templates import application, bare_python, python_app, rank_server

GANG = {"num_replicas": 2, "gang_scheduling_config": {"gang_size": 2}}


@pytest.fixture(scope="module")
def running(new_service, scratch):
    service = new_service(bare_python(scratch, VERSION="blue"))
    service.apply(python_app("python", "one", num_replicas=2), rank_server("gang", **GANG))
    service.kubectl("wait", "--for=condition=Ready", f"musterservice/{NAME}", "--timeout=3m")
    return service


@pytest.fixture
def service(running):
    running.wait_until_settled()
    return running


def answers(load):
    """The bodies that come from now on."""
    load.wait_for_every_client()
    before = load.bodies.copy()
    load.wait_for_more()
    return set(load.bodies.copy() - before)


def test_two_gateways_on_two_nodes_serve_and_none_of_our_pods_is_root(service):
    assert len({pod["spec"]["nodeName"] for pod in service.pods("gateway")}) == 2
    assert service.request("POST", "/python").text == "one blue"
    for role in ("operator", "controller", "gateway"):
        pods = service.pods(role)
        assert pods
        for pod in pods:
            assert {process.uids().effective for process in lab.processes_of(pod)} == {65532}


def test_a_deploy_and_an_update(service):
    gang = column(service.status(), "replica_id", "gang")
    with service.load("python", "gang") as loads:
        service.deploy(python_app("python", "two", num_replicas=2), rank_server("extra"))
        assert answers(loads["python"]) == {"two blue"}
        assert service.request("POST", "/extra").text == "0 blue"
        del service.applications["extra"]
        service.deploy()
    assert column(service.status(), "replica_id", "gang") == gang


def test_a_request_is_found_in_the_logs_and_its_replicas_log_outlives_the_pod(service):
    request_id = service.request("POST", "/python").headers["x-request-id"]
    printed, access = json.loads(service.cli("logs", "--request-id", request_id, "--json"))["lines"]
    assert printed["text"] == f"greeting request_id={request_id}"
    assert printed["replica_id"] in access["text"]
    service.cli("events", "--request-id", request_id)

    pods = service.containers()
    service.deploy(python_app("python", "three", num_replicas=2))
    lab.wait_for(lambda: len(pods.keys() - service.containers().keys()) >= 2, "the old Pods to go")

    def ended():
        lines = json.loads(service.cli("logs", "--replica", printed["replica_id"], "--json"))
        return lines["lines"] if lines["lines"][-1]["exit"] else None

    *output, ending = lab.wait_for(ended, "the replica's end")
    assert output[-1]["text"].startswith("greeting")
    assert not ending["exit"]["failed"]


def test_an_update_of_deployments_that_call_each_other(service):
    def relay(version):
        keys = {"import_path": "relay:build", "args": {"version": version}}
        return application("relay", {"name": "Relay"}, **keys)

    service.deploy(relay("one"))
    with service.load("relay") as loads:
        service.deploy(relay("two"))
        assert answers(loads["relay"]) == {"relayed two blue"}
    del service.applications["relay"]
    service.deploy()


def test_scaling_through_the_cli_changes_the_resource(service, tmp_path):
    first_gang = column(service.status(), "replica_id", "gang")
    with service.load("python", "gang"):
        for count in (4, 2):
            wanted = service.applications | {
                "gang": rank_server("gang", **GANG | {"num_replicas": count})
            }
            config = tmp_path / "serve.yaml"
            config.write_text(yaml.safe_dump({"applications": list(wanted.values())}))
            service.cli("deploy", config, "--wait")
            status = service.wait_until_settled()

            assert column(status, "rank", "gang") == list(range(count))
            assert column(status, "replica_id", "gang")[:2] == first_gang
            stored = yaml.safe_load(service.resource()["spec"]["serveConfigV2"])["applications"]
            (gang,) = [app for app in stored if app["name"] == "gang"]
            assert gang["deployments"][0]["num_replicas"] == count


def test_a_cluster_switch(service, scratch):
    old = service.status()["cluster"]
    with service.load("python", "gang") as loads:
        service.template = bare_python(scratch, VERSION="green")
        service.deploy()
        for load in loads.values():
            assert {body.split()[1] for body in answers(load)} == {"green"}
    new = service.status()["cluster"]
    assert new != old
    labels = [pod["metadata"]["labels"] for pod in service.pods("replica")]
    assert {entry["muster.dev/cluster"] for entry in labels} == {new}


@pytest.mark.breaks_lab
@pytest.mark.parametrize("node", lab.NODES)
def test_a_drain(service, node):
    with service.load("python", "gang"):
        try:
            lab.kubectl("drain", node, "--delete-emptydir-data", f"--timeout={lab.PATIENCE_S}s")
            status = service.wait_until_settled()
            assert node not in [pod["spec"]["nodeName"] for pod in service.pods()]
        finally:
            lab.kubectl("uncordon", node)
    assert column(status, "rank", "python") == column(status, "rank", "gang") == [0, 1]


def check_that_it_still_obeys(service):
    """Scales up and down, which takes the operator, the controller and the gateways."""
    app = service.applications["python"]
    for count in (3, 2):
        app["deployments"][0]["num_replicas"] = count
        service.apply()
        assert column(service.wait_until_settled(), "rank", "python") == list(range(count))


@pytest.mark.parametrize("role", ["operator", "controller"])
def test_deleting_a_pod_of_ours_restarts_no_replica(service, role):
    before, term = service.containers(), service.status()["term"]
    with service.load("python", "gang"):
        names = [pod["metadata"]["name"] for pod in service.pods(role)]
        service.kubectl("delete", "pod", *names)
        if role == "controller":
            service.wait_until(lambda status: status["term"] > term, "a new controller")
        check_that_it_still_obeys(service)
    assert service.containers() == before


@pytest.mark.breaks_lab
def test_losing_the_api_server_for_30_s_restarts_no_replica(service):
    before = service.containers()
    with service.load("python", "gang") as loads:
        with lab.fault("stop-api", "start-api"):
            loads["python"].keep_going(30)
        check_that_it_still_obeys(service)
    assert service.containers() == before


@pytest.mark.breaks_lab
def test_deleted_gateways_serve_until_kube_proxy_has_heard_of_their_successors(service):
    old = {pod["metadata"]["name"] for pod in service.pods("gateway")}
    window_s = service.keys["kubernetes"]["drainWindowSeconds"]

    def have_successors():
        new = [pod for pod in service.pods("gateway") if pod["metadata"]["name"] not in old]
        return sum(map(lab.is_ready, new)) == 2

    def are_gone():
        return old.isdisjoint(pod["metadata"]["name"] for pod in service.pods("gateway"))

    # Clients that keep their connections could all settle on the one that is stopped last.
    with service.load("python", "gang", keep_alive=False) as loads:
        with lab.fault("stop-proxies", "start-proxies"):
            service.kubectl("delete", "pod", *old, "--wait=false")
            lab.wait_for(have_successors, "new gateways")
            loads["python"].keep_going(3 * window_s)
        lab.wait_for(are_gone, "the old gateways to stop")


def test_upgrading_muster_restarts_no_replica(service, image):
    other_name = f"library/{image}"  # Another spelling, which rolls every Pod that uses it.
    before = service.containers()

    def have_rolled():
        pods = [pod for role in ("operator", "controller", "gateway") for pod in service.pods(role)]
        return {pod["spec"]["containers"][0]["image"] for pod in pods} == {other_name}

    with service.load("python", "gang"):
        lab.install(other_name)
        lab.wait_for(have_rolled, lambda: "Muster's own Pods to have the new image")
        service.wait_until_settled()
    assert service.containers() == before
