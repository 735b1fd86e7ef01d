"""Replies that come a piece at a time: HTTP streams, events, streaming handles and WebSockets."""

import asyncio
import json

from fastapi import FastAPI, WebSocket
from ray import serve
from starlette.responses import StreamingResponse
from suite import PATIENCE_S, case, eventually, outcome
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect


@serve.deployment
class Export:
    def __call__(self, request):
        return StreamingResponse(self.rows("fail" in request.query_params), media_type="text/csv")

    def rows(self, fail):
        yield "id,name\n"
        if fail:
            raise OSError("the database went away")
        yield "1,Ada\n"


@case(Export.bind())
def csv_export(client):
    return {
        "whole": client.get(show=["transfer-encoding"]),
        "fails midway": outcome(lambda: client.get("?fail")),
    }


@serve.deployment
class Tokens:
    async def __call__(self, prompt):
        for word in prompt.split():
            if word == "boom":
                raise ValueError(word)
            yield word

    def count(self, limit):
        yield from range(limit)

    def plain(self):
        return "whole"


@serve.deployment
class Chat:
    def __init__(self, model):
        self.model = model.options(stream=True)

    async def __call__(self, request):
        prompt = (await request.json())["prompt"]
        return StreamingResponse(self.events(prompt), media_type="text/event-stream")

    async def events(self, prompt):
        async for word in self.model.remote(prompt):
            yield f"data: {json.dumps({'token': word})}\n\n"
        yield "data: [DONE]\n\n"


@case(Chat.bind(Tokens.bind()))
def server_sent_events(client):
    return {"events": client.post(body={"prompt": "one two"})}


@case(Tokens.bind())
def streaming_handle(client):
    stream = client.handle.options(stream=True)
    failing = stream.remote("one boom")
    return {
        "async generator": list(stream.remote("a b c")),
        "generator": list(stream.count.remote(3)),
        "empty": list(stream.count.remote(0)),
        "fails midway": [next(failing), outcome(lambda: next(failing))],
        "without stream": outcome(client.handle.count.remote(1).result),
        "not a generator": outcome(lambda: list(stream.plain.remote())),
    }


@serve.deployment
class Ticker:
    def __init__(self):
        self.listeners = 0

    async def __call__(self, request):
        if "listeners" in request.query_params:
            return self.listeners
        return StreamingResponse(self.ticks())

    async def ticks(self):
        self.listeners += 1
        try:
            while True:
                yield b"tick\n"
                await asyncio.sleep(0.05)
        finally:
            self.listeners -= 1


@case(Ticker.bind())
def abandoned_stream(client):
    with client.open("GET") as response:
        seen = {"first": response.readline().decode(), "during": client.get("?listeners")}
        response.close()
    return seen | {"after": eventually(lambda: client.get("?listeners"), lambda r: r[-1] == "0")}


def build_sockets():
    api = FastAPI()

    @api.websocket("/echo")
    async def echo(socket: WebSocket):
        await socket.accept(subprotocol="chat")
        await socket.send_text((await socket.receive_text()).upper())
        await socket.send_bytes((await socket.receive_bytes())[::-1])
        await socket.close(4000, "all done")

    @api.websocket("/private")
    async def private(socket: WebSocket):
        await socket.close()

    return api


@serve.deployment
@serve.ingress(build_sockets)
class Sockets:
    pass


def dial(client, path, **options):
    url = f"ws://127.0.0.1:{client.port}/{client.name}{path}"
    return connect(url, proxy=None, open_timeout=PATIENCE_S, **options)


def refusal(client, path):
    try:
        with dial(client, path):
            return "accepted"
    except InvalidStatus as error:
        return error.response.status_code


def closing_frame(socket):
    try:
        return socket.recv(PATIENCE_S)
    except ConnectionClosed as closed:
        return closed.rcvd and [closed.rcvd.code, closed.rcvd.reason]


@case(Sockets.bind())
def websocket_echo(client):
    with dial(client, "/echo", subprotocols=["chat"]) as socket:
        socket.send("héllo")
        socket.send(b"\x01\x02")
        return {
            "subprotocol": socket.subprotocol,
            "text": socket.recv(PATIENCE_S),
            "bytes": socket.recv(PATIENCE_S).hex(),
            "close": closing_frame(socket),
            "refused": refusal(client, "/private"),
            "no route": refusal(client, "/nothing"),
        }


talk = FastAPI()


@serve.deployment
@serve.ingress(talk)
class Talk:
    def __init__(self, model):
        self.model = model.options(stream=True)

    @talk.websocket("/")
    async def converse(self, socket: WebSocket):
        await socket.accept()
        async for prompt in socket.iter_text():
            async for word in self.model.remote(prompt):
                await socket.send_json({"token": word})


@case(Talk.bind(Tokens.bind()))
def websocket_chat(client):
    with dial(client, "/") as socket:
        socket.send("good day")
        return {"tokens": [socket.recv(PATIENCE_S), socket.recv(PATIENCE_S)]}
