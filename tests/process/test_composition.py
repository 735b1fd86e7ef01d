"""Composed applications through updates, scaling, upgrades and deletion."""

import sys
from pathlib import Path

import pytest

from harness import kill
from services import manifest


@pytest.fixture
def service(muster):
    muster.write("composed_app.py", Path(__file__).with_name("composed_app.py").read_text())
    return muster


def pair(word, child="Worker", replicas=1):
    return {
        "import_path": "composed_app:pair",
        "args": {"word": word, "child": child},
        "deployments": [
            {"name": child, "num_replicas": replicas, "graceful_shutdown_timeout_s": 600}
        ],
    }


def start(muster, application):
    muster.start(muster.write("config.yaml", {"applications": [application]}))
    muster.wait_for_status()


def notes(muster, kind):
    lines = (muster.folder / "journal").read_text().splitlines()
    return [line.removeprefix(kind) for line in lines if line.startswith(kind)]


def test_flipping_a_callee_between_four_and_one_loses_and_repeats_nothing(service):
    start(service, pair("one"))
    with service.load(clients=8) as load:
        for replicas in 5 * (4, 1):
            service.deploy(pair("one", replicas=replicas))
            load.wait_for_more()
    assert load.failures == []
    ran = notes(service, "ran ")
    assert len(ran) == len(set(ran)) == load.answered()


def test_callers_stop_before_what_they_call(service):
    start(service, pair("one"))
    with service.load() as load:
        service.deploy(pair("two"))
        service.deploy(pair("three", child="Renamed"))
        load.wait_for_every_client()
    assert load.failures == []
    assert set(load.bodies) <= {"one one", "one two", "two two", "three three"}
    assert set(service.app()["deployments"]) == {"Caller", "Renamed"}

    service.cli("delete", "default")
    service.wait_until(lambda: service.app() is None, "the deletion")
    stops = [f"{who} {word}" for word in ("one", "two", "three") for who in ("caller", "child")]
    assert notes(service, "stop ") == stops


def test_calls_never_cross_clusters_in_an_upgrade(service):
    def release(word):
        return service.write("service.yaml", manifest(word, [pair(word)]))

    service.start(release("one"))
    service.wait_for_status()
    with service.load() as load:
        service.cli("deploy", release("two"))
        service.wait_until(lambda: len(notes(service, "stop ")) == 2, "the old cluster to go")
        load.wait_for_every_client()
    assert (load.failures, set(load.bodies)) == ([], {"one one", "two two"})
    assert notes(service, "stop ") == ["caller one", "child one"]


def test_calls_go_on_after_the_gateway_has_died(service):
    start(service, pair("one"))
    assert service.get().text == "one one"
    kill(service.status()["gateway_pid"])
    assert service.get().text == "one one"


def test_a_script_calls_what_it_runs_even_in_its_next_muster(service):
    script = """
        import dataclasses, sys
        from muster import serve

        @dataclasses.dataclass
        class Point:
            x: int

        @serve.deployment(ray_actor_options={"num_cpus": 0})
        def double(point):
            return Point(2 * point.x)

        @serve.deployment(ray_actor_options={"num_cpus": 0})
        class Twice:
            def __init__(self, step):
                self.step = step

            async def __call__(self, point):
                return await self.step.remote(self.step.remote(point))

        for _ in range(2):
            serve.start(http_options={"port": int(sys.argv[1])})
            handle = serve.run(Twice.bind(double.bind()), route_prefix=None)
            assert handle.remote(Point(3)).result() == Point(12)
            serve.shutdown()
    """
    service.run(sys.executable, service.write("main.py", script), service.port)


def test_plain_methods_can_run_on_threads_and_references_arrive_as_values(service):
    script = """
        import sys, urllib.request
        import muster as ray
        from muster import serve

        threaded = {"env_vars": {"RAY_SERVE_RUN_SYNC_IN_THREADPOOL": "1"}}

        @serve.deployment(ray_actor_options={"num_cpus": 0})
        def double(number):
            return 2 * number

        @serve.deployment(ray_actor_options={"num_cpus": 0, "runtime_env": threaded})
        class Blocking:
            def __init__(self, step):
                self.step = step

            def __call__(self):
                return self.step.options(use_new_handle_api=True).remote(ray.put(21)).result()

        serve.start(http_options={"port": int(sys.argv[1])})
        assert serve.run(Blocking.bind(double.bind())).remote().result() == 42
        assert urllib.request.urlopen(f"http://127.0.0.1:{sys.argv[1]}").read() == b"42"
        serve.shutdown()
    """
    service.run(sys.executable, service.write("main.py", script), service.port)
