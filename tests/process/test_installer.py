"""The installer that a runner starts, with this test in the runner's place."""

import concurrent.futures
import dataclasses
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import PATIENCE_S, wait_for
from wheels import make_interpreter, write_wheel

# An installer that has a turn but never ends: it waits for this project to say what it needs.
STUCK_BACKEND = """
import os, pathlib, time
def build_wheel(*arguments, **named):
    pathlib.Path(os.environ["BEGAN"]).touch()
    time.sleep(600)
"""


@dataclasses.dataclass
class Outcome:
    printed: str
    messages: list

    @property
    def built(self):
        return "installing" in [message["type"] for message in self.messages]

    @property
    def error(self):
        return self.messages[-1]["error"]


@dataclasses.dataclass
class Bench:
    python: Path
    wheels: Path
    folder: Path
    variables: dict

    def start(self, requirements, command, installer="uv", check=False):
        packages = {
            "requirements": ["--no-index", f"--find-links {self.wheels}", *requirements],
            "installer": installer,
            "install_options": [],
            "check": check,
        }
        reporting_on_stderr = ["sh", "-c", 'exec "$@" 3>&2 2>&1', "sh"]
        return subprocess.Popen(
            [*reporting_on_stderr, self.python, "-m", "muster._environment", *command],
            cwd=self.folder,
            env=self.variables | {"MUSTER_PACKAGES": json.dumps(packages)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def run(self, requirements, code="pass", command=None, **options):
        process = self.start(requirements, command or ["python", "-c", code], **options)
        printed, told = process.communicate(timeout=2 * PATIENCE_S)
        return Outcome(printed, [json.loads(line) for line in told.splitlines()])

    def versions(self, requirements, *modules, **options):
        """For each module, its version and whether it is the layer's."""
        each = "[(m := __import__(name)).VERSION, m.__file__.startswith(__import__('sys').prefix)]"
        code = f"print(__import__('json').dumps([{each} for name in {modules}]))"
        outcome = self.run(requirements, code, **options)
        assert outcome.messages[-1]["type"] == "installed", outcome.printed
        return json.loads(outcome.printed.splitlines()[-1])

    def entries(self):
        return sorted(
            Path(
                self.variables["MUSTER_CACHE_DIR"],
            ).glob("environments-*/*")
        )


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """A virtual environment with no pip, whose `torch` is a build that no index has."""
    root = tmp_path_factory.mktemp("image")
    own = write_wheel(root / "own", "torch", "2.0+gpu", requires=["small"])
    tool = write_wheel(
        root / "own", "tool", "1", code="def main(): import plain; print('seen')", script=True
    )
    small = write_wheel(root / "wheels", "small", "1")
    write_wheel(root / "wheels", "small", "2")
    write_wheel(root / "wheels", "torch", "3.0")
    write_wheel(root / "wheels", "plain", "1")
    write_wheel(root / "wheels", "model", "1", requires=["torch>=2", "small>=2"])
    write_wheel(root / "wheels", "vision", "1", requires=["torch==2.0"])
    write_wheel(root / "wheels", "vision", "2", requires=["torch==3.0"])
    return make_interpreter(root / "venv", own, tool, small), root / "wheels"


@pytest.fixture
def bench(image, tmp_path):
    folder = tmp_path / "a project"
    folder.mkdir()
    (folder / "subprocess.py").write_text("raise SystemExit('the application has its own')")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "uv").symlink_to(Path(sys.executable).with_name("uv"))
    search = f"{tmp_path / 'bin'}:/usr/bin:/bin"
    return Bench(*image, folder, {"PATH": search, "MUSTER_CACHE_DIR": str(tmp_path / "cache")})


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_packages_lie_over_those_that_are_there(bench, installer):
    (bench.folder / "deps").mkdir()
    (bench.folder / "deps" / "all.txt").write_text("\ufeff# Saved on Windows\r\n-r inner.txt\r\n")
    (bench.folder / "deps" / "inner.txt").write_text("model\nvision\ntorch>=2  # Any.\n")
    modules = "torch", "small", "vision"
    found = bench.versions(["-r deps/all.txt"], *modules, installer=installer)
    assert found == [["2.0+gpu", False], ["2", True], ["1", True]]
    (layer,) = bench.entries()[0].glob("content/venv/lib/*/site-packages")
    assert sorted(path.name for path in layer.glob("*.dist-info")) == [
        "model-1.dist-info",
        "small-2.dist-info",
        "vision-1.dist-info",
    ]
    below = subprocess.check_output([bench.python, "-c", "import small; print(small.VERSION)"])
    assert below == b"1\n"


def test_pytorch_gives_way_only_to_a_version_that_is_asked_for_by_name(bench):
    assert "To have another, list torch==VERSION" in bench.run(["vision==2"]).error
    assert bench.versions(["vision==2", "torch==3.0"], "torch") == [["3.0", True]]


def test_a_script_below_the_layer_sees_the_layer(bench):
    assert bench.run(["plain"], command=["tool"]).printed.endswith("seen\n")


def test_concurrent_starts_share_one_build(bench):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(lambda _: bench.run(["plain"], "import plain"), range(4)))
    assert all(outcome.messages[-1]["type"] == "installed" for outcome in outcomes)
    assert sum("Installed 1 package" in outcome.printed for outcome in outcomes) == 1
    assert not bench.run(["plain"]).built


