"""What a `runtime_env` wants installed, and all that decides the result."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

# Ray's name for the application's folder, within a requirement.
_FOLDER_VARIABLE = "RAY_RUNTIME_ENV_CREATE_WORKING_DIR"

_OPTION = re.compile(r"(-[rcfe]|--requirement|--constraint|--find-links|--editable)[\s=]*(.+)")
_FILE = re.compile(r"[./].*|.*/.*|.*\.(whl|zip|tar\.gz)")
_NAMES_SHOWN = 3


class SetupError(Exception):
    """Its text is for the user."""


@dataclasses.dataclass(frozen=True)
class Packages:
    requirements: list[str]
    installer: str
    install_options: list[str]
    check: bool

    @staticmethod
    def parse(text: str) -> Packages:
        fields = json.loads(text)
        os.environ.setdefault(_FOLDER_VARIABLE, os.getcwd())
        lines = "\n".join(fields["requirements"]).splitlines()
        options = list(map(_expand, fields["install_options"]))
        return Packages(lines, fields["installer"], options, fields["check"])

    def summary(self) -> str:
        """Only names, since an address may hold a password."""
        found = (re.match(r"[A-Za-z][\w.-]*(?![\w.:/+-])", line) for line in self.requirements)
        names = [name[0] for name in found if name][:_NAMES_SHOWN]
        if not names:
            return f"{self.installer} installs its requirements"
        rest = " and more" if len(self.requirements) > len(names) else ""
        return f"{self.installer} installs {', '.join(names)}{rest}"

    def as_file(self) -> str:
        """A requirements file that means the same in any folder."""
        lines = []
        for line in map(_expand, self.requirements):
            option, path = _reference(line, Path.cwd())
            lines.append(f"{option} {path.as_uri()}" if path and option not in ("", "-e") else line)
        return "\n".join(lines) + "\n"

    def all_lines(self) -> list[str]:
        """With those of the files that they include, and without comments."""
        items = _describe_lines(self.requirements, Path.cwd(), set())
        return [_bare(item) for item in items if isinstance(item, str)]

    def describe(self) -> list[object]:
        """Has the content of the files that it names and not their place, so that an edit of the
        code beside them builds nothing."""
        options = re.split(r"\s+(?=-)", " ".join(self.install_options))
        settings = sorted(
            each for each in os.environ.items() if each[0].startswith(("PIP_", "UV_"))
        )
        lines = _describe_lines(self.requirements + options, Path.cwd(), set())
        return [self.installer, self.check, settings, *lines]


def _expand(text: str) -> str:
    return re.sub(r"\$\{(\w+)\}", lambda match: os.environ.get(match[1], match[0]), text)


def _bare(line: str) -> str:
    return re.sub(r"(^|\s)#.*", "", line).strip()


def _reference(line: str, base: Path) -> tuple[str, Path | None]:
    """The line's option in its short form, or "", and the existing file or folder that it names."""
    line = _bare(line)
    if match := _OPTION.fullmatch(line):
        option, target = "-" + match[1].lstrip("-")[0], match[2].strip("'\"")
    else:
        option, target = "", re.sub(r"^[^/]*@\s*|\s*;.*|\s+--hash.*", "", line)
        if not _FILE.fullmatch(target):
            return "", None
    if target.startswith("file://"):
        target = unquote(target.removeprefix("file://"))
    if option in ("", "-e"):  # Installers look for these from the current folder.
        base, target = Path.cwd(), re.sub(r"\[[^/]*\]$", "", target)
    return option, base / target if os.path.exists(base / target) else None


def _describe_lines(lines: list[str], base: Path, seen: set[Path]) -> Iterator[object]:
    """Yields each line, and after it lists that stand for what it names."""
    for line in map(_expand, lines):
        yield line.replace(os.getcwd(), "")
        option, path = _reference(line, base)
        if path is None or (path := path.resolve()) in seen:
            continue
        seen.add(path)
        if option in ("-r", "-c"):
            yield [_digest_of_file(path)]
            inner = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
            yield from _describe_lines(inner, path.parent, seen)
        elif option == "-f" and path.is_dir():  # It may hold gigabytes, in files named by version.
            yield sorted((each.name, each.stat().st_size) for each in path.iterdir())
        elif option == "-e":
            yield [str(path)]  # The environment points there.
        else:
            yield [(str(each.relative_to(path)), _digest_of_file(each)) for each in _files(path)]


def _files(path: Path) -> Iterator[Path]:
    """Without what building a project leaves in its folder."""
    if path.is_file():
        yield path
    elif path.is_dir() and not (path / "pyvenv.cfg").exists():
        for entry in sorted(path.iterdir()):
            is_leftover = re.fullmatch(r"\..*|build|__pycache__|.*\.egg-info", entry.name)
            if not is_leftover and not (entry.is_symlink() and entry.is_dir()):
                yield from _files(entry)


def _digest_of_file(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
