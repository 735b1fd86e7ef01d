"""Paces the parsing of requests, so that a crowd of them costs no more each than a few."""

import asyncio
import itertools
from collections.abc import Callable

Parse = Callable[[bytes], None]

_READS_IN_A_TURN = 32


class Intake:
    """Parses a few reads in each turn of the event loop, and keeps the rest as bytes, in order.

    The loop reads every ready connection before it runs any task. Hundreds of parsed requests would
    outgrow the processor's caches and keep the garbage collector busy. This way a quick request has
    ended, and its memory is free, before most others are parsed. None waits for another to end.
    """

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._parsed = 0  # In this turn.
        self._waiting: dict[Parse, bytes] = {}  # At most one read of each connection.

    def offer(self, parse: Parse, data: bytes) -> None:
        if parse in self._waiting:
            parse(self._waiting.pop(parse) + data)
        elif self._parsed < _READS_IN_A_TURN:
            if self._parsed == 0:
                self._loop.call_soon(self._next_turn)
            self._parsed += 1
            parse(data)
        else:
            self._waiting[parse] = data

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, {}
        for parse, data in waiting.items():
            parse(data)

    def _next_turn(self) -> None:
        self._parsed = 0
        for parse in list(itertools.islice(self._waiting, _READS_IN_A_TURN)):
            self.offer(parse, self._waiting.pop(parse))
