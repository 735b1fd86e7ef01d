"""What /metrics and /traffic say of a running service, and what a real Prometheus makes of it."""

import contextlib
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote, urlencode

import pytest
import yaml

from harness import PATIENCE_S, Muster, free_port, request, wait_for
from scraping import metrics_port, scrape
from services import first_with, server

MONITORING = Path(__file__).parents[2] / "deploy/monitoring"
REQUESTS = "ray_serve_num_http_requests_total"
NASTY = 'a"b\\c\nd<b>\x1b[31mü'
TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"
TRACE = {"traceparent": f"00-{TRACE_ID}-00f067aa0ba902b7-01", "tracestate": "a=1", "baggage": "b=2"}

SHOP = {"name": "shop", "route_prefix": "/shop", "import_path": "metered_app:app"}
GANG = server(
    name='"<i>\\',
    num_replicas=4,
    gang_scheduling_config={"gang_size": 2},
    ray_actor_options={"num_cpus": 6},
) | {"name": 'gang "<b>\\', "route_prefix": "/gang", "runtime_env": {"env_vars": {"WORD": "a"}}}


def deploy(service, *applications, **options):
    return service.deploy(*applications, logging_config={"encoding": "JSON"}, wait=False, **options)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """It has room for one of the two gangs."""
    with contextlib.closing(Muster(tmp_path_factory.mktemp("metrics"))) as service:
        service.write("metered_app.py", Path(__file__).with_name("metered_app.py").read_text())
        service.start()
        deploy(service, SHOP, GANG)
        service.wait_for_status(app="shop")
        service.wait_until(lambda: len(service.replicas(GANG["name"], "RUNNING")) == 2, "a gang")
        yield service


@contextlib.contextmanager
def growth(service):
    """Yields a function that says by how much a total has grown since."""
    before = scrape(service)

    def grown(name, **labels):
        earlier = sum(sample.value for sample in before.find(name, **labels))
        return scrape(service).total(name, **labels) - earlier

    yield grown


def test_requests_are_counted_with_rays_labels(service):
    with growth(service) as grown:
        for method, status in [("GET", 200), ("GET", 200), ("POST", 418), ("PUT", 502)]:
            assert service.request(method, f"/shop/x?status={status}").status == status
        service.get("/nowhere")
        service.get("/-/healthz")

        shop = {"application": "shop", "route": "/shop"}
        assert grown(REQUESTS) == 5
        assert grown(REQUESTS, method="GET", status_code="200", **shop) == 2
        assert grown(REQUESTS, application="", route="", status_code="404") == 1
        assert grown("ray_serve_num_http_error_requests_total", **shop) == 2
        errors = "ray_serve_num_deployment_http_error_requests_total"
        assert grown(errors, deployment="Front", method="PUT", error_code="502") == 1
        assert grown("ray_serve_http_request_latency_ms_bucket", le="600000.0", **shop) == 4
        replica = {"replica": service.replicas("shop")[0]["replica_id"], **shop}
        assert grown("ray_serve_deployment_request_counter_total", **replica) == 3
        assert grown("ray_serve_deployment_error_counter_total", **replica) == 1
        assert grown("ray_serve_deployment_processing_latency_ms_count", **replica) == 4


def test_handle_calls_count_for_their_callee_and_are_no_http_requests(service):
    with growth(service) as grown:
        assert service.get("/shop?fail").status == 500
        assert grown(REQUESTS) == 1
        assert grown("ray_serve_handle_request_counter_total", deployment="Leaf") == 1
        assert grown("ray_serve_deployment_error_counter_total", deployment="Leaf") == 1
        assert grown("ray_serve_deployment_request_counter_total", deployment="Leaf") == 0


def test_a_queue_shows_while_it_lasts(service):
    def load():
        now = scrape(service)
        return [
            now.total("ray_serve_deployment_queued_queries", deployment="Front"),
            now.total("ray_serve_replica_processing_queries", deployment="Front"),
            now.total("ray_serve_num_ongoing_http_requests"),
        ]

    with growth(service) as grown, ThreadPoolExecutor() as pool:
        try:
            for _ in range(2):
                pool.submit(service.get, "/shop?wait=go")
            wait_for(lambda: load() == [1, 1, 2], "a queue")
            assert service.get("/shop").status == 503
        finally:
            service.write("go", "")
    assert grown("muster_requests_shed_total", deployment="Front") == 1
    assert load() == [0, 0, 0]


