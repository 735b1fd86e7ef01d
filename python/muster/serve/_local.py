"""The Muster that a script starts for itself when none runs. It ends with the script."""

import atexit
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from muster._cli import NATIVE_PROGRAM
from muster.serve._client import Client, SilentError
from muster.serve._polling import polls
from muster.serve.exceptions import RayServeException

_START_TIMEOUT_S = 60
_LAST_LINES_TIMEOUT_S = 10
_STDERR = 2


class LocalMuster:
    def __init__(self, control_port: int, options: dict[str, Any]) -> None:
        self._owner = os.getpid()
        self._folder = Path(tempfile.mkdtemp(prefix="muster-"))
        self._output = self._folder / "output"
        self._state_dir = self._folder / "state"
        self._relay: subprocess.Popen[bytes] | None = None
        config = self._folder / "start.yaml"
        config.write_text(json.dumps({"applications": [], **options}, default=os.fspath))
        command = [
            *(NATIVE_PROGRAM, "run", config, "--quiet", f"--state-dir={self._state_dir}"),
            *(f"--control-port={control_port}", f"--owner-pid={self._owner}"),
        ]
        with self._output.open("wb") as output:
            self._process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={"MUSTER_PYTHON": sys.executable, **os.environ},
                start_new_session=True,  # Ctrl-C is the script's to handle.
            )

    def wait_until_up(self, client: Client) -> None:
        for _ in polls(_START_TIMEOUT_S):
            has_exited = self._process.poll() is not None
            with contextlib.suppress(SilentError):  # It listens before it answers.
                # Perhaps another script's, which won the race for the port.
                if client.is_running():
                    return
            if has_exited:
                break
        raise RayServeException(f"Muster did not start: {self._said() or 'it gave no reason'}")

    def pass_on_warnings(self) -> None:
        if self._process.poll() is None and (text := self._said()):
            print(text, file=sys.stderr)

    def _said(self) -> str:
        text = self._output.read_text(errors="replace").strip()
        return text.replace(f"{self._folder / 'start.yaml'}:1", "serve.start")

    def show_logs(self) -> None:
        """Passes the replicas' output on to our standard error, since the logs go when we do."""
        self._relay = subprocess.Popen(
            [NATIVE_PROGRAM, "relay-logs", self._state_dir, str(self._owner)],
            stdin=subprocess.PIPE,
            stdout=_STDERR,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def stop(self) -> None:
        if os.getpid() != self._owner:  # A forked child inherits the exit hook.
            return
        self._process.send_signal(signal.SIGTERM)
        if self._process.wait() != 0:  # What it started may have outlived it.
            command = [NATIVE_PROGRAM, "shutdown", f"--state-dir={self._state_dir}"]
            subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
        self._end_relay()  # Only now have the logs all that was printed.
        shutil.rmtree(self._folder, ignore_errors=True)

    def _end_relay(self) -> None:
        relay, self._relay = self._relay, None  # After Ctrl-C, `stop` is called again.
        if relay is None:
            return
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                # Closing the pipe would not do, since a forked child may hold it too.
                relay.communicate(b"\n", _LAST_LINES_TIMEOUT_S)
        finally:
            relay.kill()
            relay.wait()


_lock = threading.RLock()
_started: list[LocalMuster] = []  # One at most.


def ensure_running(client: Client, options: dict[str, Any]) -> bool:
    """Says whether it had to start Muster. `options` are top-level keys of a config."""
    with _lock:
        if client.is_running():
            return False
        if not client.is_local:
            raise RayServeException(f"no Muster answers at {client.address}")
        stop()
        muster = LocalMuster(client.port, options)
        _started.append(muster)
        try:
            muster.wait_until_up(client)
            muster.pass_on_warnings()
            muster.show_logs()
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
