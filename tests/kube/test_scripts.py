"""A script joins through the control API, and its tasks and actors run in Pods.

The script is this process, which the lab's Pods can reach as they could another Pod.
"""

import os
import sys

import cloudpickle
import pytest

import lab
import muster as ray
from templates import httpd, our_python

cloudpickle.register_pickle_by_value(sys.modules[__name__])


@ray.remote(num_cpus=0.01)
def length(references):
    return len(ray.get(references[0]))


@ray.remote(num_cpus=0.01)
class Keeper:
    def __init__(self):
        self.calls = 0

    def count(self):
        self.calls += 1
        return self.calls

    def lend(self, size):
        return [ray.put(bytes(size))]

    def delegate(self, references):
        return ray.get(length.remote(references))

    def pod(self):
        return os.environ["MUSTER_POD_NAME"]


@pytest.fixture(scope="module")
def service(new_service, scratch):
    service = new_service(our_python(scratch))
    service.deploy(httpd("web"))
    return service


@pytest.fixture
def address(service, monkeypatch):
    monkeypatch.setenv("MUSTER_TOKEN", service.secret("token", "token"))
    yield f"{service.address('control')}:8265"
    ray.shutdown()


def get(reference):
    return ray.get(reference, timeout=lab.PATIENCE_S)


def test_values_pass_between_a_script_an_actor_and_tasks_across_a_new_controller(service, address):
    ray.init(address)
    keeper = Keeper.remote()
    assert get(keeper.count.remote()) == 1
    assert get(length.remote([ray.put(bytes(5 << 20))])) == 5 << 20
    assert get(length.remote(get(keeper.lend.remote(7)))) == 7

    service.kubectl("delete", "pod", "-l", "muster.dev/role=controller")
    assert get(keeper.delegate.remote([ray.put("abc")])) == 3
    assert get(keeper.count.remote()) == 2

    service.kubectl("delete", "pod", get(keeper.pod.remote()))
    with pytest.raises(ray.exceptions.RayActorError):
        get(keeper.count.remote())

    ray.shutdown()
    lab.wait_for(lambda: len(service.pods("replica")) == 1, "the workers' Pods to go")


def test_a_scripts_folder_is_refused_since_no_worker_could_see_it(address, scratch):
    with pytest.raises(NotImplementedError, match=r"working_dir in ray\.init on Kubernetes"):
        ray.init(address, runtime_env={"working_dir": scratch})
