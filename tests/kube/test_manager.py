"""The installed operator: what it makes for a service, and what it leaves alone."""

import pytest

import lab
from kube_service import NAME
from templates import busybox


@pytest.fixture(scope="module")
def service(new_service):
    service = new_service(busybox())
    service.apply()
    lab.wait_for(lambda: operator(service) and may(service, "list", "nodes"), "the operator")
    return service


def operator(service):
    return lab.get(f"/apis/apps/v1/namespaces/{service.namespace}/deployments/{NAME}-operator")


def may(service, *action):
    account = f"system:serviceaccount:{service.namespace}:{NAME}-muster"
    answer = service.kubectl("auth", "can-i", "--as", account, *action, check=False)
    return answer.startswith("yes")


def test_a_services_account_reaches_no_secret_and_no_other_namespace(service):
    assert may(service, "create", "pods")
    assert not may(service, "get", "secrets")
    assert not may(service, "list", "pods", "--all-namespaces")
    assert not may(service, "patch", "nodes")


def test_what_is_changed_or_deleted_is_put_back_and_the_token_stays(service):
    token = service.secret("token", "token")
    service.kubectl("scale", f"deployment/{NAME}-operator", "--replicas=0")
    lab.wait_for(lambda: operator(service)["spec"]["replicas"] == 1, "the operator to return")
    service.kubectl("delete", "rolebinding", f"{NAME}-muster", "--wait=false")
    lab.wait_for(lambda: may(service, "create", "pods"), "the binding to return")
    assert service.secret("token", "token") == token


def test_a_name_that_is_too_long_for_its_services_is_refused(service):
    resource = f"{{apiVersion: muster.dev/v1, kind: MusterService, metadata: {{name: {'a' * 48}}}"
    answer = service.kubectl(
        "create", "-f", "-", input=f"---\n{resource}, spec: {{}}}}", check=False
    )
    assert "at most 47" in answer


def test_a_users_deployment_of_the_same_name_is_left_alone_and_named(new_service):
    service = new_service(busybox())
    service.kubectl("create", "deployment", f"{NAME}-operator", "--image=theirs", "--replicas=0")
    service.apply()
    lab.wait_for(
        lambda: "is not Muster's" in service.kubectl("describe", "musterservice", NAME), "an Event"
    )
    assert operator(service)["metadata"]["generation"] == 1


def test_a_deleted_service_can_no_longer_read_nodes(service):
    service.kubectl("delete", "musterservice", NAME)
    lab.wait_for(lambda: not may(service, "list", "nodes"), "the right to be taken back")
