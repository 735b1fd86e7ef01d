"""The Kubernetes that tests/kube/in-lab provides, and Muster's installation on it."""

import base64
import contextlib
import http.client
import json
import os
import ssl
import subprocess
import tarfile
import urllib.parse
from pathlib import Path

import psutil
import yaml

import harness

FOLDER = Path(__file__).resolve().parent
CHECKOUT = FOLDER.parents[1]
BUSYBOX = "k8s-lab/base:1"
NODES = ["node1", "node2", "node3"]
PATIENCE_S = 180  # Less than the five minutes for which Kubernetes tolerates a lost node.


def wait_for(condition, what):
    return harness.wait_for(condition, what, PATIENCE_S, pause_s=0.2)


def run(*command, check=True, **options):
    result = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        timeout=2 * PATIENCE_S,
        check=False,
        **options,
    )
    assert not check or result.returncode == 0, f"{command}: {result.stdout}{result.stderr}"
    return result.stdout if check else result.stdout + result.stderr


def kubectl(*arguments, **options):
    return run("kubectl", *arguments, **options)


def apply(*objects, namespace):
    kubectl("-n", namespace, "apply", "-f", "-", input=yaml.safe_dump_all(objects))


def control(verb, *arguments):
    """Runs a verb of k8s-lab."""
    run(FOLDER / "k8s-lab", verb, *arguments)


@contextlib.contextmanager
def fault(verb, cure, *arguments):
    control(verb, *arguments)
    try:
        yield
    finally:
        control(cure, *arguments)


def read(path, **query):
    """The body of a GET from the API server, or None for a 404. Polling kubectl is costly."""
    config = Path(os.environ["KUBECONFIG"])
    cluster = yaml.safe_load(config.read_text())["clusters"][0]["cluster"]
    authority = base64.b64decode(cluster["certificate-authority-data"]).decode()
    context = ssl.create_default_context(cadata=authority)
    context.load_cert_chain(config.with_suffix(".crt"), config.with_suffix(".key"))
    server = urllib.parse.urlsplit(cluster["server"]).netloc
    connection = http.client.HTTPSConnection(server, timeout=PATIENCE_S, context=context)
    with contextlib.closing(connection):
        connection.request("GET", f"{path}?{urllib.parse.urlencode(query)}")
        response = connection.getresponse()
        body = response.read().decode()
    assert response.status in (200, 404), body
    return body if response.status == 200 else None


def get(path, **query):
    return json.loads(read(path, **query) or "null")


def is_ready(resource):
    conditions = resource.get("status", {}).get("conditions", [])
    return any(entry["type"] == "Ready" and entry["status"] == "True" for entry in conditions)


def load_image():
    """Loads what `make image` left on every node, and returns its tag."""
    archive = os.environ.get("MUSTER_TEST_ARCHIVE", CHECKOUT / "dist/muster-image.tar")
    control("load-image", archive)
    with tarfile.open(archive) as tar:
        return json.load(tar.extractfile("manifest.json"))[0]["RepoTags"][0]


def install(image):
    """Installs Muster as a user does, and returns the namespace of the installed operator."""
    text = run(harness.MUSTER, "kube", "install", "--image", image)
    kubectl("apply", "-f", "-", input=text)
    kubectl("wait", "--for=condition=Established", "crd/musterservices.muster.dev")
    (manager,) = [o["metadata"] for o in yaml.safe_load_all(text) if o["kind"] == "Deployment"]
    namespace = manager["namespace"]
    kubectl("-n", namespace, "rollout", "status", f"deployment/{manager['name']}", "--timeout=3m")
    return namespace


def describe(namespace):
    """All that may explain a failure there."""

    def show(*arguments):
        return kubectl("-n", namespace, "--request-timeout=10s", *arguments, check=False)

    # The lab has no DNS, which Kubernetes says of every Pod.
    warnings = "--field-selector=type=Warning,reason!=MissingClusterDNS"
    parts = [show("get", "pods", "-o", "wide"), show("get", "events", warnings)]
    parts.append(show("get", "musterservices", "-o", "jsonpath={.items[*].status}"))
    for pod in show("get", "pods", "-o", "name").split():
        if pod.startswith("pod/"):
            parts.append(f"--- {pod}\n{show('logs', pod, '--all-containers', '--tail=40')}")
    return "\n".join(parts)


def processes_of(pod):
    """The lab's nodes are namespaces of this machine, so their processes show here."""
    ids = [
        status["containerID"].rpartition("/")[2] for status in pod["status"]["containerStatuses"]
    ]
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(OSError):
            cgroups = Path(f"/proc/{process.pid}/cgroup").read_text()
            if any(container in cgroups for container in ids):
                found.append(process)
    return found
