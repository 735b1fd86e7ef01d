"""Folders that are built once, shared between processes, and evicted only when nobody uses them.

An entry is ROOT/DIGEST. Each user holds a shared lock on that folder until it exits, and an
eviction takes an exclusive one. Builders take turns on `build.lock`. The file `whole` is written
last and removed first; it holds the size, and its time is that of the latest use.
"""

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

MAX_ENTRIES = 100


class Entry:
    """In use from now until the end of this process, through any `exec`."""

    def __init__(self, root: Path, description: object) -> None:
        self._folder = root / hashlib.sha256(json.dumps(description).encode()).hexdigest()[:32]
        self._mark = self._folder / "whole"
        self.content = self._folder / "content"
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        while (lock := _lock(self._folder, fcntl.LOCK_SH)) is None:
            self._folder.mkdir(exist_ok=True)
        os.set_inheritable(lock, True)

    def is_whole(self) -> bool:
        """Counts as a use."""
        try:
            os.utime(self._mark)
        except FileNotFoundError:
            return False
        return True

    @contextlib.contextmanager
    def turn_to_build(self) -> Iterator[int]:
        """Yields the lock. A child that is given it keeps the turn if this process is killed."""
        with open(self._folder / "build.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield lock.fileno()

    def build(self, fill: Callable[[], object]) -> None:
        """`fill` works in `content` itself, since a virtual environment cannot be moved."""
        if self.content.exists():
            shutil.rmtree(self.content)
        self.content.mkdir()
        try:
            fill()
            draft = self._mark.with_suffix(".draft")
            draft.write_text(str(sum(map(_sync, _walk(self.content)))))
            _sync(draft)
            draft.rename(self._mark)
        except BaseException:
            shutil.rmtree(self.content, ignore_errors=True)
            raise


def trim(root: Path, max_bytes: int) -> None:
    """Evicts unfinished entries, and then the least recently used while there is too much."""
    whole = []
    for folder in root.iterdir():
        mark = folder / "whole"
        try:
            whole.append((mark.stat().st_mtime, int(mark.read_text()), folder))
        except (OSError, ValueError):
            _evict(folder)
    count, total = len(whole), sum(size for _, size, _ in whole)
    for _, size, folder in sorted(whole):
        if (total > max_bytes or count > MAX_ENTRIES) and _evict(folder):
            count, total = count - 1, total - size


def _evict(folder: Path) -> bool:
    try:
        lock = _lock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:  # It is in use, or is not ours.
        return False
    if lock is not None:
        (folder / "whole").unlink(missing_ok=True)
        os.fsync(lock)
        shutil.rmtree(folder, ignore_errors=True)
        os.close(lock)
    return True


def _lock(folder: Path, how: int) -> int | None:
    """None if the folder is not there, or was evicted during the wait."""
    with contextlib.ExitStack() as undo, contextlib.suppress(FileNotFoundError):
        lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        undo.callback(os.close, lock)
        fcntl.flock(lock, how)
        if os.path.samestat(os.fstat(lock), folder.stat()):
            undo.pop_all()
            return lock
    return None


def _walk(root: Path) -> Iterator[Path]:
    for folder, _, files in os.walk(root):
        yield from (path for name in files if not (path := Path(folder, name)).is_symlink())
        yield Path(folder)


def _sync(path: Path) -> int:
    """So that not even a power cut leaves a part behind a mark. Returns the size."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        return os.fstat(descriptor).st_size
    finally:
        os.close(descriptor)
