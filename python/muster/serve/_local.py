"""The Muster that a script starts for itself when none runs. It ends with the script."""

import atexit
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from muster._cli import NATIVE_PROGRAM
from muster.serve._client import Client
from muster.serve._polling import polls
from muster.serve.config import HTTPOptions
from muster.serve.exceptions import RayServeException

_START_TIMEOUT_S = 60


class _LocalMuster:
    def __init__(self, control_port: int, http: HTTPOptions) -> None:
        self._owner = os.getpid()
        self._folder = Path(tempfile.mkdtemp(prefix="muster-"))
        self._output = self._folder / "output"
        flags = {
            "state-dir": self._folder / "state",
            "host": http.host,
            "port": http.port,
            "control-port": control_port,
            "owner-pid": self._owner,
        }
        with self._output.open("wb") as output:
            self._process = subprocess.Popen(
                [NATIVE_PROGRAM, "run", "--quiet", *(f"--{k}={v}" for k, v in flags.items())],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={"MUSTER_PYTHON": sys.executable, **os.environ},
                start_new_session=True,  # Ctrl-C is the script's to handle.
            )

    def wait_until_up(self, client: Client) -> None:
        for _ in polls(_START_TIMEOUT_S):
            has_exited = self._process.poll() is not None
            if client.is_running():  # Perhaps another script's, which won the race for the port.
                return
            if has_exited:
                break
        output = self._output.read_text(errors="replace").strip()
        raise RayServeException(f"Muster did not start: {output or 'it gave no reason'}")

    def stop(self) -> None:
        if os.getpid() != self._owner:  # A forked child inherits the exit hook.
            return
        self._process.send_signal(signal.SIGTERM)
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)


_lock = threading.RLock()
_started: list[_LocalMuster] = []  # One at most.


def ensure_running(client: Client, http: HTTPOptions) -> bool:
    """Says whether it had to start Muster."""
    with _lock:
        if client.is_running():
            return False
        if not client.is_local:
            raise RayServeException(f"no Muster answers at {client.address}")
        stop()
        muster = _LocalMuster(client.port, http)
        _started.append(muster)
        try:
            muster.wait_until_up(client)
        except BaseException:
            stop()
            raise
        return True


@atexit.register
def stop() -> None:
    """Stops the Muster that this process started, if any, and removes its state."""
    with _lock:
        for muster in _started:
            muster.stop()
        _started.clear()
