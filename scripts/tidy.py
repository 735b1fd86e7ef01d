"""Usage: tidy.py BUILD_FOLDER SOURCE...

Runs clang-tidy on each source. Most of its time goes to headers, so the sources of one target are
checked as one file. They are pasted, not included, because some checks see only the main file.
"""

import bisect
import collections
import concurrent.futures
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

CONFIG = Path(__file__).resolve().parent.parent / ".clang-tidy"
SHARED_LINE = re.compile(r"#include |namespace \w+ = ")
BORROWED_NAME = re.compile(r"using [\w:]+::(\w+);|namespace (\w+) = ")


def group_by_flags(build: Path, sources: list[Path]) -> dict[tuple[str, ...], list[Path]]:
    """The key is the target, and then the flags that compile each source of the group."""
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): shlex.split(entry["command"]) for entry in entries}
    groups = collections.defaultdict(list)
    for source in sources:
        if source not in commands:
            sys.exit(f"{source}: no CMakeLists.txt lists it.")
        _, *flags, _, output, _, _ = commands[source]  # c++ FLAGS -o OUTPUT -c SOURCE
        target = output.partition(".dir/")[0]
        groups[(target, *flags, f"-iquote{source.parent}")].append(source)
    return groups


def paste(sources: list[Path]) -> tuple[list[str], list[int]]:
    """Returns the lines, and how many precede each source. What an earlier one has is blank."""
    lines, starts, earlier = [], [], set()
    for source in sources:
        own = source.read_text().split("\n")
        starts.append(len(lines))
        lines += ["" if line in earlier else line for line in own]
        earlier.update(filter(SHARED_LINE.match, own))
    return lines, starts


def unused_names(source: Path) -> str:
    """Once pasted, a using-declaration or alias would pass for used if another source used it."""
    text = source.read_text()
    faults = ""
    for number, line in enumerate(text.split("\n"), 1):
        if found := BORROWED_NAME.match(line):
            name = found[1] or found[2]
            if not re.search(rf"(?<![\w:]){name}\b", text.replace(line, "")):
                faults += f"{source}:{number}:1: error: '{name}' is unused\n"
    return faults


def check(flags: list[str], sources: list[Path]) -> str:
    """Returns the faults, if there are any."""
    lines, starts = paste(sources)

    def original_place(match: re.Match[str]) -> str:
        index = bisect.bisect_left(starts, int(match[1])) - 1
        return f"{sources[index]}:{int(match[1]) - starts[index]}"

    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as pasted:
        print(*lines, sep="\n", file=pasted, flush=True)
        command = ["clang-tidy-22", "--quiet", f"--config-file={CONFIG}", pasted.name, "--", *flags]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    faults = "".join(map(unused_names, sources))
    if result.returncode != 0:
        report = result.stdout or f"clang-tidy failed on {sources[0].parent}:\n{result.stderr}"
        report = re.sub(rf"{re.escape(pasted.name)}:(\d+)", original_place, report)
        faults += re.sub(r"(?m)^ *\d+ \|", "      |", report)
    return faults


def main(build: str, *names: str) -> int:
    groups = group_by_flags(Path(build), [Path(name).resolve() for name in names])
    largest_first = sorted(groups.items(), key=lambda group: -len(group[1]))
    failed = False
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        checks = [pool.submit(check, flags, sources) for (_, *flags), sources in largest_first]
        for done in concurrent.futures.as_completed(checks):
            print(done.result(), end="", flush=True)
            failed |= bool(done.result())
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
