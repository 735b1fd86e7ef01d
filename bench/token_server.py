"""token_server.py PORT PERIOD_S: answers /tokens with numbered events, one a period, for ever."""

import asyncio
import sys

import uvloop

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
PORT, PERIOD_S = int(sys.argv[1]), float(sys.argv[2])


class Tokens(asyncio.Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head = b""

    def data_received(self, data: bytes) -> None:
        self._head += data
        if self._head.endswith(b"\r\n\r\n"):
            if self._head.startswith(b"GET /tokens "):
                self._send(0, before=HEAD)
            else:
                self._transport.write(OK)
            self._head = b""

    def _send(self, number: int, before: bytes = b"") -> None:
        if not self._transport.is_closing():
            event = b"data: %d\n\n" % number
            self._transport.write(b"%b%x\r\n%b\r\n" % (before, len(event), event))
            asyncio.get_running_loop().call_later(PERIOD_S, self._send, number + 1)


async def main() -> None:
    server = await asyncio.get_running_loop().create_server(Tokens, "127.0.0.1", PORT, backlog=4096)
    await server.serve_forever()


uvloop.run(main())
