"""The embeddings example, with the real model."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

EXAMPLE = Path(__file__).parents[2] / "examples" / "embeddings"
MODEL = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def embed_directly():
    """The model on one text at a time, with no padding and none of the example's code."""
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()

    def embed(text):
        encoding = tokenizer.encode(text, padding=None)
        inputs = {
            "input_ids": [encoding.ids],
            "attention_mask": [encoding.attention_mask],
            "token_type_ids": [encoding.type_ids],
        }
        mean = session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)

    return embed


def test_served_embeddings_equal_the_models_own(muster, embed_directly):
    for name in ("embedder.py", "serve.yaml"):
        muster.write(name, (EXAMPLE / name).read_text())
    muster.start("serve.yaml", nodes=[{"name": "small", "resources": {"CPU": 1}}])
    muster.wait_for_status(app="embeddings")

    texts = ["", "Grüße aus 東京", "very " * 300, *("word " * n + f"and {n}" for n in range(29))]
    expected = [embed_directly(text) for text in texts]
    replicas, batch_sizes = set(), set()

    def embed(text):
        return muster.request("POST", "/embed", {"text": text}).json()

    def both_replicas_have_answered_and_batched():
        with ThreadPoolExecutor(len(texts)) as pool:
            replies = list(pool.map(embed, texts))
        np.testing.assert_allclose([reply["embedding"] for reply in replies], expected, atol=1e-5)
        replicas.update(reply["replica"] for reply in replies)
        batch_sizes.update(reply["batch_size"] for reply in replies)
        return len(replicas) == 2 and max(batch_sizes) > 1

    muster.wait_until(both_replicas_have_answered_and_batched, "batches on two replicas")


def test_the_demo_finds_the_right_documents_and_fails_no_request(muster):
    demo = subprocess.run(
        [sys.executable, EXAMPLE / "demo.py"],
        env=muster.env,
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert demo.returncode == 0, demo.stdout + demo.stderr
    found = re.findall(r"^Search: .*\n  \S+  (\w+ \w+)", demo.stdout, re.MULTILINE)
    assert found == ["Knead the", "Octopuses change", "A mutex"]
    assert re.search(r"^0 of [1-9]\d* requests failed", demo.stdout, re.MULTILINE)
    # Both old replicas, and at least the first of their successors.
    assert len(re.findall(r"^Replica \S+ answered", demo.stdout, re.MULTILINE)) >= 3
    assert muster.processes() == []
