"""Serves a real model, searches with it, and replaces its replicas under load."""

import contextlib
import os
import secrets
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import embedder
import httpx
import numpy as np

HERE = Path(__file__).parent
MUSTER = Path(sys.executable).with_name("muster")
CLIENTS = 8
PATIENCE_S = 300

DOCUMENTS = [
    "Knead the dough, then leave it somewhere warm until it has doubled.",
    "The central bank raised interest rates by a quarter of a point.",
    "Octopuses change colour to hide from predators on the sea floor.",
    "The striker scored twice in the last ten minutes of the final.",
    "A mutex keeps two threads from changing the same data at once.",
    "The night train to Vienna leaves from platform nine.",
]
QUERIES = ["how to bake bread", "animal camouflage", "avoiding race conditions in a program"]


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def command(*arguments: str) -> list[str]:
    print(f"\n$ muster {shlex.join(arguments)}", flush=True)
    return [str(MUSTER), *arguments]


def muster(*arguments: str) -> None:
    if subprocess.run(command(*arguments), cwd=HERE, check=False).returncode != 0:
        sys.exit(f"muster {arguments[0]} failed")


@contextlib.contextmanager
def running_muster() -> Iterator[httpx.Client]:
    """Runs a Muster with no applications, and yields a client of its gateway."""
    port, control_port = free_ports(2)
    address = f"http://127.0.0.1:{control_port}"
    os.environ.update(MUSTER_ADDRESS=address, MUSTER_TOKEN=secrets.token_hex())
    with (
        tempfile.TemporaryDirectory(prefix="muster-demo-") as state_dir,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):
        flags = f"--state-dir={state_dir}", f"--port={port}", f"--control-port={control_port}"
        process = subprocess.Popen(command("run", "--quiet", *flags), cwd=HERE)
        try:
            wait_until_up(process, client, address)
            yield client
        finally:
            process.send_signal(signal.SIGINT)
            process.wait()


def wait_until_up(process: subprocess.Popen[bytes], client: httpx.Client, address: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(httpx.TransportError):
            client.get(f"{address}/api/muster/v1/health").raise_for_status()
            return
        time.sleep(0.05)
    sys.exit("Muster did not start")


def embed(client: httpx.Client, text: str) -> embedder.Embedding:
    reply = client.post("/embed", json={"text": text}).raise_for_status()
    return embedder.Embedding.model_validate_json(reply.content)


def search(client: httpx.Client) -> None:
    index = np.array([embed(client, document).embedding for document in DOCUMENTS])
    for query in QUERIES:
        scores = index @ embed(client, query).embedding
        print(f"\nSearch: {query}\n  {scores.max():.2f}  {DOCUMENTS[scores.argmax()]}")


def load(client: httpx.Client, stop: threading.Event) -> list[embedder.Embedding | str]:
    """One steady client. Returns each reply, or the text of its failure."""
    outcomes: list[embedder.Embedding | str] = []
    deadline = time.monotonic() + PATIENCE_S
    # Paced, so that a small machine has time left to start the new replicas.
    while not stop.wait(0.05) and time.monotonic() < deadline:
        try:
            reply = embed(client, DOCUMENTS[len(outcomes) % len(DOCUMENTS)])
            outcomes.append(reply.model_copy(update={"embedding": []}))
        except httpx.HTTPError as error:
            outcomes.append(repr(error))
    return outcomes


def update_under_load(client: httpx.Client) -> int:
    """Returns how many requests failed."""
    print(f"\nUpdating while {CLIENTS} clients send requests.")
    stop = threading.Event()
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(load, client, stop) for _ in range(CLIENTS)]
        try:
            muster("deploy", "update.yaml", "--wait", f"--timeout={PATIENCE_S}")
        finally:
            stop.set()
    muster("status")

    outcomes = [outcome for each in clients for outcome in each.result()]
    replies = [outcome for outcome in outcomes if not isinstance(outcome, str)]
    failures = Counter(outcome for outcome in outcomes if isinstance(outcome, str))
    print()
    for replica, count in Counter(reply.replica for reply in replies).items():
        largest = max(reply.batch_size for reply in replies if reply.replica == replica)
        print(f"Replica {replica} answered {count} requests, in batches of up to {largest}.")
    for failure, count in failures.most_common(5):
        print(f"{count} times: {failure}")
    print(f"{failures.total()} of {len(outcomes)} requests failed during the update.")
    return failures.total()


def main() -> None:
    print(f"Fetching {embedder.MODEL} (90 MB, once).", flush=True)
    embedder.download()
    with running_muster() as client:
        muster("deploy", "serve.yaml", "--wait", f"--timeout={PATIENCE_S}")
        muster("status")
        search(client)
        failed = update_under_load(client)
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
