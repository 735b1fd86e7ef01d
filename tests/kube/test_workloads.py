"""A real model and real tasks, and the ports that all of their Pods listen on."""

import shutil

import numpy as np
import pytest
import yaml
from huggingface_hub.constants import HF_HUB_CACHE

import intruder
import lab
from harness import wait_for
from scraping import Scrape
from templates import APPS, application, our_python

EXAMPLE = lab.CHECKOUT / "examples/embeddings"
CONTROL_API, HANDLES = 8265, 8001
LINKS = LINK, DRIVERS, WORKER = 8266, 8267, 8268
WRONG_KEY = {"X-Muster-Key": "wrong"}
METRICS = 8080
OPEN_TO_ALL = (8000, 9000, 8269, METRICS)  # Requests, gRPC, the readiness probe and /metrics.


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


def test_the_operator_serves_the_sums_of_all_gateways_on_its_named_port(service):
    (operator,) = service.pods("operator")
    ports = operator["spec"]["containers"][0]["ports"]
    assert {port["name"]: port["containerPort"] for port in ports}["metrics"] == METRICS

    def scrape():
        return Scrape(METRICS, operator["status"]["podIP"])

    def served():
        found = scrape().find("ray_serve_num_http_requests_total", route="/")
        return sum(sample.value for sample in found)

    def gateways():
        return {
            each.labels["gateway"]: each.value for each in scrape().find("ray_serve_proxy_status")
        }

    healthy = {pod["metadata"]["name"]: 2 for pod in service.pods("gateway")}
    wait_for(lambda: gateways() == healthy, "every gateway")
    before = served()
    for _ in range(10):
        assert service.request("POST", "/embed", {"text": "bread"}).status == 200
    wait_for(lambda: served() == before + 10, "the requests to be counted")
    wait_for(lambda: scrape().total("muster_replicas_with_incomplete_metrics") == 0, "the replicas")
    assert service.request("POST", "/tasks?journal=counted").status == 200
    wait_for(lambda: scrape().total("muster_task_retries_total") > 0, "the retry to be counted")


def test_no_internal_port_takes_a_command_without_its_key(service, scratch):
    assert service.request("POST", "/tasks?journal=worker").status == 200  # Leaves a worker.
    cluster, before = service.status()["cluster"], service.status()["applications"]
    replicas_key = service.secret("keys", "replicas")
    call = intruder.pickle_that_makes(scratch / "intruded")
    tried = set()

    for pod in filter(lab.is_ready, service.pods()):
        name, host = pod["metadata"]["name"], pod["status"]["podIP"]
        role = pod["metadata"]["labels"]["muster.dev/role"]
        for port in intruder.listening_ports(pod):
            tried.add((role, port))
            if port in LINKS:
                owner = "drivers" if port == DRIVERS else "controller"
                link = f"{owner}-{cluster}" if role == "controller" else name
                # Users' code can read the replicas' key.
                key = replicas_key if port == LINK and role != "replica" else "wrong"
                assert intruder.messages_heard(host, port) == []
                assert intruder.messages_heard(host, port, link, key) == []
            elif port == CONTROL_API:
                path = "/api/muster/v1/rollback"
                assert intruder.status_of_post(host, port, path, {}) == 401
                wrong = {"Authorization": f"Bearer {replicas_key}"}
                assert intruder.status_of_post(host, port, path, {}, wrong) == 403
            elif port == HANDLES:
                path = f"/{cluster}/tasks/Retrier"
                assert intruder.status_of_post(host, port, path, call) == 403
                assert intruder.status_of_post(host, port, path, call, WRONG_KEY) == 403
            elif role == "replica":
                # With no key it is an ordinary request, which neither application can serve.
                assert intruder.status_of_post(host, port, "/-/call", call) in (404, 500)
                assert intruder.status_of_post(host, port, "/-/call", call, WRONG_KEY) == 403
            else:
                assert port in OPEN_TO_ALL, f"{name} listens on {port}"

    assert tried >= {
        ("operator", CONTROL_API),
        *(("controller", port) for port in (LINK, DRIVERS)),
        *(("gateway", port) for port in (LINK, HANDLES)),
        *(("replica", port) for port in (LINK, WORKER)),
    }
    assert not (scratch / "intruded").exists()
    assert service.status()["applications"] == before
    # With the right key the same words are answered, so the silence above means something.
    (controller,) = service.pods("controller")
    drivers = controller["status"]["podIP"], DRIVERS, f"drivers-{cluster}"
    assert intruder.messages_heard(*drivers, replicas_key) == ["dismissed"]
