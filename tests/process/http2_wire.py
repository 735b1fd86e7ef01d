"""An HTTP/2 client that takes no reply's body, so that each call it makes stays open."""

import struct

from gateway_rig import Wire

_HEADERS, _RESET, _SETTINGS = 1, 3, 4
_END_STREAM, _END_HEADERS = 1, 4
_NO_WINDOW = struct.pack("!HI", 4, 0)
_CANCEL = struct.pack("!I", 8)

_HEALTH_CHECK = {
    b":method": b"POST",
    b":scheme": b"http",
    b":authority": b"test",
    b":path": b"/ray.serve.RayServeAPIService/Healthz",
    b"content-type": b"application/grpc",
}
# In HPACK: a header that the server is to remember, and the byte that then stands for it.
_FILLER_BYTES = 3000
_FILLER = b"\x40\x01x\x7f\xb9\x16" + b"a" * _FILLER_BYTES
_FILLER_AGAIN = b"\xbe"


class Http2Wire(Wire):
    def __init__(self, connection):
        super().__init__(connection)
        self._stream = -1
        self.send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        self._send_frame(_SETTINGS, 0, 0, _NO_WINDOW)

    def call_with_metadata_of(self, size):
        """Returns its stream. After the first call, each takes about a hundred bytes to send."""
        self._stream += 2
        block = b"".join(b"\0%c%b%c%b" % (len(k), k, len(v), v) for k, v in _HEALTH_CHECK.items())
        block += _FILLER if self._stream == 1 else _FILLER_AGAIN
        block += _FILLER_AGAIN * (size // _FILLER_BYTES - 1)
        self._send_frame(_HEADERS, _END_STREAM | _END_HEADERS, self._stream, block)
        return self._stream

    def cancel(self, stream):
        self._send_frame(_RESET, 0, stream, _CANCEL)

    def streams_left_open(self, replies):
        """Of the next replies, those with a message to come. The others are refusals."""
        streams = []
        while replies:
            size, kind, flags, stream = struct.unpack("!IBBI", b"\0" + self.reader.read(9))
            self.reader.read(size)
            if kind == _HEADERS:
                replies -= 1
                if not flags & _END_STREAM:
                    streams.append(stream)
        return streams

    def _send_frame(self, kind, flags, stream, payload):
        self.send(struct.pack("!IBBI", len(payload), kind, flags, stream)[1:] + payload)
