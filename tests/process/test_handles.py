"""Handle calls between deployments, and from this process as a script, on one shared service."""

import asyncio
import concurrent.futures
import contextlib
import os
import pickle
import socket
import sys
from pathlib import Path

import pytest

from harness import PATIENCE_S, Muster, request, wait_for
from muster import serve
from muster.exceptions import ActorDiedError, RayTaskError
from muster.serve.exceptions import (
    BackPressureError,
    DeploymentUnavailableError,
    RayServeException,
    RequestCancelledError,
)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    muster = Muster(tmp_path_factory.mktemp("handles"))
    muster.write("composed_app.py", Path(__file__).with_name("composed_app.py").read_text())
    muster.write("journal", "")
    prefixes = {"front": "/", "relay": "/relay", "models": "/models", "lone": None}
    applications = [
        {"name": name, "route_prefix": prefix, "import_path": f"composed_app:{name}"}
        for name, prefix in prefixes.items()
    ]
    with contextlib.closing(muster), pytest.MonkeyPatch.context() as patch:
        muster.start(muster.write("config.yaml", {"applications": applications}))
        for name in prefixes:
            muster.wait_for_status(app=name)
        for variable in ("MUSTER_ADDRESS", "MUSTER_TOKEN"):
            patch.setenv(variable, muster.env[variable])
        yield muster


@pytest.fixture
def worker(service):
    return serve.get_deployment_handle("Worker", "front")


def journal(service):
    return (service.folder / "journal").read_text().splitlines()


def wait_for_note(service, line):
    wait_for(lambda: line in journal(service), lambda: f"{line!r} in {journal(service)}")


def test_bound_deployments_arrive_as_handles_and_a_constructor_wakes_its_callee(service):
    assert set(service.app("front")["deployments"]) == {"Front", "Worker", "Worker_1", "Gate"}
    assert service.get("/word").json() == ["woken", "child"]
    assert service.get("/-/routes").json() == {"/": "front", "/relay": "relay", "/models": "models"}


def test_values_of_any_kind_and_size_pass_both_ways(worker):
    large = os.urandom(10 << 20)
    (function, echoed), kwargs = worker.remote(lambda: 5, large, self="é").result()
    assert (function(), echoed == large, kwargs) == (5, True, {"self": "é"})


def test_responses_are_awaited_on_any_loop_and_passed_on(worker):
    three = worker.add.remote(1, 2)

    async def total():
        return await worker.add.remote(three, b=worker.add.remote(three, 10))

    assert asyncio.run(total()) == 16
    with pytest.raises(RayServeException, match="argument of its own"):
        worker.remote([three]).result()
    with pytest.raises(LookupError, match="refused with 7"):
        worker.remote(worker.fail.remote()).result()


def test_more_calls_at_once_than_there_are_sockets_for(worker):
    responses = [worker.add.remote(number, 1) for number in range(5000)]
    assert [response.result() for response in responses] == list(range(1, 5001))


def test_handles_are_found_by_name_and_pickled(service):
    front, lone = serve.get_app_handle("front"), serve.get_app_handle("lone")
    assert (front.deployment_name, front.sibling.remote("Worker_1").result()) == ("Front", "woken")
    assert front.relay.remote(lone, "say").result() == "lone"
    assert pickle.loads(pickle.dumps(lone.say)).remote().result() == "lone"
    with pytest.raises(RayServeException, match="'absent' does not exist"):
        serve.get_app_handle("absent")
    with pytest.raises(KeyError, match="no deployment 'Absent'"):
        front.sibling.remote("Absent").result()
    with pytest.raises(DeploymentUnavailableError, match="no deployment 'Absent'"):
        serve.get_deployment_handle("Absent", "front", _check_exists=False).remote().result()


def test_an_exception_keeps_its_class_through_two_calls(service, worker, monkeypatch):
    monkeypatch.syspath_prepend(service.folder)
    with pytest.raises(RayTaskError, match=r'composed_app.py", line \d+, in fail') as raised:
        serve.get_app_handle("front").relay.remote(worker, "fail").result()
    assert isinstance(raised.value, sys.modules["composed_app"].RefusedError)
    assert raised.value.code == raised.value.cause.code == 7


def test_misuse_is_named(worker):
    with pytest.raises(RayServeException, match=r"'absent' that does not exist.*'say'"):
        worker.absent.remote().result()
    with pytest.raises(TypeError, match="returned a generator"):
        worker.count.remote(1).result()
    with pytest.raises(TypeError, match="returned no generator"):
        list(worker.options(stream=True).say.remote())
    with pytest.raises(TypeError, match="pickle"):
        worker.remote(each for each in ()).result()

    async def block():
        worker.say.remote().result()

    with pytest.raises(RuntimeError, match="await response"):
        asyncio.run(block())


