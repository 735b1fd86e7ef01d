"""`muster plan` works from the Pods and Nodes, and leaves the resource alone."""

import json

import pytest
import yaml

from kube_service import column
from templates import busybox, httpd


@pytest.fixture(scope="module")
def service(new_service):
    service = new_service(busybox())
    service.deploy(httpd("files"))
    return service


def plan(service, *arguments):
    generation = service.resource()["metadata"]["generation"]
    planned = json.loads(service.cli("plan", *arguments, "--json"))
    assert service.resource()["metadata"]["generation"] == generation
    assert any("kube-scheduler chooses" in warning for warning in planned["warnings"])
    return planned


def rows(planned):
    return [(change["action"], change["ranks"]) for change in planned["changes"]]


def test_a_drain_is_planned_from_where_the_pod_is(service):
    (node,) = column(service.status(), "node")
    planned = plan(service, "--drain", node)
    assert rows(planned) == [("move", "0")]
    (placement,) = planned["changes"][0]["placements"]
    assert placement["from"] == node != placement["to"]


def test_a_deploy_and_its_rollback_are_planned(service, scratch):
    def config(application):
        (scratch / "planned.yaml").write_text(yaml.safe_dump({"applications": [application]}))
        return str(scratch / "planned.yaml")

    assert rows(plan(service, config(httpd("files")))) == []
    too_large = httpd("files", ray_actor_options={"num_cpus": 4096})
    assert rows(plan(service, config(too_large))) == [("wait", "0")]

    of_the_group = {"num_cpus": 0.01, "label_selector": {"ray.io/node-group": "main"}}
    changed = httpd("files", num_replicas=2, ray_actor_options=of_the_group)
    assert rows(plan(service, config(changed))) == [("start", "1"), ("restart", "0")]
    (old,) = column(service.status(), "replica_id")
    service.deploy(changed)
    now = column(service.status(), "replica_id")
    assert len(now) == 2
    assert old not in now

    assert rows(plan(service, "--rollback")) == [("restart", "0"), ("stop", "1")]
