"""The host's end of the socket to its runner."""

import contextlib
import json
import os
import queue
import sys
import threading
from collections.abc import Callable
from typing import Any, NoReturn

Message = dict[str, Any]

_DESCRIPTOR = 3
_VERSION = 1


def exit_now(status: int) -> NoReturn:
    """Exits without waiting for threads that user code left running."""
    _flush_output()
    os._exit(status)


def _flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):  # User code may have closed or replaced it.
            stream.flush()


class Channel:
    """Ends the process when the runner goes, even if user code never yields."""

    def __init__(self) -> None:
        # The runner learns of our end from this socket, so no child may hold it open.
        os.set_inheritable(_DESCRIPTOR, False)
        os.set_blocking(_DESCRIPTOR, True)
        os.register_at_fork(after_in_child=self._close_in_child)
        self._is_open = True
        self.has_answered = threading.Event()  # The start is over, for good or ill.
        self._sending = threading.Lock()
        # Short: the runner sends one message of a kind, and then waits for the answer.
        self._inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._deliver: Callable[[Message], object] = self._inbox.put
        threading.Thread(target=self._read, name="muster-runner", daemon=True).start()

    def receive(self) -> Message:
        message = self._inbox.get()
        if message["v"] > _VERSION:
            raise RuntimeError("the runner is newer than this muster-serve package; upgrade it")
        return message

    def forward_to(self, deliver: Callable[[Message], object]) -> None:
        """Passes later messages to `deliver`, on another thread."""
        self._deliver = deliver

    def send(self, kind: str, **fields: object) -> None:
        with self._sending:
            self.has_answered.set()
            self._write(kind, **fields)

    def send_progress(self, **fields: str) -> None:
        """From any thread. Nothing is sent once the start is over."""
        with self._sending:
            if not self.has_answered.is_set():
                self._write("starting", **fields)

    def send_last(self, kind: str, **fields: str) -> None:
        """For a message on which the runner may end the process."""
        _flush_output()
        self.send(kind, **fields)

    def _write(self, kind: str, **fields: object) -> None:
        line = json.dumps({"v": _VERSION, "type": kind, **fields}, ensure_ascii=False) + "\n"
        unsent = line.encode(errors="replace")
        while unsent:
            unsent = unsent[os.write(_DESCRIPTOR, unsent) :]

    def _read(self) -> None:
        try:
            # Unbuffered reads hold no lock that a fork could copy.
            pending = b""
            while chunk := os.read(_DESCRIPTOR, 1 << 16):
                *lines, pending = (pending + chunk).split(b"\n")
                for line in lines:
                    self._deliver(json.loads(line))
        finally:
            os._exit(1)

    def _close_in_child(self) -> None:
        if self._is_open:
            self._is_open = False
            os.close(_DESCRIPTOR)
