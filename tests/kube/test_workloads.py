"""A real model and real tasks, and the ports that all of their Pods listen on."""

import shutil

import numpy as np
import pytest
import yaml
from huggingface_hub.constants import HF_HUB_CACHE

import lab
from templates import APPS, application, our_python

EXAMPLE = lab.CHECKOUT / "examples/embeddings"


@pytest.fixture(scope="module")
def service(new_service, scratch):
    for source in (EXAMPLE / "embedder.py", APPS / "retrier.py"):
        shutil.copy(source, scratch)
    env = {"SCRATCH": scratch, "HF_HUB_CACHE": HF_HUB_CACHE, "HF_HUB_OFFLINE": 1}
    service = new_service(our_python(scratch, HF_HUB_CACHE, **env))
    service.deploy(
        *yaml.safe_load((EXAMPLE / "serve.yaml").read_text())["applications"],
        application("tasks", {"name": "Retrier"}, import_path="retrier:app"),
    )
    return service


def test_the_embedding_demo_answers_through_the_service(service):
    texts = [
        "How do I bake bread?",
        "Knead the dough and put it in the oven.",
        "A mutex is a lock.",
    ]
    replies = [service.request("POST", "/embed", {"text": text}).json() for text in texts]
    question, bread, mutex = (np.array(reply["embedding"]) for reply in replies)

    assert question.shape == (384,)
    assert question @ bread > question @ mutex + 0.3


def test_a_task_whose_worker_died_moves_to_another_node(service):
    for journal in range(3):  # Chance alone would often move one.
        reply = service.request("POST", f"/tasks?journal={journal}")
        assert reply.status == 200, reply.text
        first, second = reply.json()
        assert {first, second} < set(lab.NODES)
        assert first != second
