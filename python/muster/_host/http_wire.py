"""HTTP/1.1 as a replica reads and writes it.

The gateway has checked what clients send, and writes it again in one plain form. So this knows
little, and refuses the rest: HTTP/1.0, folded lines, bare line feeds, and any coding but chunks.
"""

import functools
import re
from collections.abc import Iterable
from http import HTTPStatus

from muster._host.asgi import Header

BODILESS_STATUSES = (204, 304)
CONTINUE = b"HTTP/1.1 100 Continue\r\n\r\n"
HEAD_END = b"\r\n\r\n"
# Above the gateway's limit, with room for the headers that it adds.
MAX_HEAD_BYTES = 256 << 10

_TOKEN = rb"[-!#$%&'*+.^_`|~0-9A-Za-z]+"
_NAME = re.compile(_TOKEN)
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_REQUEST_LINE = re.compile(rb"(%b) (/[!->@-~]*)(?:\?([!-~]*))? HTTP/1\.1" % _TOKEN)
_CHUNK_LINE = re.compile(rb"([0-9A-Fa-f]{1,16})(?:[ \t]*;.*)?\r\n")
_MAX_LINE_BYTES = 4096  # Of a chunk's size, or of a trailer.


class MalformedError(ValueError):
    """A request or a reply breaks the rules of HTTP."""


def parse_head(head: bytes) -> tuple[tuple[bytes, ...], list[Header]]:
    """Returns the method, path and query, and the headers. `head` lacks HEAD_END."""
    lines = head.split(b"\r\n")
    start = _REQUEST_LINE.fullmatch(lines.pop(0))
    if start is None or head.count(b"\n") != len(lines):
        raise MalformedError("the request line, or the end of a line, is not valid")
    headers = []
    for line in lines:
        name, colon, value = line.partition(b":")
        if not colon:
            raise MalformedError("a header has no colon")
        headers.append((_lower_name(name), value.strip()))
    return start.groups(b""), headers


def asks_to_close(connection_header: bytes) -> bool:
    return b"close" in connection_header.lower().replace(b",", b" ").split()


@functools.lru_cache(maxsize=256)
def _lower_name(name: bytes) -> bytes:
    if not _NAME.fullmatch(name):
        raise MalformedError(f"{name[:100]!r} is not a valid name for a header")
    return name.lower()


def _length(value: bytes, earlier: int | None) -> int:
    if not value.isdigit() or len(value) > 19 or earlier not in (None, int(value)):
        raise MalformedError("Content-Length must be one whole number")
    return int(value)


class CountedBody:
    __slots__ = ("_unread", "is_whole")

    def __init__(self, length: int) -> None:
        self._unread = length
        self.is_whole = length == 0

    def decode(self, data: bytes) -> tuple[bytes, bytes]:
        """Returns what `data` has of the body, and what it has after the body's end."""
        part = data[: self._unread]
        self._unread -= len(part)
        self.is_whole = self._unread == 0
        return part, data[len(part) :]


class ChunkedBody:
    """Drops extensions and trailers, for which ASGI has no place."""

    def __init__(self) -> None:
        self.is_whole = False
        self._unread = 0  # Of the present chunk.
        self._line = b""  # So far.
        self._take_line = self._take_size

    def decode(self, data: bytes) -> tuple[bytes, bytes]:
        parts, start = [], 0
        while start < len(data) and not self.is_whole:
            if self._unread:
                parts.append(data[start : start + self._unread])
                self._unread -= len(parts[-1])
                start += len(parts[-1])
            else:
                start = self._read_line(data, start)
        return b"".join(parts), data[start:]

    def _read_line(self, data: bytes, start: int) -> int:
        end = data.find(b"\n", start) + 1 or len(data)
        self._line += data[start:end]
        if len(self._line) > _MAX_LINE_BYTES:
            raise MalformedError("a chunk's size line, or a trailer, is too long")
        if self._line.endswith(b"\n"):
            line, self._line = self._line, b""
            self._take_line(line)
        return end

    def _take_size(self, line: bytes) -> None:
        if not (size := _CHUNK_LINE.fullmatch(line)):
            raise MalformedError("a chunk's size is not valid")
        self._unread = int(size[1], 16)
        self._take_line = self._take_chunk_end if self._unread else self._take_trailer

    def _take_chunk_end(self, line: bytes) -> None:
        if line != b"\r\n":
            raise MalformedError("a chunk is longer than its size")
        self._take_line = self._take_size

    def _take_trailer(self, line: bytes) -> None:
        self.is_whole = line == b"\r\n"


Body = CountedBody | ChunkedBody

NO_BODY = CountedBody(0)


def body_of(headers: list[Header], by_name: dict[bytes, bytes]) -> Body:
    if b"content-length" not in by_name and b"transfer-encoding" not in by_name:
        return NO_BODY
    length, codings = None, []
    for name, value in headers:
        if name == b"content-length":
            length = _length(value, length)
        elif name == b"transfer-encoding":
            codings.append(value.lower())
    if length is None and codings == [b"chunked"]:
        return ChunkedBody()
    if length is None or codings:
        raise MalformedError("a body must have either a length or plain chunks")
    return CountedBody(length)


def reply_head(
    status: int, headers: Iterable[Header], is_last: bool
) -> tuple[bytes, int | None, bool]:
    """Returns the head, the body's length or None for chunks, and whether to close after it."""
    lines, length = [_status_line(status)], None
    for given_name, value in headers:
        name = _lower_name(given_name)
        if _CONTROL.search(value):
            raise MalformedError(f"the header {name.decode()} has a control character")
        if name == b"content-length":
            length = _length(value.strip(), length)
        elif name == b"transfer-encoding":  # ASGI leaves that to the server.
            continue
        elif name == b"connection" and asks_to_close(value):
            is_last = True
            continue
        lines += name, b": ", value, b"\r\n"
    if status in BODILESS_STATUSES:
        length = 0
    elif length is None:
        lines.append(b"transfer-encoding: chunked\r\n")
    lines.append(b"connection: close\r\n\r\n" if is_last else b"\r\n")
    return b"".join(lines), length, is_last


@functools.cache
def _status_line(status: int) -> bytes:
    if status not in range(200, 600):
        raise MalformedError(f"a reply's status must be from 200 to 599, not {status!r}")
    phrase = next((known.phrase for known in HTTPStatus if known == status), "")
    return b"HTTP/1.1 %d %b\r\n" % (status, phrase.encode())


def chunk(body: bytes, is_last: bool) -> bytes:
    end = b"0\r\n\r\n" if is_last else b""
    return b"%x\r\n%b\r\n%b" % (len(body), body, end) if body else end


def refusal(error: MalformedError) -> bytes:
    text = f"Malformed HTTP: {error}.".encode()
    headers = [(b"content-type", b"text/plain"), (b"content-length", b"%d" % len(text))]
    return reply_head(400, headers, is_last=True)[0] + text
