"""Tells the runner where a start that takes long has got to."""

import os
import sys
import threading
import traceback
from types import FrameType
from typing import Any

from muster._host.channel import Channel
from muster._host.failures import is_ours
from muster.serve import _process

_FIRST_PAUSE_S = 3.0
_LONGEST_PAUSE_S = 10.0
_MAX_FRAMES = 30

# By the function of ours that calls it.
_STAGES = {
    "load_application": "the import",
    "construct": "the constructor",
    "_reconfigure": "reconfigure",
    "check_health": "the first health check",
}


def watch_start(channel: Channel) -> None:
    """Native code that keeps the GIL silences this. A signal or faulthandler would get past that,
    but may break what it interrupts."""
    threading.Thread(target=_watch, args=(channel,), name="muster-start", daemon=True).start()


def _watch(channel: Channel) -> None:
    pause_s = _FIRST_PAUSE_S
    while not channel.has_answered.wait(pause_s):
        pause_s = min(1.5 * pause_s, _LONGEST_PAUSE_S)
        stack = _main_stack()
        if not _stage(stack):
            stack = next(filter(_stage, _suspended_stacks()), stack)
        theirs = [frame for frame in stack if not is_ours(frame)][-_MAX_FRAMES:]
        channel.send_progress(
            progress=_describe(_stage(stack) or "its start", theirs),
            stack="".join(traceback.format_list(theirs)).rstrip(),
        )


def _main_stack() -> list[traceback.FrameSummary]:
    frame = sys._current_frames()[threading.main_thread().ident or 0]
    return traceback.extract_stack(frame)


def _suspended_stacks() -> list[list[traceback.FrameSummary]]:
    if _process.loop is None:
        return []
    import asyncio  # An import job has no other use for it.

    return [_awaited_by(task.get_coro()) for task in asyncio.all_tasks(_process.loop)]


def _awaited_by(coroutine: Any) -> list[traceback.FrameSummary]:
    frames: list[tuple[FrameType, int]] = []
    while frame := getattr(coroutine, "cr_frame", None):
        frames.append((frame, frame.f_lineno))
        coroutine = coroutine.cr_await
    return traceback.StackSummary.extract(iter(frames))


def _stage(stack: list[traceback.FrameSummary]) -> str:
    return next((_STAGES[f.name] for f in stack if is_ours(f) and f.name in _STAGES), "")


def _describe(stage: str, stack: list[traceback.FrameSummary]) -> str:
    """Names the innermost line of the application's own, as opposed to a library's."""
    libraries = (os.path.dirname(os.__file__), "<frozen")
    for frame in reversed(stack):
        if not frame.filename.startswith(libraries) and "-packages" not in frame.filename:
            place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
            return f"{stage} has not returned, and is at {place} in {frame.name}"
    return f"{stage} has not returned"
