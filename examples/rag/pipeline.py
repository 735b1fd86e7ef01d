"""Answers a question from a set of passages, with three models that scale separately."""

import asyncio
import json
from collections.abc import AsyncIterator
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from muster import serve
from muster.serve.handle import DeploymentHandle

api = FastAPI(title="Questions")


class Args(BaseModel):
    passages: Path = Path("passages.txt")  # One a line.


class Question(BaseModel):
    question: str = Field(min_length=1, max_length=1000)
    max_tokens: int = Field(default=32, ge=1, le=128)


# Each constructor imports `models`, so that reading the application does not load PyTorch.
@serve.deployment(max_ongoing_requests=32)
class Retriever:
    def __init__(self, passages: Path) -> None:
        from models import Embedder

        self.model = Embedder()
        self.passages = [line for line in passages.read_text().splitlines() if line.strip()]
        self.vectors = self.model.embed(self.passages)

    @serve.batch(max_batch_size=16, batch_wait_timeout_s=0.005)
    async def __call__(self, questions: list[str]) -> list[list[str]]:
        scores = await asyncio.to_thread(self.model.embed, questions) @ self.vectors.T
        nearest = scores.topk(min(8, len(self.passages))).indices.tolist()
        return [[self.passages[index] for index in indices] for indices in nearest]


@serve.deployment(max_ongoing_requests=2)
class Reranker:
    def __init__(self) -> None:
        from models import CrossEncoder

        self.model = CrossEncoder()

    async def __call__(self, question: str, passages: list[str], keep: int) -> list[str]:
        scores = await asyncio.to_thread(self.model.score, question, passages)
        return [passages[index] for index in scores.argsort(descending=True)[:keep]]


@serve.deployment(max_ongoing_requests=4)
@serve.ingress(api)
class Answerer:
    def __init__(self, retriever: DeploymentHandle, reranker: DeploymentHandle) -> None:
        from models import Writer

        self.model = Writer()
        self.retriever, self.reranker = retriever, reranker

    @api.post("/ask")
    async def ask(self, body: Question) -> StreamingResponse:
        candidates = self.retriever.remote(body.question)
        # A model this small often answers from the wrong passage if it is given two.
        sources = await self.reranker.remote(body.question, candidates, keep=1)
        return StreamingResponse(self.events(body, sources), media_type="text/event-stream")

    async def events(self, body: Question, sources: list[str]) -> AsyncIterator[str]:
        yield event("sources", sources)
        prompt = f"Context: {' '.join(sources)}\nQuestion: {body.question}\nAnswer:"
        pieces = self.model.write(prompt, body.max_tokens)
        while (piece := await asyncio.to_thread(next, pieces, None)) is not None:
            yield event("text", piece)
        yield event("done", None)


def event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"


def build(args: Args) -> serve.Application:
    return Answerer.bind(Retriever.bind(args.passages), Reranker.bind())
