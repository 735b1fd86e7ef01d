"""Reads a service's metrics, as Prometheus would."""

import subprocess

from prometheus_client.parser import text_string_to_metric_families

from harness import request


class Scrape:
    def __init__(self, port, host="127.0.0.1"):
        reply = request(port, "GET", "/metrics", host=host)
        assert reply.status == 200, reply.text
        self.text = reply.text
        self.families = list(text_string_to_metric_families(self.text))
        self.samples = [sample for family in self.families for sample in family.samples]
        series = [(sample.name, *sorted(sample.labels.items())) for sample in self.samples]
        assert len(set(series)) == len(series), "a series comes twice"

    def find(self, name, **labels):
        return [s for s in self.samples if s.name == name and labels.items() <= s.labels.items()]

    def total(self, name, **labels):
        """The sum of the series that have those labels. There must be one."""
        found = self.find(name, **labels)
        assert found, f"no {name} has {labels}: {self.find(name)}"
        return sum(sample.value for sample in found)

    def values_of(self, label, name, **labels):
        return {sample.labels[label] for sample in self.find(name, **labels)}

    def check_with_promtool(self):
        command = ["promtool", "check", "metrics"]
        result = subprocess.run(
            command, input=self.text, capture_output=True, text=True, check=False
        )
        # The names are Ray's, which end in "_ms" and have "counter" in them.
        excuses = ("should not contain abbreviated units", "should not include type 'counter'")
        faults = [
            line
            for line in result.stderr.splitlines()
            if not (line.startswith("ray_serve_") and line.endswith(excuses))
        ]
        assert faults == []


def metrics_port(muster):
    return muster.status()["metrics"]["port"]


def scrape(muster):
    return Scrape(metrics_port(muster))
