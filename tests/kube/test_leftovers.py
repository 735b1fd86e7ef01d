"""Muster removes what is its own, and nothing else. The replicas here run in plain busybox."""

import pytest

import lab
from kube_service import NAME
from templates import busybox, httpd


@pytest.fixture(scope="module")
def service(new_service):
    service = new_service(busybox())
    service.deploy(httpd("files", num_replicas=2))
    assert service.request("GET", "/files/passwd").text.startswith("root:")
    return service


def sleeper(name, labels):
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": labels}}
    pod |= busybox(command=["sleep", "600"])
    pod["spec"]["terminationGracePeriodSeconds"] = 0
    return pod


def names(pods):
    return {pod["metadata"]["name"] for pod in pods}


def test_a_stray_pod_with_our_labels_goes_and_one_without_them_stays(service):
    before = service.containers()
    labels = service.pods("replica")[0]["metadata"]["labels"] | {"muster.dev/epoch": "999"}

    lab.apply(sleeper("bystander", {}), sleeper("stray", labels), namespace=service.namespace)
    lab.wait_for(lambda: "stray" not in names(service.pods()), "the stray to go")

    (bystander,) = [pod for pod in service.pods() if pod["metadata"]["name"] == "bystander"]
    assert "deletionTimestamp" not in bystander["metadata"]
    assert service.containers() == before
    service.kubectl("delete", "pod", "bystander")


def test_deleting_the_service_leaves_nothing_behind(service):
    def kinds(scope):
        listed = lab.kubectl("api-resources", "--verbs=list", scope, "-o", "name").split()
        return ",".join(kind for kind in listed if not kind.startswith("events"))

    namespaced, cluster_wide = kinds("--namespaced=true"), kinds("--namespaced=false")

    def left():
        inside = service.kubectl("get", namespaced, "-o", "name").split()
        outside = lab.kubectl("get", cluster_wide, "-o", "name").split()
        every_namespace_has = {"configmap/kube-root-ca.crt", "serviceaccount/default"}
        named_after_it = {name for name in outside if service.namespace in name}
        return {*inside, *named_after_it} - every_namespace_has - {f"namespace/{service.namespace}"}

    assert len(left()) > 10
    service.kubectl("delete", "musterservice", NAME)
    lab.wait_for(lambda: not service.pods(), lambda: f"{names(service.pods())} to go")
    lab.wait_for(lambda: not left(), lambda: f"{left()} to go")
