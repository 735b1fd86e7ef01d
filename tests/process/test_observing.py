"""A replica's own metrics, and its logging_config."""

import json
import sys

from prometheus_client.parser import text_string_to_metric_families

from harness import request

APP = """
import logging
from muster import serve
from muster.serve import metrics

logger = logging.getLogger("ray.serve")
served = metrics.Counter("served", "Requests.", tag_keys=("route", "model"))
served.set_default_tags({"model": "small"})

@serve.deployment(ray_actor_options={"num_cpus": 0})
class Model:
    def __init__(self):
        self.sizes = metrics.Histogram("size", boundaries=[1, 10])
        metrics.Gauge("loaded").set(7)

    def __call__(self, request):
        served.inc(tags=dict(request.query_params))
        self.sizes.observe(5)
        word = request.headers.get("word")
        logger.debug("quiet %s", word)
        logger.warning("loud %s", word, extra={"user": "ada"})
        return "ok"

app = Model.bind()
"""

MODEL = {"name": "shop", "route_prefix": "/", "import_path": "model:app"}


def say(muster, word):
    """Returns the log's lines that have the word."""
    muster.request("GET", "/", headers={"word": word, "x-request-id": "r1"})

    def lines():
        found = [line for line in muster.cli("logs").stdout.splitlines() if word in line]
        return found if any(f"loud {word}" in line for line in found) else None

    return muster.wait_until(lines, "the log")


def test_metrics_are_read_from_the_replica_and_not_through_the_gateway(muster):
    muster.write("model.py", APP)
    muster.start()
    muster.deploy(MODEL)
    for path in ("/", "/-/muster/metrics", '/?model=a"%0Ab'):
        assert muster.get(path).text == "ok"

    (replica,) = muster.replicas("shop")
    text = request(replica["port"], "GET", "/-/muster/metrics").text
    samples = [each for family in text_string_to_metric_families(text) for each in family.samples]

    def value(name, **labels):
        labels |= {"application": "shop", "deployment": "Model", "replica": replica["replica_id"]}
        (found,) = (each.value for each in samples if (each.name, each.labels) == (name, labels))
        return found

    assert value("ray_served_total", route="/", model="small") == 2
    assert value("ray_served_total", route="/", model='a"\nb') == 1
    assert value("ray_loaded") == 7
    assert [value("ray_size_bucket", le=edge) for edge in ("1.0", "10.0")] == [0, 3]


def test_the_innermost_logging_config_holds_and_changes_in_place(muster):
    muster.write("model.py", APP)
    muster.start()
    muster.deploy(MODEL, logging_config={"log_level": "DEBUG"})
    (replica,) = muster.replicas("shop")
    quiet, loud = say(muster, "first")
    assert quiet.endswith("DEBUG quiet first request_id=r1")
    assert loud.endswith("WARNING loud first request_id=r1")

    as_json = {"encoding": "JSON", "additional_log_standard_attrs": ["funcName"]}
    muster.deploy(MODEL | {"logging_config": as_json}, logging_config={"log_level": "DEBUG"})
    (line,) = say(muster, "second")
    record = json.loads(line[line.index("{") :])
    expected = {
        "levelname": "WARNING",
        "message": "loud second",
        "funcName": "__call__",
        "user": "ada",
        "request_id": "r1",
        "route": "/",
        "application": "shop",
        "replica": replica["replica_id"],
    }
    assert {key: record[key] for key in expected} == expected
    assert "log_level: DEBUG" in muster.cli("config").stdout


def test_a_script_sets_logging_for_all_its_applications_or_for_one(muster):
    script = f"""
    import logging
    from muster import serve
    from muster.serve.schema import LoggingConfig

    @serve.deployment(ray_actor_options={{"num_cpus": 0}})
    def level():
        return logging.getLogger("ray.serve").level

    serve.start(http_options={{"port": {muster.port}}}, logging_config={{"log_level": 10}})
    targets = [
        serve.RunTarget(level.bind(), "all", None),
        serve.RunTarget(level.bind(), "one", None, LoggingConfig(log_level="ERROR")),
    ]
    print([handle.remote().result() for handle in serve.run_many(targets)])
    """
    assert muster.run(sys.executable, muster.write("script.py", script)).stdout == "[10, 40]\n"
