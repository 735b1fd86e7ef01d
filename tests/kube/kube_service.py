"""Drives a MusterService from outside, as a user does: by kubectl, the CLI and its Services."""

import base64
import contextlib
import itertools
import json
import os
import uuid
from collections import Counter

import yaml

import harness
import lab

NAME = "shop"

# A connection that a Service sends to a Pod that is gone leaves a NAT entry for two minutes, and a
# later one from the same port hangs on it. So those that risk that keep below the ephemeral ports.
_RISKED_PORTS = itertools.cycle(range(20_000, 32_000))


class Service:
    """One MusterService, in a namespace of its own. `keys` go into its spec."""

    def __init__(self, template, **keys):
        self.namespace = f"test-{uuid.uuid4().hex[:8]}"
        self.template = template
        self.applications = {}
        self.keys = {"rayClusterDeletionDelaySeconds": 0} | keys
        self.keys["kubernetes"] = {"drainWindowSeconds": 3} | keys.get("kubernetes", {})
        self._core = f"/api/v1/namespaces/{self.namespace}"
        lab.kubectl("create", "namespace", self.namespace)

    def close(self):
        lab.kubectl("delete", "namespace", self.namespace, "--wait=false")

    def kubectl(self, *arguments, **options):
        return lab.kubectl("-n", self.namespace, *arguments, **options)

    def apply(self, *applications):
        """Adds or replaces these applications, applies the whole resource, and does not wait."""
        self.applications |= {entry["name"]: entry for entry in applications}
        config = {"applications": list(self.applications.values())}
        group = {"groupName": "main", "template": self.template}
        spec = self.keys | {
            "serveConfigV2": yaml.safe_dump(config),
            "rayClusterConfig": {"workerGroupSpecs": [group]},
        }
        kind = {"apiVersion": "muster.dev/v1", "kind": "MusterService"}
        lab.apply(kind | {"metadata": {"name": NAME}, "spec": spec}, namespace=self.namespace)

    def deploy(self, *applications):
        self.apply(*applications)
        self.wait_until_settled()

    def resource(self):
        return lab.get(f"/apis/muster.dev/v1/namespaces/{self.namespace}/musterservices/{NAME}")

    def pods(self, role=None):
        selector = f"muster.dev/role={role}" if role else ""
        return lab.get(f"{self._core}/pods", labelSelector=selector)["items"]

    def containers(self, role="replica"):
        """Changes if a Pod of that role is replaced, or a container of one restarts."""
        return {
            pod["metadata"]["uid"]: [
                (status.get("containerID"), list(status["state"]))
                for status in pod["status"].get("containerStatuses", [])
            ]
            for pod in self.pods(role)
        }

    def address(self, suffix):
        return lab.get(f"{self._core}/services/{NAME}-{suffix}")["spec"]["clusterIP"]

    def secret(self, suffix, key):
        data = lab.get(f"{self._core}/secrets/{NAME}-{suffix}")["data"]
        return base64.b64decode(data[key]).decode()

    def request(self, method, path, body=None):
        return harness.request(8000, method, path, body, host=self.address("serve-svc"))

    def try_request(self, method, path):
        """None if it gets no prompt reply, as when it went to a lost node."""
        return self._try("serve-svc", 8000, method, path)

    @contextlib.contextmanager
    def load(self, *names, **options):
        """Steady load on those applications, by name. Not one request may fail."""
        host = self.address("serve-svc")
        with contextlib.ExitStack() as stack:
            loads = {
                name: stack.enter_context(
                    harness.Load(8000, f"/{name}", clients=2, host=host, pause_s=0.05, **options)
                )
                for name in names
            }
            yield loads
            for load in loads.values():
                load.wait_for_every_client()
        for name, load in loads.items():
            assert not load.failures, f"requests to {name} failed: {Counter(load.failures)}"

    def cli(self, *arguments, **options):
        env = os.environ | {"MUSTER_TOKEN": self.secret("token", "token")}
        address = f"http://{self.address('control')}:8265"
        return lab.run(harness.MUSTER, *arguments, "--address", address, env=env, **options)

    def status(self):
        """The control API's status, or None while no operator answers."""
        headers = {"Authorization": f"Bearer {self.secret('token', 'token')}"}
        reply = self._try("control", 8265, "GET", "/api/muster/v1/status", headers=headers)
        return reply.json() if reply and reply.status == 200 else None

    def _try(self, suffix, *arguments, **options):
        options |= {"timeout_s": 3, "source": ("", next(_RISKED_PORTS))}
        with contextlib.suppress(OSError):
            return harness.request(*arguments, host=self.address(suffix), **options)
        return None

    def wait_until(self, condition, what):
        """Returns the first status that meets `condition`. A timeout shows the last."""
        status = None

        def met():
            nonlocal status
            status = self.status()
            return status and condition(status)

        lab.wait_for(met, lambda: f"{what}:\n{json.dumps(status, indent=1)}")
        return status

    def wait_until_settled(self):
        """Returns the status once one cluster runs the latest spec, with nothing to spare."""

        def is_observed():
            resource = self.resource()
            seen = resource.get("status", {}).get("observedGeneration")
            return seen == resource["metadata"]["generation"] and lab.is_ready(resource)

        lab.wait_for(is_observed, lambda: f"Ready: {self.resource().get('status')}")
        return self.wait_until(self._is_settled, "the service to settle")

    def _is_settled(self, status):
        if len(status["clusters"]) != 1 or set(status["applications"]) != set(self.applications):
            return False
        (cluster,) = status["clusters"]
        return (
            cluster["has_latest_config"]
            and not cluster["controller_error"]
            and all(app["status"] == "RUNNING" for app in status["applications"].values())
            and all(r["state"] == "RUNNING" and not r["outdated"] for r in replicas(status))
            and len(self.pods("replica")) == len(replicas(status))
            and all(map(lab.is_ready, self.pods("gateway")))
        )


def replicas(status, *names):
    """Of those applications, or of all."""
    return [
        replica
        for name, app in status["applications"].items()
        if name in names or not names
        for deployment in app["deployments"].values()
        for replica in sorted(deployment["replicas"], key=lambda replica: replica["rank"])
    ]


def column(status, key, *names):
    return [replica[key] for replica in replicas(status, *names)]
