"""distilgpt2 across a gang: the leader takes requests, and all members compute each token."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import torch
import torch.distributed as dist
from fastapi import FastAPI, HTTPException
from fastapi.responses import StreamingResponse
from huggingface_hub import hf_hub_download
from pydantic import BaseModel, Field
from shard import CONTEXT, Cache, Shard
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from muster import serve

MODEL = "distilbert/distilgpt2"
END_OF_TEXT = 50256
LEADER = 0

api = FastAPI(title="Sharded LLM")


class Prompt(BaseModel):
    text: str = Field(min_length=1, max_length=20_000)
    max_tokens: int = Field(default=40, ge=1)


def from_leader(numbers: list[int]) -> list[int]:
    """Every member gets the leader's list, whatever it passed itself."""
    length = torch.tensor(len(numbers))
    dist.broadcast(length, src=LEADER)
    tensor = torch.tensor(numbers, dtype=torch.long).resize_(int(length))
    dist.broadcast(tensor, src=LEADER)
    return tensor.tolist()


@serve.deployment
@serve.ingress(api)
class ShardedLLM:
    def __init__(self) -> None:
        torch.set_num_threads(1)  # Members may share a machine's cores.
        # Muster has set RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT. It also watches the members,
        # so a follower can wait for work without a time limit of its own.
        dist.init_process_group("gloo", timeout=timedelta(days=3650))
        self.shard = Shard(hf_hub_download(MODEL, "model.safetensors"))
        print(f"Rank {dist.get_rank()} holds {self.shard.parameters:,} parameters.")
        self.tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
        self.sequences = itertools.count()
        self.caches: dict[int, Cache] = {}
        # Members must take the same steps in the same order. On one thread, concurrent requests
        # take turns, and a step that has begun is finished even if its client leaves.
        self.thread = ThreadPoolExecutor(max_workers=1)
        self.following = self.thread.submit(self.follow) if dist.get_rank() != LEADER else None

    def check_health(self) -> None:
        if self.following and self.following.done():
            self.following.result()

    def follow(self) -> None:
        while True:
            self.step([])

    def step(self, order: list[int]) -> int:
        """The leader's order is a sequence's number and its new tokens. No tokens ends it."""
        sequence, *tokens = from_leader(order)
        if not tokens:
            self.caches.pop(sequence, None)
            return END_OF_TEXT
        return self.shard.next_token(torch.tensor(tokens), self.caches.setdefault(sequence, {}))

    @api.post("/generate")
    async def generate(self, prompt: Prompt) -> StreamingResponse:
        tokens = self.tokenizer.encode(prompt.text).ids
        if len(tokens) + prompt.max_tokens > CONTEXT:
            raise HTTPException(422, f"{len(tokens)} tokens plus max_tokens exceed {CONTEXT}")
        return StreamingResponse(self.stream(tokens, prompt.max_tokens), media_type="text/plain")

    async def stream(self, tokens: list[int], max_tokens: int) -> AsyncIterator[str]:
        sequence = next(self.sequences)
        decoder = DecodeStream()  # A character may span several tokens.
        try:
            for _ in range(max_tokens):
                step = self.thread.submit(self.step, [sequence, *tokens])
                token = await asyncio.wrap_future(step)
                if token == END_OF_TEXT:
                    return
                yield decoder.step(self.tokenizer, token) or ""
                tokens = [token]
        finally:
            self.thread.submit(self.step, [sequence])


app = ShardedLLM.bind()
