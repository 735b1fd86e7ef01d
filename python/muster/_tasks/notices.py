"""Tells the user what is being waited for, so that no wait is silent."""

import asyncio
import sys
from typing import Any

from muster._tasks.loop import Loop

_PATIENCE_S = 10


class Notice:
    """One thing that may have to wait. The same text is not printed twice in a row."""

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._text = ""
        self._printed = ""
        self._timer: asyncio.TimerHandle | None = None

    def set(self, text: str) -> None:
        """Prints it if the wait lasts."""
        self._text = text
        if self._timer is None:
            self._timer = self._loop.events.call_later(_PATIENCE_S, self._print)

    def tell(self, text: str) -> None:
        """Prints it now."""
        self._text = text
        self._print()

    def follow(self, subject: str, wait: dict[str, Any] | None) -> None:
        """Takes the controller's word. A request that no node could fit is reported at once."""
        if wait is None:
            self.clear()
            return
        cure = f"; {wait['cure']}" if wait["cure"] else ""
        self.set(f"{subject} is waiting: {wait['reason']}{cure}")
        if wait["infeasible"]:
            self._print()

    def clear(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _print(self) -> None:
        self.clear()
        if self._text != self._printed and not self._loop.is_muted:
            self._printed = self._text
            print(f"muster: {self._text}", file=sys.stderr, flush=True)
