"""Embeds a corpus with tasks, on three virtual nodes of which one kills every worker.

Each task has a single retry. That is enough, because a retry avoids the node where its worker died.
"""

import argparse
import collections
import os
import signal
from pathlib import Path

import minilm
import numpy as np
from tqdm import tqdm

import muster as ray
from muster.cluster_utils import Cluster

BATCH_SIZE = 6
HEALTHY_NODES = 2
QUERIES = ("why does dough rise?", "finding your way at sea", "two threads wait for each other")


@ray.remote(max_retries=1, scheduling_strategy="SPREAD")
def embed(model_files: tuple[str, ...], texts: list[str]) -> tuple[np.ndarray, str, int]:
    context = ray.get_runtime_context()
    if context.get_node_labels().get("fault"):  # As a bad device or library would.
        os.kill(os.getpid(), signal.SIGKILL)
    return minilm.encode(model_files, texts), context.get_node_id(), context.get_attempt_number()


def embed_all(model_files: tuple[str, ...], texts: list[str]) -> np.ndarray:
    starts = collections.deque(range(0, len(texts), BATCH_SIZE))
    running, vectors = {}, {}
    by_node, crashes = collections.Counter(), 0
    with tqdm(total=len(texts), unit="text") as progress:
        while starts or running:
            # A retry does not wait for another node, so leave it room on a healthy one.
            while starts and len(running) < HEALTHY_NODES:
                start = starts.popleft()
                running[embed.remote(model_files, texts[start : start + BATCH_SIZE])] = start
            (ref,), _ = ray.wait(list(running))
            batch, node, attempt = ray.get(ref)
            vectors[running.pop(ref)] = batch
            by_node[node] += len(batch)
            crashes += attempt
            progress.set_postfix(crashes=crashes, refresh=False)
            progress.update(len(batch))
    shares = ", ".join(f"{count} on {node}" for node, count in sorted(by_node.items()))
    print(f"Embedded {len(texts)} texts: {shares}. {crashes} workers died, and no task failed.")
    return np.concatenate([vectors[start] for start in sorted(vectors)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).with_name("corpus.txt")
    parser.add_argument("corpus", nargs="?", type=Path, default=default, help="one text a line")
    parser.add_argument("--output", type=Path, help="a .npy file for the vectors")
    parser.add_argument("--port", type=int, help="for Muster's gateway, which this does not use")
    arguments = parser.parse_args()
    lines = arguments.corpus.read_text(encoding="utf-8-sig").splitlines()
    texts = [line for line in lines if line.strip()]
    if not texts:
        parser.error(f"{arguments.corpus} has no text")
    model_files = minilm.download()

    cluster = Cluster(http_options=arguments.port and {"port": arguments.port})
    cluster.add_node(node_name="broken", labels={"fault": "yes"})
    for number in range(HEALTHY_NODES):
        cluster.add_node(node_name=f"healthy-{number}")
    with ray.init(cluster.address):
        vectors = embed_all(model_files, texts)
    cluster.shutdown()

    if arguments.output:
        np.save(arguments.output, vectors)
    for query, vector in zip(QUERIES, minilm.encode(model_files, list(QUERIES)), strict=True):
        print(f"Search: {query}\n  {texts[np.argmax(vectors @ vector)]}")


if __name__ == "__main__":
    main()
