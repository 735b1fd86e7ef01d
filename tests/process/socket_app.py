"""An ingress with WebSockets and server-sent events, which tells what its handlers are doing."""

import asyncio
import os

from fastapi import FastAPI, WebSocket, WebSocketDisconnect
from fastapi.responses import StreamingResponse

from muster import serve
from muster.serve.context import get_trace_headers

api = FastAPI()


@serve.deployment(max_ongoing_requests=10, graceful_shutdown_timeout_s=60)
@serve.ingress(api)
class Sockets:
    def __init__(self):
        self.running = 0
        self.farewells = []
        self.go_on = asyncio.Queue()

    @api.get("/state")
    async def state(self):
        return {"running": self.running, "farewells": self.farewells, "pid": os.getpid()}

    @api.websocket("/echo")
    async def echo(self, socket: WebSocket):
        await socket.accept(subprotocol=next(iter(socket.scope["subprotocols"]), None))
        while (message := await socket.receive())["type"] != "websocket.disconnect":
            await socket.send(message | {"type": "websocket.send"})

    @api.websocket("/where")
    async def where(self, socket: WebSocket):
        await socket.accept()
        await socket.send_json([str(socket.url), socket.scope["root_path"]])
        await socket.close(4001, "that is all")

    @api.websocket("/trace")
    async def trace(self, socket: WebSocket):
        await socket.accept()
        await socket.send_json(get_trace_headers())

    @api.websocket("/deny")
    async def deny(self, socket: WebSocket):
        await socket.close()

    @api.websocket("/fail")
    async def fail(self, socket: WebSocket):
        await socket.accept()
        raise ValueError("it broke")

    @api.websocket("/busy/{manner}")
    async def busy(self, socket: WebSocket, manner: str):
        await socket.accept()
        self.running += 1
        try:
            while manner == "talks":
                await socket.send_text("tick")
                await asyncio.sleep(0.05)
            while manner == "listens":
                await socket.receive_text()
            await asyncio.Event().wait()
        except WebSocketDisconnect:
            await asyncio.sleep(1.2)  # By now a handler that had not noticed would be cancelled.
            self.farewells.append(manner)
        finally:
            self.running -= 1

    @api.get("/events")
    async def events(self):
        async def stream():
            yield "data: first\n\n"
            yield f"data: {await self.go_on.get()}\n\n"

        return StreamingResponse(stream(), media_type="text/event-stream")

    @api.post("/events/{word}")
    async def add_event(self, word: str):
        self.go_on.put_nowait(word)


app = Sockets.bind()
