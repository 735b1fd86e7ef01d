"""A virtual environment that lies over this interpreter's packages.

`venv --system-site-packages` would skip them when this interpreter is in a virtual environment
itself. So the layer names their folders in a `.pth` file, which puts them after its own.
"""

import contextlib
import os
import re
import shutil
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

_STAND_IN = "muster-stand-in"


def python_of(environment: Path) -> Path:
    return environment / "bin" / "python"


def describe_base() -> list[object]:
    """The interpreter and the versions of its packages, on which a layer relies."""
    names = [name for entry in sys.path if os.path.isdir(entry) for name in os.listdir(entry)]
    packages = sorted(name for name in names if name.endswith((".dist-info", ".egg-info")))
    return [sys.version, sys.prefix, _base_folders(), packages]


def create(environment: Path) -> None:
    import venv

    venv.create(environment, symlinks=True)
    # Unlike bare paths, these lines also honour the `.pth` files of editable installs there.
    lines = [f"import site; site.addsitedir({folder!a})\n" for folder in _base_folders()]
    (_packages_of(environment) / "~base.pth").write_text("".join(lines))
    with contextlib.suppress(FileNotFoundError):
        shutil.copy(Path(sys.prefix, "pip.conf"), environment)


def adopt_scripts(environment: Path) -> None:
    """So that a command such as `vllm`, installed below the layer, sees the layer too."""
    for script in Path(sysconfig.get_path("scripts")).glob("*"):
        copy = environment / "bin" / script.name
        with contextlib.suppress(PermissionError, IsADirectoryError, FileNotFoundError):
            with script.open("rb") as file:
                if os.path.lexists(copy) or not re.fullmatch(
                    rb"#!.*/python[\d.]*\n", file.readline(1024)
                ):
                    continue
                copy.write_bytes(b"#!/usr/bin/env python\n" + file.read())
            copy.chmod(0o755)


@contextlib.contextmanager
def base_shown_to_uv(environment: Path) -> Iterator[None]:
    """uv looks only in the layer, and would install a second PyTorch over the first.

    So while it works, each package below has a stand-in there: its metadata, with no code. uv
    keeps the stand-ins that satisfy the requirements, and replaces the others.
    """
    from importlib.metadata import distributions

    packages = _packages_of(environment)
    seen = set()
    # The copies that Muster brings into a Pod are not the interpreter's.
    for each in distributions(path=[entry for entry in sys.path if Path(entry).name != "_vendor"]):
        metadata = each.metadata
        name = re.sub(r"[-_.]+", "_", "".join(metadata.get_all("Name", []))).lower()
        if not name or name in seen or "Version" not in metadata:
            continue
        seen.add(name)
        lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {each.version}"]
        lines += [f"Provides-Extra: {extra}" for extra in metadata.get_all("Provides-Extra", [])]
        lines += [f"Requires-Dist: {requirement}" for requirement in each.requires or []]
        folder = packages / f"{name}-{each.version}.dist-info"
        files = {"METADATA": "\n".join(lines) + "\n", _STAND_IN: ""}
        files["RECORD"] = "".join(f"{folder.name}/{file},,\n" for file in [*files, "RECORD"])
        folder.mkdir()
        for file, text in files.items():
            (folder / file).write_text(text, encoding="utf-8")
    yield
    for mark in list(packages.glob(f"*.dist-info/{_STAND_IN}")):
        shutil.rmtree(mark.parent)


def _base_folders() -> list[str]:
    known = {*site.getsitepackages(), site.getusersitepackages()}
    return [entry for entry in sys.path if entry in known]


def _packages_of(environment: Path) -> Path:
    return next(environment.glob("lib/*/site-packages"))