def test_the_replicas_own_metrics_are_merged_and_outlast_a_blocked_replica(service):
    service.get(f"/shop?say={quote(NASTY)}")
    assert service.get("/shop?batch").json() == [2, 4]
    for model in "ab":
        service.get(f"/shop?load={model}")

    def incomplete(now):
        return now.total("muster_replicas_with_incomplete_metrics", application="shop")

    now = wait_for(lambda: incomplete(now := scrape(service)) == 0 and now, "every replica")
    assert now.total("ray_words_total", word=NASTY, deployment="Front") == 1
    assert now.total("ray_serve_actual_batch_size_sum", function_name="double") == 2
    assert now.total("ray_serve_batches_processed_total", deployment="Model") == 1
    assert now.total("ray_serve_num_multiplexed_models") == 1
    assert now.total("ray_serve_multiplexed_models_load_counter_total") == 2
    assert now.total("ray_serve_multiplexed_models_unload_counter_total") == 1
    now.check_with_promtool()

    with ThreadPoolExecutor() as pool:
        try:
            pool.submit(service.get, "/shop?block=free")
            wait_for((service.folder / "free-begun").exists, "the replica to block")
            now = scrape(service)
        finally:
            service.write("free", "")
    assert incomplete(now) >= 1
    assert now.total("ray_words_total") == 1


def test_ranks_and_gangs_under_names_that_need_escapes(service):
    now = scrape(service)
    gang = {"application": GANG["name"], "deployment": GANG["deployments"][0]["name"]}
    assert now.total("muster_gangs", state="RUNNING", **gang) == 1
    assert now.total("muster_gangs", state="STARTING", **gang) == 1
    assert now.total("muster_vacant_ranks", **gang) == 2
    assert now.total("muster_replicas_waiting_for_room", **gang) == 2
    assert sorted(each.value for each in now.find("muster_replica_rank", **gang)) == [0, 1, 2, 3]
    assert now.total("ray_serve_deployment_replica_healthy", **gang) == 2
    assert now.total("ray_serve_application_status", application=GANG["name"]) == 5
    assert now.total("ray_serve_deployment_status", deployment="Front") == 6


def test_a_client_cannot_make_series(service):
    for number in range(100):
        service.request("PROPFIND", f"/nowhere/{number}")
        service.request("REPORT", f"/shop/{number}?status={400 + number}")
    now = scrape(service)
    assert now.values_of("route", REQUESTS) <= {"", "/shop", "/gang"}
    assert now.values_of("method", REQUESTS) <= {"GET", "POST", "PUT", "OTHER"}
    assert len(now.find(REQUESTS, application="shop")) <= 64 + 2
    assert now.total(REQUESTS, application="shop", method="OTHER") == 100
    assert now.total(REQUESTS, application="shop", status_code="4xx") > 30


def test_traffic_has_what_came_before_anybody_asked(service):
    for path in ("/shop?trace", "/shop?fail"):
        service.get(path)

    def leaf_with_both():
        traffic = service.api("GET", "/api/muster/v1/traffic").json()
        lengths = {
            len(v) for each in traffic["deployments"] for v in each.values() if type(v) is list
        }
        assert (len(traffic["deployments"]), len(lengths)) == (4, 1)
        leaf = first_with(traffic["deployments"], deployment="Leaf")
        return sum(leaf["rate"]) > sum(leaf["errors"]) > 0 and leaf

    leaf = wait_for(leaf_with_both, "a step to end", pause_s=0.2)
    for rate, p50, p99 in zip(leaf["rate"], leaf["p50_ms"], leaf["p99_ms"], strict=True):
        assert 0 < p50 <= p99 if rate else p50 is p99 is None


