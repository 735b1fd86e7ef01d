"""The `muster` console script, which only hands over to the native program."""

# Every command pays for what is imported here.
import os
import signal
import sys

NATIVE_PROGRAM = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_native", "muster")


def main() -> None:
    os.environ.setdefault("MUSTER_PYTHON", sys.executable)
    # Python ignores these, and exec would pass that on.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.execv(NATIVE_PROGRAM, [NATIVE_PROGRAM, *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"muster: cannot run {NATIVE_PROGRAM}: {error.strerror}; reinstall muster-serve")
