import subprocess

import pytest

from harness import MUSTER, Muster
from task_helpers import Journal

pytest.register_assert_rewrite("gateway_rig", "pod_rig")


@pytest.fixture
def muster(tmp_path):
    """A Muster that is not yet running. Afterwards it is stopped, and must leave no process."""
    service = Muster(tmp_path)
    yield service
    service.close()


@pytest.fixture(scope="module")
def shared_muster(tmp_path_factory):
    """The same, for all tests of a file. It is stopped even if what sets it up fails."""
    service = Muster(tmp_path_factory.mktemp("shared"))
    yield service
    service.close()


@pytest.fixture
def in_background(muster, tmp_path):
    """Starts a command, and gives its process and a function for all that it has printed."""
    started = []

    def start(*arguments):
        path = tmp_path / f"background-{len(started)}.out"
        with path.open("wb") as output:
            options = {"cwd": muster.folder, "env": muster.env, "stdout": output, "stderr": output}
            started.append(subprocess.Popen([MUSTER, *arguments], **options))
        return started[-1], path.read_text

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def journal(tmp_path):
    return Journal(tmp_path / "journal")
