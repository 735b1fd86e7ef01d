"""The pipeline of three real models."""

import contextlib
import json
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import PATIENCE_S, Muster, wait_for

EXAMPLE = Path(__file__).parents[2] / "examples" / "rag"
START_S = 10 * PATIENCE_S  # Each replica imports PyTorch, and may fetch its model.
FACTS = {
    "Who looks after the lighthouse?": "Marta Ellery",
    "How much is a return ticket?": "twelve pounds",
    "Where does the drinking water come from?": "a lake",
}


@pytest.fixture(scope="module")
def muster(tmp_path_factory):
    with contextlib.closing(Muster(tmp_path_factory.mktemp("rag"))) as muster:
        shutil.copytree(EXAMPLE, muster.folder, dirs_exist_ok=True)
        muster.start("serve.yaml")
        wait_for(
            lambda: (muster.app("rag") or {}).get("status") == "RUNNING", muster.output, START_S
        )
        yield muster


def ask(muster, question, **more):
    """The sources, and the pieces of the answer."""
    reply = muster.request("POST", "/ask", {"question": question, **more})
    assert reply.status == 200, reply.text
    assert reply.headers.get_content_type() == "text/event-stream"
    names, data = zip(*re.findall(r"event: (.+)\ndata: (.+)\n\n", reply.text), strict=True)
    assert (names[0], names[-1]) == ("sources", "done")
    return json.loads(data[0]), list(map(json.loads, data[1:-1]))


def replicas(muster):
    return {
        name: [replica["state"] for replica in deployment["replicas"]]
        for name, deployment in muster.app("rag")["deployments"].items()
    }


@pytest.mark.parametrize(("question", "fact"), FACTS.items())
def test_the_answer_comes_in_pieces_from_the_best_passage(muster, question, fact):
    sources, pieces = ask(muster, question)
    assert fact in sources[0]
    assert fact in "".join(pieces)
    assert len(pieces) > 1


def test_only_the_stage_that_is_overloaded_grows(muster):
    enough = threading.Event()

    def keep_asking(question):
        while not enough.is_set():
            assert FACTS[question] in ask(muster, question, max_tokens=1)[0][0]

    with ThreadPoolExecutor(9) as pool:
        clients = [pool.submit(keep_asking, question) for question in list(FACTS) * 3]
        try:
            wait_for(lambda: len(replicas(muster)["Reranker"]) == 2, "a second reranker")
        finally:
            enough.set()
    for client in clients:
        client.result()
    grown = {"Answerer": ["RUNNING"], "Reranker": ["RUNNING"] * 2, "Retriever": ["RUNNING"]}
    wait_for(lambda: replicas(muster) == grown, lambda: replicas(muster), START_S)
