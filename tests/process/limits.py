"""Caps on what a process may use, and readings of what it has used."""

import contextlib
import functools
import math
import re
import resource
from pathlib import Path

import psutil

import muster

MIB = 1 << 20


@functools.cache
def sanitized():
    """A sanitizer reserves terabytes and holds back what is freed, so memory then says nothing."""
    program = Path(muster.__file__).with_name("_native") / "muster"
    return re.search(rb"__[at]san_init", program.read_bytes()) is not None


def peak_memory(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) << 10


@contextlib.contextmanager
def growing_by_less_than(most, pid):
    """Fails if the most memory that the process ever held rises that much."""
    before = peak_memory(pid)
    yield
    assert sanitized() or peak_memory(pid) - before < most


@contextlib.contextmanager
def capped(pid, kind, most):
    process = psutil.Process(pid)
    usual = process.rlimit(kind)
    process.rlimit(kind, (most, usual[1]))
    try:
        yield
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.rlimit(kind, usual)


@contextlib.contextmanager
def rationed(pid, memory, cpu_s):
    """The process dies if it comes to hold that much memory, or uses that much more CPU time."""
    used_s = math.ceil(sum(psutil.Process(pid).cpu_times()[:2]))
    with contextlib.ExitStack() as caps:
        caps.enter_context(capped(pid, resource.RLIMIT_CPU, used_s + cpu_s))
        if not sanitized():
            caps.enter_context(capped(pid, resource.RLIMIT_DATA, memory))
        yield


def rationing(memory, cpu_s):
    """The same for a command that follows these words."""
    return ["prlimit", f"--cpu={cpu_s}", *([] if sanitized() else [f"--data={memory}"])]
