import random

import pytest

from muster._host import http_wire
from muster._host.scope import http_scope, restore_scope


def cut_at_random(data, rng):
    cuts = sorted(rng.choices(range(len(data) + 1), k=rng.randrange(20)))
    return [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True)]


def read_request(head, reads):
    """Its scope, its body so far, and whether that is whole."""
    start, headers = http_wire.parse_head(head)
    body = http_wire.body_of(headers, dict(headers))
    scope = http_scope(start, headers, None, None, {})
    restore_scope(scope, dict(headers))
    return scope, b"".join(body.decode(data)[0] for data in reads), body.is_whole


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
    with pytest.raises(http_wire.MalformedError):
        read_request(head, [])


def test_a_damaged_request_is_read_or_refused_alike_however_it_is_cut():
    start = b"POST /a%20b?c HTTP/1.1\r\nX-Forwarded-For: a, b\r\nX-Forwarded-Prefix: /%c3\r\n"
    samples = [
        start + b"Content-Length: 3\r\n\r\nabcGET",
        start + b"Transfer-Encoding: chunked\r\n\r\n2;a\r\nbc\r\n0\r\nSum: 1\r\n\r\nGET",
    ]

    def outcome(head, reads):
        try:
            return read_request(head, reads)
        except http_wire.MalformedError:
            return None

    rng, refusals = random.Random(1), set()
    for _ in range(10_000):
        wire = bytearray(rng.choice(samples))
        for _ in range(rng.randint(1, 3)):
            at, alphabet = rng.randrange(len(wire)), rng.choice([b"\r\n :;%-9f", range(256)])
            wire[at : at + rng.randrange(3)] = rng.choices(alphabet, k=rng.randrange(3))
        head, _, rest = bytes(wire).partition(http_wire.HEAD_END)
        whole = outcome(head, [rest])
        assert outcome(head, cut_at_random(rest, rng)) == whole, wire
        refusals.add(whole is None)
    assert refusals == {True, False}
