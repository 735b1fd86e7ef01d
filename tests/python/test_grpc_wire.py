import asyncio
import gzip
import struct

import pytest

from muster._host import grpc_wire


def messages_in(compressed):
    async def receive():
        frame = struct.pack(">BI", 1, len(compressed)) + compressed
        return {"type": "http.request", "body": frame, "more_body": False}

    async def read():
        return [message async for message in grpc_wire.read_messages(receive, "gzip")]

    return asyncio.run(read())


def test_a_compressed_message_that_is_cut_short_is_refused():
    whole = gzip.compress(b"hello, world")
    assert messages_in(whole) == [b"hello, world"]
    with pytest.raises(grpc_wire.CallError, match="in the middle of its gzip"):
        messages_in(whole[:-12])
