"""Runs pip or uv, whichever is asked for or else is there."""

import collections
import contextlib
import dataclasses
import functools
import importlib.metadata
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path

from muster._environment import layer
from muster._environment.packages import Packages, SetupError

_LINES_KEPT = 40
_MAX_LINE_BYTES = 2000

_CHOOSES_TORCH = re.compile(r"torch\s*(\[.*\])?\s*\(?[<>=!~]", re.IGNORECASE)
_CHOOSES_FILES = re.compile(r"--hash|^torch\s*@|(^|/)torch-\d[^/]*\.whl", re.IGNORECASE)
_TORCH_IS_KEPT = "Muster keeps the interpreter's PyTorch. To have another, list torch==VERSION."

# An image may set these, which would send the packages elsewhere.
_DIVERSIONS = ("PIP_PREFIX", "PIP_ROOT", "PIP_TARGET")

# Their own caches have no bound.
_SETTINGS = {
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_CACHE_DIR": "1",
    "PIP_NO_INPUT": "1",
    "PIP_USER": "0",
    "UV_NO_CACHE": "1",
}


@dataclasses.dataclass(frozen=True)
class _Installer:
    name: str
    command: list[str]  # Takes `install` or `check`.


def install(packages: Packages, environment: Path, lock: int) -> None:
    """Makes `environment`, and keeps its scratch files beside it."""
    python = str(layer.python_of(environment))
    installer = _choose(packages.installer, python)
    scratch = environment.with_name("scratch")
    scratch.mkdir()
    requirements = scratch / "requirements.txt"
    requirements.write_text(packages.as_file(), encoding="utf-8")
    variables = {name: value for name, value in os.environ.items() if name not in _DIVERSIONS}
    variables |= _SETTINGS | {"TMPDIR": str(scratch), "UV_PYTHON": python}
    run = functools.partial(_run, installer, variables, lock)

    layer.create(environment)
    is_uv = installer.name == "uv"
    with layer.base_shown_to_uv(environment) if is_uv else contextlib.nullcontext():
        pin = _pin_torch(packages, scratch / "torch.txt", run)
        try:
            run(["install", "-r", requirements.as_uri(), *pin, *packages.install_options])
        except SetupError as error:
            if pin and "torch" in str(error):
                raise SetupError(f"{error}{_TORCH_IS_KEPT}") from None
            raise
        if packages.check:
            run(["check"])
    layer.adopt_scripts(environment)
    shutil.rmtree(scratch)


def _pin_torch(packages: Packages, file: Path, run: Callable[[list[str]], None]) -> list[str]:
    """The arguments that keep the interpreter's PyTorch, unless another is asked for by name.

    Without them the newest torchvision, say, would bring the newest PyTorch in place of the build
    that suits the image's drivers.
    """
    try:
        file.write_text(f"torch=={importlib.metadata.version('torch')}\n")
    except importlib.metadata.PackageNotFoundError:
        return []
    lines = packages.all_lines()
    if any(_CHOOSES_FILES.search(line) for line in lines):
        return []
    pin = ["-c", file.as_uri()]
    if versions := list(filter(_CHOOSES_TORCH.match, lines)):
        try:
            run(["install", "--quiet", "--no-index", "--no-deps", *pin, *versions])
        except SetupError:
            print("So the interpreter's PyTorch will not do, and another goes over it.", flush=True)
            return []
    return pin


def _choose(wanted: str, python: str) -> _Installer:
    for find in (_find_uv, _find_pip) if wanted == "uv" else (_find_pip, _find_uv):
        if installer := find(python):
            return installer
    raise SetupError(
        f"{sys.executable} has no pip, and there is no uv on the PATH. Install either, or install "
        "the packages beforehand and leave them out of the runtime_env."
    )


def _find_pip(python: str) -> _Installer | None:
    if (pip := importlib.util.find_spec("pip")) and pip.origin:
        # This script finds its pip even where the layer's interpreter would not.
        script = Path(pip.origin).with_name("__pip-runner__.py")
        return _Installer(
            "pip", [python, str(script)] if script.exists() else [python, "-m", "pip"]
        )
    for wheel in Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl"):
        return _Installer("pip", [python, str(wheel / "pip")])
    return None


def _find_uv(_python: str) -> _Installer | None:
    search = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    program = shutil.which("uv", path=search)
    return _Installer("uv", [program, "pip"]) if program else None


def _run(installer: _Installer, variables: dict[str, str], lock: int, arguments: list[str]) -> None:
    """Its output goes to the log, and the end of it into the error."""
    last: collections.deque[bytes] = collections.deque(maxlen=_LINES_KEPT)
    with subprocess.Popen(
        [*installer.command, *arguments],
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=[lock],
    ) as process:
        assert process.stdout is not None
        while line := process.stdout.readline(_MAX_LINE_BYTES):
            os.write(sys.stdout.fileno(), line)
            last.append(line)
    if process.returncode != 0:
        status = process.returncode
        how = f"exited with status {status}" if status > 0 else f"was killed by signal {-status}"
        output = b"".join(last).decode(errors="replace")
        raise SetupError(f"{installer.name} {arguments[0]} {how}:\n{output}")
