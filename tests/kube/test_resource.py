"""The MusterService is the one source of truth, for kubectl and for the control API alike."""

import json
import os
import sys

import pytest
import yaml

import harness
import lab
from kube_service import NAME, column
from templates import APPS, httpd, our_python

SCRIPT = """
from muster import serve

@serve.deployment(ray_actor_options={"num_cpus": 0.01})
def hello(request):
    return "pickled"

serve.run(hello.bind(), name="script", route_prefix="/script")
"""


@pytest.fixture(scope="module")
def service(new_service):
    service = new_service(our_python(APPS))
    service.deploy(httpd("files"))
    return service


def condition(service, kind):
    conditions = service.resource()["status"]["conditions"]
    return next((entry for entry in conditions if entry["type"] == kind), None)


def patch(service, *operations):
    service.kubectl("patch", "musterservice", NAME, "--type=json", "-p", json.dumps(operations))


def add(path, value):
    return {"op": "add", "path": f"/spec/{path}", "value": value}


def test_a_bad_spec_is_reported_and_changes_nothing(service):
    before = service.status()["revision"]
    patch(service, add("kubernetes/gatways", 3))
    rejected = lab.wait_for(lambda: condition(service, "SpecRejected"), "the rejection")
    assert "did you mean 'gateways'" in rejected["message"]
    lab.wait_for(lambda: "SpecRejected" in service.kubectl("get", "events"), "its Event")
    assert lab.is_ready(service.resource())
    assert service.status()["revision"] == before

    patch(service, {"op": "remove", "path": "/spec/kubernetes/gatways"})
    service.wait_until_settled()
    assert not condition(service, "SpecRejected")


def test_a_deleted_service_comes_back_at_its_address(service):
    address = service.address("serve-svc")
    service.kubectl("delete", "service", f"{NAME}-serve-svc")
    lab.wait_for(lambda: "serve-svc" in service.kubectl("get", "services"), "the Service")
    assert service.address("serve-svc") == address


def test_a_change_outside_the_identity_restarts_only_the_controller(service):
    replicas, before = service.containers(), service.status()
    patch(service, add("rayClusterConfig/workerGroupSpecs/0/maxReplicas", 9))
    after = service.wait_until(lambda status: status["term"] > before["term"], "a new controller")
    assert after["cluster"] == before["cluster"]
    service.wait_until_settled()
    assert service.containers() == replicas


def test_the_cli_writes_the_spec_and_the_next_operator_repeats_nothing(service, tmp_path):
    before = service.resource()["spec"]
    config = tmp_path / "config.yaml"
    config.write_text("# Mine.\n" + yaml.safe_dump({"applications": [httpd("files")]}))
    service.cli("deploy", config, "--restart", "--wait")
    spec = service.resource()["spec"]
    assert spec.pop("restartedAt")
    assert spec == before | {"serveConfigV2": config.read_text()}

    first = service.wait_until_settled()
    service.kubectl("delete", "pod", "-l", "muster.dev/role=operator")
    second = service.wait_until_settled()
    assert second["revision"] == first["revision"]
    assert column(second, "replica_id") == column(first, "replica_id")


def test_scaling_edits_the_spec_and_the_dashboard_is_served(service):
    for count in (2, 1):
        service.cli("scale", "server", str(count), "--app", "files")
        (application,) = yaml.safe_load(service.resource()["spec"]["serveConfigV2"])["applications"]
        assert application["deployments"][0]["num_replicas"] == count
        service.wait_until_settled()

    host = service.address("control")
    assert "<title>Muster" in harness.request(8265, "GET", "/", host=host).text
    assert f"http://{host}:8265/#ticket=" in service.cli("dashboard", "--no-open")


def test_a_script_deploys_a_pickle_whose_chunks_go_with_the_history(service):
    env = os.environ | {
        "MUSTER_ADDRESS": f"{service.address('control')}:8265",
        "MUSTER_TOKEN": service.secret("token", "token"),
    }
    lab.run(sys.executable, "-c", SCRIPT, env=env)
    assert service.request("GET", "/script").text == "pickled"
    assert [app["name"] for app in service.resource()["spec"]["pickledApplications"]] == ["script"]

    assert "kubectl delete" in service.cli("shutdown")
    assert "pickledApplications" not in service.resource()["spec"]
    assert service.kubectl("get", "configmaps", "-l", "muster.dev/role=code", "-o", "name")
    for capacity in range(10):
        config = f"{{applications: [], target_capacity: {capacity}}}"
        patch(service, add("serveConfigV2", config))
        service.wait_until(lambda status, c=capacity: status["target_capacity"] == c, "the change")
    lab.wait_for(
        lambda: (
            not service.kubectl("get", "configmaps", "-l", "muster.dev/role=code", "-o", "name")
        ),
        "the chunks to be collected",
    )
