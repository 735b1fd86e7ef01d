"""all-MiniLM-L6-v2 on ONNX Runtime. A warm worker loads it once, for all of its tasks."""

import functools

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Padding, Tokenizer, Truncation


def download() -> tuple[str, ...]:
    files = ("onnx/model.onnx", "tokenizer.json")
    return tuple(hf_hub_download("Xenova/all-MiniLM-L6-v2", name) for name in files)


@functools.cache
def load(weights: str, vocabulary: str):
    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.padding, tokenizer.truncation = Padding(), Truncation(max_length=256)
    one_core = onnxruntime.SessionOptions()
    one_core.intra_op_num_threads = 1
    return tokenizer.compile(), onnxruntime.InferenceSession(weights, one_core)


def encode(files: tuple[str, ...], texts: list[str]) -> np.ndarray:
    """One unit vector a text."""
    tokenizer, model = load(*files)
    batch = tokenizer.encode_batch(texts)
    inputs = {
        "input_ids": np.array([each.ids for each in batch]),
        "attention_mask": np.array([each.attention_mask for each in batch]),
        "token_type_ids": np.array([each.type_ids for each in batch]),
    }
    pooled = np.einsum("btd,bt->bd", model.run(None, inputs)[0], inputs["attention_mask"])
    return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).astype(np.float32)
