"""What a Prometheus that follows the shipped PodMonitor would scrape."""

import contextlib
import shutil

import yaml

import lab
from kube_service import NAME
from scraping import Scrape
from templates import APPS, application, our_python

MONITOR = yaml.safe_load((lab.CHECKOUT / "deploy/monitoring/pod-monitor.yaml").read_text())["spec"]


def scrape(service):
    """None unless the PodMonitor finds one Pod, and that answers."""
    selector = MONITOR["selector"]["matchLabels"].items()
    pods = [pod for pod in service.pods() if selector <= pod["metadata"]["labels"].items()]
    if len(pods) != 1 or not lab.is_ready(pods[0]):
        return None
    (pod,), (endpoint,) = pods, MONITOR["podMetricsEndpoints"]
    assert pod["metadata"]["labels"]["muster.dev/service"] == NAME  # It becomes `instance`.
    ports = {port["name"]: port["containerPort"] for port in pod["spec"]["containers"][0]["ports"]}
    with contextlib.suppress(OSError):
        return Scrape(ports[endpoint["port"]], pod["status"]["podIP"])
    return None


def test_each_operator_in_turn_has_the_metrics_of_gateways_and_replicas(new_service, scratch):
    shutil.copy(APPS / "tally.py", scratch)
    service = new_service(our_python(scratch))
    service.deploy(application("tally", {"name": "tally"}, import_path="tally:app"))

    def totals():
        names = "ray_serve_num_http_requests_total", "ray_greetings_total"
        now = scrape(service)
        return now and [sum(s.value for s in now.find(name, application="tally")) for name in names]

    def greet_ten_times():
        assert {service.request("POST", "/tally").status for _ in range(10)} == {200}

    greet_ten_times()
    lab.wait_for(lambda: totals() == [10, 10], lambda: f"ten of each, not {totals()}")

    # The gateways' counts begin again with the operator, and the replica's own go on.
    service.kubectl("delete", "pod", "--selector=muster.dev/role=operator")
    service.wait_until_settled()
    greet_ten_times()
    lab.wait_for(lambda: totals() == [10, 20], lambda: f"ten more, not {totals()}")
