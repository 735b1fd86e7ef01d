"""Sentence embeddings from all-MiniLM-L6-v2, with ONNX Runtime behind FastAPI."""

import asyncio

import numpy as np
import onnxruntime
from fastapi import FastAPI
from huggingface_hub import hf_hub_download
from pydantic import BaseModel, Field
from tokenizers import Padding, Tokenizer, Truncation

from muster import serve

MODEL = "Xenova/all-MiniLM-L6-v2"

api = FastAPI(title="Embeddings")


class Args(BaseModel):
    max_tokens: int = Field(default=256, ge=3, le=512)


class Text(BaseModel):
    text: str = Field(max_length=10_000)


class Embedding(BaseModel):
    embedding: list[float]
    replica: str
    batch_size: int


def download() -> tuple[str, str]:
    """The paths of the weights and the tokenizer, which are fetched once."""
    return hf_hub_download(MODEL, "onnx/model.onnx"), hf_hub_download(MODEL, "tokenizer.json")


# A quarter of a CPU each leaves a one-CPU machine room for the extra replica of an update.
@serve.deployment(max_ongoing_requests=32, ray_actor_options={"num_cpus": 0.25})
@serve.ingress(api)
class Embedder:
    def __init__(self, max_tokens: int) -> None:
        weights_path, tokenizer_path = download()
        tokenizer = Tokenizer.from_file(tokenizer_path)
        tokenizer.padding = Padding()  # To the longest text of each batch.
        tokenizer.truncation = Truncation(max_length=max_tokens)
        self.tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Replicas share the machine's cores.
        self.session = onnxruntime.InferenceSession(weights_path, options)

    @api.post("/embed")
    async def embed(self, request: Text) -> Embedding:
        return await self.embed_batch(request.text)

    @serve.batch(max_batch_size=16, batch_wait_timeout_s=0.005)
    async def embed_batch(self, texts: list[str]) -> list[Embedding]:
        # On a thread, so that the next batch gathers while this one runs.
        vectors = await asyncio.to_thread(self.encode, texts)
        replica = serve.get_replica_context().replica_tag
        return [
            Embedding(embedding=vector, replica=replica, batch_size=len(texts))
            for vector in vectors.tolist()
        ]

    def encode(self, texts: list[str]) -> np.ndarray:
        """One unit vector a text: the mean of its tokens' vectors, padding left out."""
        encodings = self.tokenizer.encode_batch(texts)
        ids = np.array([encoding.ids for encoding in encodings])
        mask = np.array([encoding.attention_mask for encoding in encodings])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        (tokens,) = self.session.run(["last_hidden_state"], inputs)
        sums = (tokens * mask[:, :, np.newaxis]).sum(axis=1)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def build(args: Args) -> serve.Application:
    return Embedder.bind(args.max_tokens)
