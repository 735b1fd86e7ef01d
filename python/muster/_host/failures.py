"""Turns an exception into text for the user."""

import os
import traceback

import muster

_OUR_FILES = (os.path.dirname(muster.__file__) + os.sep, "<frozen importlib", "<frozen runpy")


def is_ours(frame: traceback.FrameSummary) -> bool:
    return frame.filename.startswith(_OUR_FILES)


def describe_failure(error: BaseException) -> str:
    """The traceback without Muster's frames, so that it starts at the user's."""
    summary = traceback.TracebackException.from_exception(error)
    summary.stack[:] = [frame for frame in summary.stack if not is_ours(frame)]
    return "".join(summary.format()).rstrip()
