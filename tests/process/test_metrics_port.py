"""Where /metrics is served, and that its counters outlast the processes that count."""

import contextlib
import os
import signal
import socket

from harness import free_port, kill, request
from scraping import metrics_port, scrape
from services import answer, apply, manifest, run, server, wait_until_alone

REQUESTS = "ray_serve_num_http_requests_total"


def test_a_port_that_was_asked_for_must_be_free(muster):
    with socket.create_server(("127.0.0.1", free_port())) as other:
        port = other.getsockname()[1]
        result = muster.cli(*muster.run_arguments("--metrics-port", port), check=False)
    assert result.returncode != 0
    assert f"cannot listen on 127.0.0.1:{port}" in result.stderr
    assert "--metrics-port" in result.stderr


def test_the_port_comes_back_after_a_crash_and_is_done_without_if_it_has_been_taken(muster):
    muster.start()
    port = metrics_port(muster)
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

    def wait_for_total(name, value):
        muster.wait_until(lambda: scrape(muster).total(name) == value, f"{name} to be {value}")

    wait_for_total("ray_serve_proxy_status", 2)
    assert count_another() == 1
    kill(muster.status()["gateway_pid"])
    answer(muster)
    wait_for_total(REQUESTS, 2)

    kill(muster.replicas()[0]["pid"])
    wait_for_total("muster_replica_failures_total", 1)
    wait_for_total("ray_serve_replica_startup_latency_ms_count", 2)
    kill(muster.status()["controller_pid"])
    wait_for_total("muster_controller_recoveries_total", 1)
    assert scrape(muster).total("muster_replica_failures_total") == 1

    apply(muster, manifest("two", applications, **impatient))
    wait_until_alone(muster)
    assert count_another() == 3

    os.kill(muster.status()["controller_pid"], signal.SIGSTOP)
    wait_for_total("muster_cluster_switches_total", 2)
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