def test_content_decides_what_is_built_again(bench, tmp_path):
    requirements = ["-r ${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}/requirements.txt"]
    (bench.folder / "requirements.txt").write_text("./plain-1-py3-none-any.whl")
    write_wheel(bench.folder, "plain", "1", code="WORD = 'first'")
    assert bench.run(requirements).built

    bench.folder = bench.folder.rename(tmp_path / "next snapshot")
    assert not bench.run(requirements).built
    write_wheel(bench.folder, "plain", "1", code="WORD = 'second'")
    assert bench.run(requirements, "import plain; print(plain.WORD)").printed.endswith("second\n")


def test_a_failure_has_the_installers_cause_and_keeps_nothing(bench):
    error = bench.run(["absent==7"]).error
    assert "uv install exited with status 1" in error
    assert "absent" in error
    assert not list(bench.entries()[0].glob("content"))


def test_the_check_finds_a_conflict(bench):
    (bench.folder / "uv.toml").write_text("[pip]\nno-deps = true\n")
    assert "requires `small>=2`" in bench.run(["model"], check=True).error


def test_a_killed_build_is_not_taken_for_whole(bench, tmp_path):
    project = bench.folder / "stuck"
    project.mkdir()
    (project / "backend.py").write_text(STUCK_BACKEND)
    (project / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )
    for attempt in range(2):
        bench.variables["BEGAN"] = str(began := tmp_path / f"began {attempt}")
        with bench.start(["./stuck"], ["true"]) as process:
            try:
                wait_for(began.exists, "the build to begin")
            finally:
                os.killpg(process.pid, signal.SIGKILL)
    (unfinished,) = bench.entries()

    def is_swept():
        number = len(bench.entries())
        bench.run([f"plain<{number + 2}"])
        return not unfinished.exists()

    wait_for(is_swept, "the next build to sweep it away")


def test_the_cache_is_bounded_but_keeps_what_is_in_use(bench):
    bench.variables["MUSTER_ENVIRONMENT_CACHE_GIB"] = "0"
    code = "input(); import plain; print('still there')"
    with bench.start(["plain"], ["python", "-c", code]) as in_use:
        assert [json.loads(in_use.stderr.readline())["type"] for _ in range(2)][-1] == "installed"
        (kept,) = bench.entries()
        bench.run(["small==2"])
        (idle,) = set(bench.entries()) - {kept}
        bench.run(["model"])
        assert idle not in bench.entries()
        assert in_use.communicate("\n")[0].endswith("still there\n")
