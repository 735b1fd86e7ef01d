"""Makes the test process a driver of a real Muster."""

import contextlib
import subprocess
import sys
import textwrap

import pytest

import muster as ray
from harness import PATIENCE_S, Muster, wait_for


def get(refs):
    return ray.get(refs, timeout=PATIENCE_S)


def node_spec(name, labels=None, **resources):
    return {"name": name, "resources": resources, "labels": labels or {}}


@contextlib.contextmanager
def driving(muster, **arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MUSTER_TOKEN", muster.token)
        with ray.init(muster.env["MUSTER_ADDRESS"], **arguments):
            yield muster


def shared_service(*nodes, drive=True):
    """Makes a fixture: one Muster for a whole file, and with `drive` one session in it too."""

    @pytest.fixture(scope="module", autouse=True)
    def service(tmp_path_factory):
        with contextlib.closing(Muster(tmp_path_factory.mktemp("service"))) as muster:
            muster.start(nodes=nodes)
            with driving(muster) if drive else contextlib.nullcontext():
                yield muster

    return service


def wait_until_all_is_free():
    wait_for(
        lambda: ray.available_resources() == ray.cluster_resources(),
        lambda: f"all resources to be free, not just {ray.available_resources()}",
    )


def wait_for_text(capsys, stream, text):
    """Returns all that was printed to "out" or "err" until it appeared."""
    seen = []

    def has_appeared():
        seen.append(getattr(capsys.readouterr(), stream))
        return text in "".join(seen)

    wait_for(has_appeared, lambda: f"{text!r} in {''.join(seen)!r}")
    return "".join(seen)


@contextlib.contextmanager
def script(muster, body):
    """Starts a driver of its own, in a folder below the current one."""
    prelude = "import os, sys, time\nimport muster as ray\n"
    name = muster.write("scripts/main.py", prelude + textwrap.dedent(body))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-u", name]
    with subprocess.Popen(command, cwd=muster.folder, env=muster.env, text=True, **pipes) as child:
        try:
            yield child
        finally:
            child.kill()


def run_script(muster, body):
    """Returns its output and its errors."""
    with script(muster, body) as child:
        output, errors = child.communicate(timeout=2 * PATIENCE_S)
    assert child.returncode == 0, output + errors
    return output, errors
