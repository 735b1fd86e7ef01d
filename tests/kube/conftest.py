import os

import pytest

import lab
from kube_service import Service

_namespaces = []  # Those to describe if a test fails.


def pytest_runtest_setup(item):
    if "K8S_LAB_DIR" not in os.environ or "KUBECONFIG" not in os.environ:
        pytest.exit("These tests need the lab: run `make test-kube`.", returncode=2)
    if item.get_closest_marker("breaks_lab") and not os.environ.get("K8S_LAB_BREAKABLE"):
        pytest.skip("the lab was already running; K8S_LAB_BREAKABLE=1 allows breaking it")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.failed:
        report.sections += [(f"namespace {name}", lab.describe(name)) for name in _namespaces]
    return report


@pytest.fixture(scope="session")
def image():
    """The tag of Muster's image, which is loaded and installed."""
    tag = lab.load_image()
    _namespaces.append(lab.install(tag))
    return tag


@pytest.fixture(scope="module")
def new_service(image):
    """Takes the arguments of Service. What it makes lasts until the file's tests end."""
    made = []

    def make(template, **keys):
        made.append(Service(template, **keys))
        _namespaces.append(made[-1].namespace)
        return made[-1]

    yield make
    for service in made:
        _namespaces.remove(service.namespace)
        service.close()


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")
