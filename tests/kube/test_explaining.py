"""`muster explain`, `logs` and `events` name the causes that only Kubernetes has."""

import json

import pytest

import lab
from kube_service import replicas
from templates import application, busybox, httpd


@pytest.fixture(scope="module")
def service(new_service):
    service = new_service(busybox(resources={"limits": {"memory": "64Mi"}}))
    service.deploy(script("fragile", "echo warm; exec httpd -f -p $PORT -h /etc"))
    return service


def script(name, text):
    return application(name, {"name": "server", "command": ["sh", "-c", text]})


def wait_for_concern(service, app, kind):
    concerns = []

    def found():
        concerns[:] = json.loads(service.cli("explain", "--json", check=False))["concerns"]
        return next((one for one in concerns if (one["app"], one["kind"]) == (app, kind)), None)

    return lab.wait_for(found, lambda: f"{kind} of {app} among {concerns}")


def wait_for_ending(service, replica_id):
    """The replica's lines, and how it ended."""

    def ended():
        lines = json.loads(service.cli("logs", "--replica", replica_id, "--json"))["lines"]
        return lines if lines and lines[-1]["exit"] else None

    *output, ending = lab.wait_for(ended, f"the end of {replica_id}")
    return [line["text"] for line in output], ending["exit"]


def test_a_container_that_is_killed_whole_leaves_its_last_output(service):
    (replica,) = replicas(service.status(), "fragile")
    (pod,) = [pod for pod in service.pods("replica") if pod["status"].get("phase") == "Running"]
    (runner,) = [process for process in lab.processes_of(pod) if process.name() == "muster-runner"]

    runner.kill()

    concern = wait_for_concern(service, "fragile", "replica_lost")
    assert "its container exited with status 137" in concern["cause"]
    assert "warm" in concern["detail"]
    output, ending = wait_for_ending(service, replica["replica_id"])
    assert "warm" in output
    assert (ending["failed"], ending["out_of_memory"]) == (True, False)


def test_a_pod_that_fits_nowhere_and_one_that_passes_its_memory_limit(service):
    service.apply(
        httpd("large", ray_actor_options={"num_cpus": 0.01, "num_gpus": 8}),
        script("greedy", "echo loading; exec dd if=/dev/zero of=/dev/null bs=536870912 count=1"),
    )

    cause = wait_for_concern(service, "large", "no_room")["cause"]
    assert "3 nodes have too little free nvidia.com/gpu" in cause
    wait_for_concern(service, "greedy", "halted")
    assert "loading" in wait_for_concern(service, "greedy", "out_of_memory")["detail"]
    events = json.loads(service.cli("events", "greedy", "--json"))["events"]
    deaths = [event["replica_id"] for event in events if event["out_of_memory"]]
    output, ending = wait_for_ending(service, deaths[0])
    assert "loading" in output
    assert ending["out_of_memory"]