def test_trace_context_reaches_a_nested_callee_and_the_logs(service):
    assert service.request("GET", "/shop?trace", headers=TRACE).json() == TRACE
    assert service.get("/shop?trace").json() == {}

    access_log = service.state_dir / "logs/access.log"
    wait_for(lambda: f" trace={TRACE_ID}\n" in access_log.read_text(), "the access log")
    field = f'"trace_id": "{TRACE_ID}"'
    wait_for(lambda: field in service.cli("logs").stdout, "the leaf's log")


class Prometheus:
    def __init__(self, folder, target_port):
        config = {
            "global": {"scrape_interval": "3s", "evaluation_interval": "500ms"},
            "rule_files": [str(MONITORING / "alerts.yaml")],
            "scrape_configs": [
                {
                    "job_name": "muster",
                    "static_configs": [{"targets": [f"127.0.0.1:{target_port}"]}],
                }
            ],
        }
        (folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
        self._port = free_port()
        flags = ["--config.file=prometheus.yaml", "--storage.tsdb.path=data"]
        flags += [f"--web.listen-address=127.0.0.1:{self._port}", "--log.level=warn"]
        self._process = subprocess.Popen(["prometheus", *flags], cwd=folder, stdout=sys.stderr)

    def query(self, expression):
        """The labels of each series. Empty until it is up."""
        with contextlib.suppress(ConnectionError):
            reply = request(self._port, "GET", f"/api/v1/query?{urlencode({'query': expression})}")
            assert reply.status in (200, 503), f"{expression}: {reply.text}"
            if reply.status == 200:
                return [series["metric"] for series in reply.json()["data"]["result"]]
        return []

    def close(self):
        self._process.terminate()
        self._process.wait(PATIENCE_S)


def shipped_queries():
    groups = yaml.safe_load((MONITORING / "alerts.yaml").read_text())["groups"]
    dashboard = json.loads((MONITORING / "grafana-dashboard.json").read_text())
    queries = [rule["expr"] for group in groups for rule in group["rules"]]
    queries += [each["expr"] for panel in dashboard["panels"] for each in panel.get("targets", ())]
    for variable in dashboard["templating"]["list"]:
        queries += re.findall(r"label_values\((.*), \w+\)", variable["query"])
    return [re.sub(r"\$\w+", ".*", query.replace("$__rate_interval", "1m")) for query in queries]


def test_prometheus_has_what_the_rules_and_panels_name_and_alerts_on_a_failed_deploy(
    service, tmp_path
):
    for path in ("/shop?status=500", "/shop?batch", "/shop?load=b"):
        service.get(path)
    service.write("bad.py", "raise ValueError")
    with contextlib.closing(Prometheus(tmp_path, metrics_port(service))) as prometheus:
        deploy(
            service, SHOP, GANG, {"name": "bad", "route_prefix": "/bad", "import_path": "bad:app"}
        )
        firing = 'ALERTS{alertstate="firing"}'
        (alert,) = wait_for(lambda: prometheus.query(firing), "an alert", pause_s=0.2)
        assert (alert["alertname"], alert["application"]) == ("MusterDeployFailed", "bad")
        assert first_with(prometheus.query("muster_gangs"), application=GANG["name"])

        for query in shipped_queries():
            prometheus.query(query)
            for name in re.findall(r"\b(?:ray|muster)_\w+", query):
                # test_grpc.py finds the gRPC twins.
                assert prometheus.query(name.replace("_grpc_", "_http_")), f"no {name} for {query}"


def test_the_rules_pass_their_own_tests():
    tests = Path(__file__).with_name("alerts_test.yaml")
    subprocess.run(["promtool", "check", "rules", MONITORING / "alerts.yaml"], check=True)
    subprocess.run(["promtool", "test", "rules", tests], check=True)


def test_the_series_of_dead_replicas_and_deleted_applications_go(service):
    dead = service.replicas("shop")[0]["replica_id"]
    service.get("/shop?say=last")
    assert dead in scrape(service).text
    assert service.request("POST", "/shop?die").status == 500
    wait_for(lambda: dead not in scrape(service).text, "the replica's series to go")

    deploy(service, GANG)
    wait_for(lambda: '"shop"' not in scrape(service).text, "the application's series to go")
