"""Prints what the job's workers print, each line marked with its source."""

import contextlib
import sys

from muster._tasks.control import Fields

_LONGEST_LINE = 1 << 16
_MOST_UNFINISHED_LINES = 1024


class Output:
    def __init__(self) -> None:
        self._unfinished: dict[str, str] = {}  # By mark, the oldest first.

    def on_output(self, fields: Fields) -> None:
        worker = fields["worker"]
        mark = f"({fields['class_name'] or 'task'} pid={worker['pid']}, node={worker['node']})"
        text = self._unfinished.pop(mark, "")
        if fields["skipped"]:
            text += f"[{fields['skipped']:,} bytes are only in the log worker-{worker['id']}]\n"
        *lines, rest = (text + fields["text"]).split("\n")
        if len(rest) > _LONGEST_LINE:
            lines.append(rest)
        elif rest:
            self._unfinished[mark] = rest
        _print(mark, lines)
        if len(self._unfinished) > _MOST_UNFINISHED_LINES:
            self.flush()

    def flush(self) -> None:
        for mark, rest in self._unfinished.items():
            _print(mark, [rest])
        self._unfinished.clear()


def _print(mark: str, lines: list[str]) -> None:
    with contextlib.suppress(OSError, ValueError):  # The script may have closed its output.
        print("".join(f"{mark} {line}\n" for line in lines), end="", file=sys.stdout, flush=True)
