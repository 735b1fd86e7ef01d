"""Each way to install Muster gives one that works in a fresh environment, outside the checkout."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import harness

pytestmark = pytest.mark.packaging

CHECKOUT = Path(__file__).resolve().parents[2]
PROGRAMS = ["muster/_native/muster", "muster/_native/muster-runner"]
C_LIBRARY = re.compile(r"lib(c|m|dl|pthread|rt)\.so\.\d+|ld-linux.*")

APP = """
    import muster
    from muster import serve

    @serve.deployment
    def where():
        return muster.__file__

    app = where.bind()
"""


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run("make", "-C", CHECKOUT, "wheel", f"DIST={folder}")
    (built,) = folder.iterdir()
    return built


@pytest.fixture(params=["wheel", "git"])
def environment(request, tmp_path):
    if request.param == "wheel":
        source = request.getfixturevalue("wheel")
    elif (CHECKOUT / ".git").exists():
        source = f"git+{CHECKOUT.as_uri()}"
    else:
        pytest.skip("this source tree is not a git repository")
    folder = tmp_path / "environment"
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", source)
    return folder


def test_an_installed_muster_serves(environment, muster, monkeypatch):
    monkeypatch.setattr(harness, "MUSTER", str(environment / "bin/muster"))
    muster.env.pop("PYTHONPATH", None)
    muster.env.pop("MUSTER_PYTHON", None)
    muster.write("hello.py", APP)

    muster.start("hello:app")
    muster.wait_for_status()

    assert Path(muster.get().text).is_relative_to(environment)
    assert all(Path(process.exe()).is_relative_to(environment) for process in natives(muster))
    script = "from importlib.metadata import version; print(version('muster-serve'))"
    version = run(environment / "bin/python", "-c", script).strip()
    assert version in muster.cli("--version").stdout.split()


def natives(muster):
    found = [process for process in muster.processes() if "muster" in Path(process.exe()).name]
    assert found
    return found


def test_the_wheel_has_two_stripped_programs_that_need_only_the_c_library(wheel, tmp_path):
    assert re.fullmatch(r"muster_serve-[\d.]+-py3-none-linux_\w+\.whl", wheel.name)
    with zipfile.ZipFile(wheel) as archive:
        assert sorted(name for name in archive.namelist() if "_native" in name) == PROGRAMS
        archive.extractall(tmp_path, PROGRAMS)

    for program in PROGRAMS:
        headers = run("readelf", "--dynamic", "--sections", tmp_path / program)
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", headers)
        assert [name for name in needed if not C_LIBRARY.fullmatch(name)] == []
        assert ".symtab" not in headers
