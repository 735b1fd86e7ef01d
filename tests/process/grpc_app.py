"""A deployment with gRPC methods of every shape. Its messages are those of shop.proto."""

import asyncio
import pickle

import grpc
from shop_pb2 import Item

from muster import serve
from muster.serve.exceptions import gRPCStatusError


@serve.deployment(max_ongoing_requests=2, max_queued_requests=40)
class Shop:
    def __init__(self, name):
        self.name = name
        self.running = self.produced = 0

    def __call__(self):
        return {"running": self.running, "produced": self.produced}

    def Echo(self, item):
        return Item(text=f"{self.name} {item.text}", data=item.data)

    async def Inspect(self, item, grpc_context):
        metadata = dict(pickle.loads(pickle.dumps(grpc_context)).invocation_metadata())
        grpc_context.set_trailing_metadata([(item.text, "ripe"), ("raw-bin", metadata["raw-bin"])])
        grpc_context.set_compression(grpc.Compression.Gzip)
        return Item(text=f"{metadata['colour']} {serve.get_multiplexed_model_id()}")

    def Fail(self, item, grpc_context):
        if item.count:
            grpc_context.set_code(grpc.StatusCode.INVALID_ARGUMENT)
        if item.text == "quietly":
            grpc_context.set_details("100% wrong: ü\n!")
            return item
        if item.text == "wrapped":
            raise gRPCStatusError(ValueError("inner"), grpc.StatusCode.ABORTED)
        raise ValueError(item.text)

    async def Hang(self, item):
        self.running += 1
        try:
            await asyncio.Event().wait()
        finally:
            self.running -= 1

    def Count(self, item):
        self.running += 1
        try:
            for self.produced in range(item.count):
                yield Item(count=self.produced, data=item.data)
            if item.text:
                raise ValueError(item.text)
        finally:
            self.running -= 1

    async def Sum(self, items):
        return Item(count=sum([len(item.data) async for item in items]))

    async def Chat(self, items):
        async for item in items:
            if item.text == "bye":
                return
            yield Item(text=item.text.upper())

    def Secret(self, item):
        raise AssertionError("no service defines this")


def build(args):
    return Shop.bind(args["name"])
