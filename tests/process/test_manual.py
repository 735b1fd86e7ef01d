"""The README's examples run as written, and the manual names only what exists."""

import contextlib
import functools
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from harness import MUSTER, PATIENCE_S, wait_for

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)
    return [text for language, text in found if language in languages]


def commands(page):
    """Each simple command of the page's shell examples, as words."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    lines += re.findall(r"^\$ (.*)", "".join(blocks(page, "console")), re.MULTILINE)
    parts = [part for line in lines for part in re.split(r"&&| \| ", re.sub("#.*", "", line))]
    return [shlex.split(part) for part in parts if part.split()[:1] in (["make"], ["muster"])]


@contextlib.contextmanager
def own_network():
    """Yields a prefix for commands that are to find the default ports free."""
    script = "ip link set lo up && echo && exec cat"
    unshare = ["unshare", "--user", "--map-root-user", "--net", "sh", "-c", script]
    with subprocess.Popen(unshare, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        yield ["nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]


def expect(muster, shell, command, shown):
    """In what is shown, `...` stands for anything."""
    pattern = ".*".join(map(re.escape, shown.strip().split("...")))
    seen = [""]

    def matches():
        result = muster.run(*shell, command, check=False)
        seen[0] = result.stdout + result.stderr
        return re.fullmatch(pattern, seen[0].strip(), re.DOTALL)

    wait_for(matches, lambda: f"`{command}` to print\n{shown}\nand not\n{seen[0]}")


def test_the_readmes_examples_run(muster):
    readme = ROOT / "README.md"
    for text in blocks(readme, "python", "yaml"):
        muster.write(re.match(r"# (\S+)\n", text)[1], text)
    (run,) = [words for words in commands(readme) if words[:2] == ["muster", "run"]]
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(readme, "console")), re.M)
    assert steps

    del muster.env["MUSTER_ADDRESS"], muster.env["MUSTER_TOKEN"]
    muster.env["PATH"] = f"{Path(MUSTER).parent}:{muster.env['PATH']}"
    with own_network() as inside:
        service = subprocess.Popen([*inside, *run], cwd=muster.folder, env=muster.env)
        try:
            for command, shown in steps:
                expect(muster, [*inside, "bash", "-c"], command, shown)
        finally:
            service.send_signal(signal.SIGINT)
            assert service.wait(PATIENCE_S) == 0


@functools.cache
def help_of(*words):
    result = subprocess.run([MUSTER, *words, "--help"], capture_output=True, text=True, check=True)
    return result.stdout


@each_page
def test_commands_and_their_options_exist(page):
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    for program, first, *rest in commands(page):
        if program == "make":
            assert first in targets
            continue
        path = [first, rest[0]] if first in ("kube", "node", "schema") else [first]
        assert re.search(rf"^\s+{path[-1]}\s", help_of(*path[:-1]), re.MULTILINE), path
        for option in re.findall(r"(?<!\S)--?[a-z][\w-]*", " ".join(rest)):
            assert re.search(rf"{option}\b", help_of(*path)), (path, option)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
