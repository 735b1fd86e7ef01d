import pytest

from harness import Muster
from task_helpers import Journal

pytest.register_assert_rewrite("gateway_rig", "pod_rig")


@pytest.fixture
def muster(tmp_path):
    """A Muster that is not yet running. Afterwards it is stopped, and must leave no process."""
    service = Muster(tmp_path)
    yield service
    service.close()


@pytest.fixture
def journal(tmp_path):
    return Journal(tmp_path / "journal")
