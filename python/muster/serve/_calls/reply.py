"""Reads the gateway's replies to calls. It knows only the HTTP that the gateway writes."""

from __future__ import annotations

import pickle
import re
from collections.abc import Iterator
from functools import partial
from http import HTTPStatus
from typing import Any

from muster.exceptions import ActorDiedError
from muster.serve._calls import wire
from muster.serve._calls.call import Result
from muster.serve.exceptions import (
    BackPressureError,
    DeploymentUnavailableError,
    RayServeException,
)

_LENGTH = re.compile(rb"\r\nContent-Length: (\d+)")
_RETRY_AFTER = re.compile(rb"\r\nRetry-After: (\d+)")
_SHED = re.compile(r"num_queued_requests=(\d+), max_queued_requests=(\d+)")


class Reply:
    __slots__ = ("_body", "_chunks", "_unread", "has_results", "head", "is_whole")

    def __init__(self) -> None:
        self.head = b""  # Until all of it has come.
        self.has_results = False
        self.is_whole = False
        self._body = bytearray()  # What has not been taken of it. At first, the head so far.
        self._unread = 0  # Of a body with a length.
        self._chunks: bytearray | None = None  # Of a body without: what is not yet decoded.

    @property
    def status(self) -> int:
        return int(self.head[9:12])

    @property
    def keeps_connection(self) -> bool:
        return b"\r\nConnection: close" not in self.head

    def feed(self, data: bytes) -> None:
        if not self.head:
            if self._body:
                data = bytes(self._body) + data
            head, found, data = data.partition(b"\r\n\r\n")
            if not found:
                self._body[:] = head
                return
            self._begin(head)
        if self._chunks is None:
            self._body += data
            self._unread -= len(data)
            self.is_whole = self._unread <= 0
        else:
            self._chunks += data
            self._decode(self._chunks)

    def take_results(self) -> Iterator[tuple[Result, int]]:
        """Those that are whole, each with its size."""
        body = self._body
        while len(body) >= wire.FRAME.size:
            kind, size = wire.FRAME.unpack_from(body)
            end = wire.FRAME.size + size
            if len(body) < end:
                return
            pickled = bytes(memoryview(body)[wire.FRAME.size : end])
            del body[:end]
            yield partial(_unpickle, kind, pickled), end

    def as_error(self, callee: str) -> Exception:
        """Requires: it is whole, and has no results."""
        text = self._body.decode(errors="replace")
        if shed := _SHED.search(text):
            wait = _RETRY_AFTER.search(self.head)
            return BackPressureError(
                int(shed[1]), int(shed[2]), self.status, int(wait[1]) if wait else None
            )
        if self.status in (HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.MISDIRECTED_REQUEST):
            return DeploymentUnavailableError(text)
        if self.status == HTTPStatus.INTERNAL_SERVER_ERROR:
            return replica_died(callee)
        if self.status == HTTPStatus.FORBIDDEN:
            return RayServeException(f"the call to {callee} was refused: {text}")
        return RayServeException(
            f"{callee} answered a handle call with HTTP status {self.status}. If it is a command, "
            "send it HTTP requests instead"
        )

    def _begin(self, head: bytes) -> None:
        self.head = head
        self.has_results = wire.RESULTS in head
        self._body.clear()
        if length := _LENGTH.search(head):
            self._unread = int(length[1])
        elif b"\r\nTransfer-Encoding: chunked" in head:
            self._chunks = bytearray()

    def _decode(self, chunks: bytearray) -> None:
        start = 0
        while (line_end := chunks.find(b"\r\n", start)) >= 0:
            size = int(chunks[start:line_end], 16)
            end = line_end + 2 + size
            if len(chunks) < end + 2:
                break
            self._body += chunks[line_end + 2 : end]
            self.is_whole = size == 0
            start = end + 2
        del chunks[:start]


def replica_died(callee: str) -> ActorDiedError:
    return ActorDiedError(error_msg=f"the replica of {callee} died before the call had ended")


def _unpickle(kind: int, pickled: bytes) -> Any:
    if kind == wire.VALUE:
        return pickle.loads(pickled)
    raise pickle.loads(pickled).as_instanceof_cause()
