import random

import pytest

from muster._host import http_wire


def cut_at_random(data, rng):
    cuts = sorted(rng.choices(range(len(data) + 1), k=rng.randrange(20)))
    return [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True)]


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_reads_the_same_however_it_is_cut(is_chunked):
    rng = random.Random(1)
    for _ in range(500):
        sent = bytes(rng.choices(b"\r\n0a;", k=rng.randrange(60)))
        if is_chunked:
            chunks = b"".join(http_wire.chunk(part, False) for part in cut_at_random(sent, rng))
            body, wire = http_wire.ChunkedBody(), chunks + b"0;a=b\r\nSum: 1\r\n\r\n"
        else:
            body, wire = http_wire.CountedBody(len(sent)), sent
        parts, rests = zip(*map(body.decode, cut_at_random(wire + b"GET /", rng)), strict=True)
        assert (b"".join(parts), b"".join(rests), body.is_whole) == (sent, b"GET /", True)


@pytest.mark.parametrize(
    "wire", [b"-1\r\n", b"0x1\r\n", b"1_0\r\n", b"1\n", b"\r\n", b"1\r\nab\r\n", b"1;" * 3000]
)
def test_bad_chunks_are_refused(wire):
    with pytest.raises(http_wire.MalformedError):
        http_wire.ChunkedBody().decode(wire)


def test_a_head_keeps_the_order_and_repeats_of_its_headers():
    head = b"PURGE /a%20b?c=?d HTTP/1.1\r\nX-A:1 \r\nEmpty:\r\nx-a: \t\xe9: 2"
    assert http_wire.parse_head(head) == (
        (b"PURGE", b"/a%20b", b"c=?d"),
        [(b"x-a", b"1"), (b"empty", b""), (b"x-a", b"\xe9: 2")],
    )


@pytest.mark.parametrize(
    "head",
    [
        b"GET / HTTP/2.0",
        b"GET / HTTP/1.0",
        b"GET /\xe9 HTTP/1.1",
        b"GET / HTTP/1.1\r\nName : value",
        b"GET / HTTP/1.1\r\nName",
        b"GET / HTTP/1.1\r\nA: b\r\n folded: c",
        b"GET / HTTP/1.1\r\nA: b\nC: d",
        b"GET / HTTP/1.1\r\nContent-Length: +1",
        b"GET / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2",
        b"GET / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked",
        b"GET / HTTP/1.1\r\nTransfer-Encoding: gzip, chunked",
    ],
)
def test_bad_heads_are_refused(head):
    def read():
        _, headers = http_wire.parse_head(head)
        http_wire.body_of(headers, dict(headers))

    with pytest.raises(http_wire.MalformedError):
        read()
