import pytest

from harness import Muster


@pytest.fixture
def muster(tmp_path):
    """A Muster that is not yet running. Afterwards it is stopped, and must leave no process."""
    service = Muster(tmp_path)
    yield service
    service.close()
