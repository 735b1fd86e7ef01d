"""Where /metrics is served, and what its counters say of failures and of new processes."""

import contextlib
import os
import signal
import socket

from harness import free_port, kill, request
from scraping import metrics_port, scrape
from services import answer, apply, manifest, run, server, wait_until_alone

REQUESTS = "ray_serve_num_http_requests_total"

FICKLE = """
import asyncio
from muster import serve

@serve.deployment(
    health_check_period_s=0.05,
    max_ongoing_requests=10,
    graceful_shutdown_timeout_s=1,
    autoscaling_config={
        "max_replicas": 1,
        "target_ongoing_requests": 1,
        "metrics_interval_s": 0.1,
        "look_back_period_s": 0.2,
    },
)
class Fickle:
    checks = 0

    async def check_health(self):
        self.checks += 1
        if self.checks in (3, 5, 6):
            raise RuntimeError("not now")

    async def __call__(self):
        await asyncio.Event().wait()

app = Fickle.bind()
"""


def wait_for_total(muster, name, value, **labels):
    muster.wait_until(
        lambda: scrape(muster).total(name, **labels) == value, f"{name} to be {value}"
    )


def test_a_port_that_was_asked_for_must_be_free(muster):
    with socket.create_server(("127.0.0.1", free_port())) as other:
        port = other.getsockname()[1]
        result = muster.cli(*muster.run_arguments("--metrics-port", port), check=False)
    assert result.returncode != 0
    assert f"cannot listen on 127.0.0.1:{port}" in result.stderr
    assert "--metrics-port" in result.stderr


def test_the_port_comes_back_after_a_crash_and_is_done_without_if_it_has_been_taken(muster):
    port = free_port()
    muster.env["MUSTER_METRICS_PORT"] = str(port)
    muster.start()
    del muster.env["MUSTER_METRICS_PORT"]
    kill(muster.operator.pid)
    muster.start()
    assert muster.status()["metrics"] == {"host": "127.0.0.1", "port": port}
    assert scrape(muster).total("muster_build_info") == 1

    kill(muster.operator.pid)
    with socket.create_server(("127.0.0.1", port)):
        muster.start()
        assert muster.status()["metrics"] is None
        assert f"no metrics are served: cannot listen on 127.0.0.1:{port}" in muster.output()
        assert muster.api("GET", "/api/muster/v1/traffic").status == 200


def test_counters_go_on_through_new_gateways_controllers_and_clusters(muster):
    impatient = {"deploymentUnhealthySecondThreshold": 5}
    applications = [server(graceful_shutdown_timeout_s=1)]
    run(muster, manifest("one", applications, **impatient))

    def count_another():
        answer(muster)
        return scrape(muster).total(REQUESTS, status_code="200")

    wait_for_total(muster, "ray_serve_proxy_status", 2)
    assert count_another() == 1
    kill(muster.status()["gateway_pid"])
    answer(muster)
    wait_for_total(muster, REQUESTS, 2)

    kill(muster.replicas()[0]["pid"])
    wait_for_total(muster, "muster_replica_failures_total", 1)
    wait_for_total(muster, "ray_serve_replica_startup_latency_ms_count", 2)
    kill(muster.status()["controller_pid"])
    wait_for_total(muster, "muster_controller_recoveries_total", 1)
    assert scrape(muster).total("muster_replica_failures_total") == 1

    apply(muster, manifest("two", applications, **impatient))
    wait_until_alone(muster)
    assert count_another() == 3

    os.kill(muster.status()["controller_pid"], signal.SIGSTOP)
    wait_for_total(muster, "muster_cluster_switches_total", 2)
    cluster = wait_until_alone(muster)
    assert count_another() == 4
    last = scrape(muster)
    assert last.total("muster_failovers_total") == 1
    assert last.total("ray_serve_replica_startup_latency_ms_count") == 4
    assert last.total("muster_cluster_traffic_ratio", cluster_id=cluster, role="active") == 1
    assert last.values_of("replica", "muster_replica_rank") == {muster.replicas()[0]["replica_id"]}


def test_nothing_else_is_on_the_port_and_idle_connections_keep_no_scrape_out(muster):
    muster.start()
    port = metrics_port(muster)
    token = {"Authorization": f"Bearer {muster.token}"}
    assert request(port, "GET", "/api/muster/v1/status", headers=token).status == 404
    assert request(port, "POST", "/metrics").status == 405
    with contextlib.ExitStack() as idle:
        for _ in range(50):
            idle.enter_context(socket.create_connection(("127.0.0.1", port)))
        assert request(port, "GET", "/metrics?any=query").status == 200


def test_failed_checks_add_up_and_the_desired_count_ignores_the_bounds(muster):
    muster.write("fickle.py", FICKLE)
    muster.start("fickle:app")
    muster.wait_for_status()
    (replica,) = muster.replicas()

    wait_for_total(
        muster, "ray_serve_health_check_failures_total", 3, replica=replica["replica_id"]
    )
    with contextlib.ExitStack() as clients:
        for _ in range(4):
            client = clients.enter_context(socket.create_connection(("127.0.0.1", muster.port)))
            client.sendall(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
        wait_for_total(muster, "ray_serve_autoscaling_desired_replicas", 4, deployment="Fickle")
        assert scrape(muster).total("ray_serve_autoscaling_target_replicas") == 1
