"""Finds or builds the environment, tells the runner, and turns into the program."""

import json
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from muster._environment import cache, layer
from muster._environment.packages import Packages, SetupError

_RUNNER = 3
_GIB = 1 << 30
_LIMIT_VARIABLE = "MUSTER_ENVIRONMENT_CACHE_GIB"


def main() -> NoReturn:
    """Its arguments are a command. With none, the program is the Python host."""
    try:
        environment = _provide(Packages.parse(os.environ.pop("MUSTER_PACKAGES")))
    except (SetupError, OSError) as error:
        _tell("failed", error=str(error))
        sys.exit(1)
    _tell("installed")

    os.environ["VIRTUAL_ENV"] = str(environment)
    os.environ["PATH"] = os.pathsep.join([str(environment / "bin"), *os.get_exec_path()])
    command = sys.argv[1:]
    os.set_inheritable(_RUNNER, not command)
    # What `py_executable` gave the interpreter stands between its name and ours.
    command = command or [str(layer.python_of(environment)), *sys.orig_argv[1:-1], "muster._host"]
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")


def _provide(packages: Packages) -> Path:
    limit = _cache_limit()
    # Pods of several users may share a node's cache.
    root = Path(os.environ["MUSTER_CACHE_DIR"], f"environments-{os.getuid()}")
    entry = cache.Entry(root, [layer.describe_base(), packages.describe()])
    environment = entry.content / "venv"
    if entry.is_whole():
        return environment

    _tell("installing", progress=f"its environment is being built ({packages.summary()})")
    with entry.turn_to_build() as lock:
        if not entry.is_whole():
            from muster._environment.installers import install

            entry.build(lambda: install(packages, environment, lock))
            cache.trim(root, limit)
    return environment


def _cache_limit() -> int:
    text = os.environ.get(_LIMIT_VARIABLE) or "10"
    try:
        return int(float(text) * _GIB)
    except (ValueError, OverflowError):
        raise SetupError(f"{_LIMIT_VARIABLE} must be a number, not {text!r}") from None


def _tell(kind: str, **fields: str) -> None:
    line = json.dumps({"v": 1, "type": kind, **fields}, ensure_ascii=False) + "\n"
    with open(_RUNNER, "wb", closefd=False) as runner:
        runner.write(line.encode(errors="replace"))