def test_a_stream_gives_its_items_and_then_its_error(worker):
    count = worker.options(stream=True).count

    async def gather():
        return [number async for number in count.remote(2000)]

    assert asyncio.run(gather()) == list(range(2000))
    assert list(count.remote(0)) == []
    failing = count.remote(2, then_fail=True)
    assert (next(failing), next(failing)) == (0, 1)
    with pytest.raises(RayTaskError, match="refused with 7"):
        next(failing)


def test_a_stream_waits_for_its_reader_and_ends_when_dropped(service, worker):
    stream = worker.options(stream=True).endless.remote("stream", 100_000)
    next(stream)

    def produced():
        return worker.attribute.remote("produced").result()

    wait_for(lambda: produced() == produced() == produced(), "the stream to stall")
    assert produced() < 500
    for _ in range(500):
        next(stream)
    del stream
    wait_for_note(service, "stream closed")


def test_a_timeout_leaves_the_call_running_and_cancel_ends_it(service, worker):
    response = worker.hang.remote("direct")
    wait_for_note(service, "direct began")
    with pytest.raises(TimeoutError):
        response.result(timeout_s=0.01)
    assert not response.cancelled()
    response.cancel()
    with pytest.raises(RequestCancelledError, match=response.request_id):
        response.result()
    wait_for_note(service, "direct cancelled")


def test_a_client_that_leaves_cancels_the_calls_made_for_it(service):
    with socket.create_connection(("127.0.0.1", service.port)) as client:
        client.sendall(b"GET /hang HTTP/1.1\r\nHost: test\r\n\r\n")
        wait_for_note(service, "nested began")
    wait_for_note(service, "nested cancelled")


def test_the_request_id_travels_along_and_the_model_id_does_not(service, worker):
    headers = {"X-Request-ID": "mine", "serve_multiplexed_model_id": "m"}
    assert service.request("GET", "/request", headers=headers).json() == ["mine", ""]
    response = worker.options(multiplexed_model_id=" é\r\n").request.remote()
    assert response.result() == (response.request_id, " é\r\n")


@pytest.mark.parametrize(("path", "status", "wait"), [("/relay", 503, None), ("/gate", 429, "2")])
def test_a_full_callee_gives_the_overload_status_at_once(service, path, status, wait):
    (service.folder / "open").unlink(missing_ok=True)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        try:
            futures = [pool.submit(service.get, path) for _ in range(4)]
            done = concurrent.futures.as_completed(futures, PATIENCE_S)
            shed = [next(done).result(), next(done).result()]
            with pytest.raises(BackPressureError) as raised:
                serve.get_deployment_handle("Gate", "front" if wait else "relay").remote().result()
        finally:
            service.write("open", "")
    assert sorted(future.result().status for future in futures) == [200, 200, status, status]
    assert {(reply.text, reply.headers["Retry-After"]) for reply in shed} == {
        (raised.value.message, wait)
    }
    assert (raised.value.num_queued_requests, raised.value.max_queued_requests) == (1, 1)


def test_a_replica_that_dies_fails_its_call_and_the_next_waits_for_another(service):
    lone = serve.get_app_handle("lone")
    with pytest.raises(ActorDiedError, match="application 'lone'"):
        lone.die.remote().result()
    assert lone.say.remote().result() == "lone"


def test_each_model_is_loaded_once_and_found_again(service):
    def ask(model_id):
        return service.request("GET", "/models", None, {"serve_multiplexed_model_id": model_id})

    homes = {model_id: ask(model_id).json() for model_id in "abcd"}
    assert len({pid for _, pid in homes.values()}) == 2
    assert "x-muster-models" not in ask("a").headers
    handle = serve.get_app_handle("models")
    for model_id, home in 3 * list(homes.items()):
        assert handle.options(multiplexed_model_id=model_id).remote().result() == home
    assert [line for line in journal(service) if "load" in line] == [f"load {m}" for m in "abcd"]


def test_a_session_returns_to_its_replica(service):
    def pids(session):
        replies = [
            service.request("GET", "/models", None, {"x-session": session}) for _ in range(4)
        ]
        return frozenset(reply.json()[1] for reply in replies)

    homes = {pids(str(session)) for session in range(12)}
    assert [len(home) for home in homes] == [1, 1]


def test_a_call_needs_the_key_and_never_comes_by_the_public_port(service):
    status = service.status()
    key = Path(status["tasks_key_file"]).read_text()
    call = pickle.dumps(("sibling", False, "id", "", "", ("Worker",), {}))
    assert service.request("POST", "/-/call", call, {"X-Muster-Key": key}).status == 404

    port = service.replicas("front")[0]["port"]
    assert request(port, "POST", "/-/call", call, {"X-Muster-Key": "wrong"}).status == 403
    assert b"child" in request(port, "POST", "/-/call", call, {"X-Muster-Key": key}).body

    with socket.socket(socket.AF_UNIX) as client:
        client.connect(status["handles_socket"].replace("@", "\0"))
        client.sendall(b"GET //front/ HTTP/1.1\r\nHost: test\r\nX-Muster-Key: wrong\r\n\r\n")
        assert client.recv(100).startswith(b"HTTP/1.1 403")
