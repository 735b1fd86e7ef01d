"""gRPC's frames and metadata, as they pass between the gateway and the host."""

import base64
import re
import struct
import zlib
from collections.abc import AsyncIterator, Iterable
from urllib.parse import quote

from grpc import StatusCode

from muster._host.asgi import Header, Receive
from muster.serve.grpc_util import Metadata

# The `wbits` of zlib for each encoding.
ENCODINGS = {"deflate": zlib.MAX_WBITS, "gzip": zlib.MAX_WBITS + 16}

_PREFIX = struct.Struct(">BI")  # Flags and length.
_COMPRESSED, _TRAILERS = 0x01, 0x80
_MAX_MESSAGE_BYTES = (2 << 30) - 1  # Protobuf's own limit, and Ray's.
_MAX_DETAILS_BYTES = 4096  # Clients refuse trailers of over 8 KiB.

# Headers that the transport or the gateway added.
_NOT_METADATA = re.compile(
    rb"host|expect|content-type|transfer-encoding|serve_multiplexed_model_id"
    rb"|x-request-id|x-forwarded-proto|x-muster-.*|grpc-(timeout|encoding|accept-encoding)"
)
_KEY = re.compile(r"[0-9a-z_.-]+")
_PLAIN = "".join(map(chr, range(0x20, 0x7F))).replace("%", "")


class CallError(Exception):
    """Ends a call with this code. It is no fault of the user's code."""

    def __init__(self, code: StatusCode, details: str) -> None:
        super().__init__(details)
        self.code = code


def metadata_of(headers: Iterable[Header]) -> Metadata:
    return [
        (name.decode(), _decode_value(name, value))
        for name, value in headers
        if not _NOT_METADATA.fullmatch(name)
    ]


def _decode_value(name: bytes, value: bytes) -> str | bytes:
    if not name.endswith(b"-bin"):
        return value.decode("latin-1")
    try:
        return base64.b64decode(value + b"==")  # Padding is optional.
    except ValueError:
        raise CallError(StatusCode.INTERNAL, f"The metadata {name!r} is not base64.") from None


async def read_messages(receive: Receive, encoding: str) -> AsyncIterator[bytes]:
    buffer = bytearray()
    more = True
    while more:
        event = await receive()
        if event["type"] == "http.disconnect":
            raise CallError(StatusCode.CANCELLED, "The client left.")
        buffer += event["body"]
        more = event["more_body"]
        while len(buffer) >= _PREFIX.size:
            flags, size = _PREFIX.unpack_from(buffer)
            _check_size(size)
            if len(buffer) < (end := _PREFIX.size + size):
                break
            message = bytes(memoryview(buffer)[_PREFIX.size : end])
            del buffer[:end]
            yield _decompress(message, encoding) if flags & _COMPRESSED else message
    if buffer:
        raise CallError(StatusCode.INTERNAL, "The request ended in the middle of a message.")


def _check_size(size: int) -> None:
    if size > _MAX_MESSAGE_BYTES:
        raise CallError(StatusCode.RESOURCE_EXHAUSTED, "A message must be under 2 GiB.")


def _decompress(message: bytes, encoding: str) -> bytes:
    if encoding not in ENCODINGS:
        raise CallError(StatusCode.UNIMPLEMENTED, f"Use gzip or deflate, not {encoding!r}.")
    decompressor = zlib.decompressobj(ENCODINGS[encoding])
    try:
        plain = decompressor.decompress(message, _MAX_MESSAGE_BYTES + 1)
    except zlib.error as error:
        raise CallError(StatusCode.INTERNAL, f"A message is not {encoding}: {error}") from None
    _check_size(len(plain))
    if not decompressor.eof:
        raise CallError(StatusCode.INTERNAL, f"A message ends in the middle of its {encoding}.")
    return plain


def message_frame(message: bytes, encoding: str) -> bytes:
    if encoding:
        compressor = zlib.compressobj(wbits=ENCODINGS[encoding])
        message = compressor.compress(message) + compressor.flush()
    return _PREFIX.pack(_COMPRESSED if encoding else 0, len(message)) + message


def trailers_frame(code: StatusCode, details: str | bytes, metadata: Metadata) -> bytes:
    """Raises ValueError if the metadata is not what gRPC allows."""
    lines = [f"grpc-status: {code.value[0]}", *(_line(key, value) for key, value in metadata)]
    if details:
        lines.append(f"grpc-message: {_encode_details(details)}")
    text = "".join(f"{line}\r\n" for line in lines).encode()
    return _PREFIX.pack(_TRAILERS, len(text)) + text


def _line(key: str, value: str | bytes) -> str:
    if not _KEY.fullmatch(key):
        raise ValueError(f"the metadata key {key!r} may have only a-z, 0-9 and the marks _.-")
    raw = value.encode() if isinstance(value, str) else value
    text = (base64.b64encode(raw) if key.endswith("-bin") else raw).decode("latin-1")
    if not (text.isascii() and text.isprintable()):
        raise ValueError(f"the metadata {key!r} must be printable ASCII, or its key end in -bin")
    return f"{key}: {text.strip()}"


def _encode_details(details: str | bytes) -> str:
    text = details.decode(errors="replace") if isinstance(details, bytes) else details
    text = text[:_MAX_DETAILS_BYTES].strip()
    while len(encoded := quote(text, _PLAIN, errors="replace")) > _MAX_DETAILS_BYTES:
        text = text[: len(text) * 3 // 4].rstrip()
    return encoded
