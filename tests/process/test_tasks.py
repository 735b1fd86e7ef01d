"""Tasks, references and errors, on one node."""

import asyncio
import concurrent.futures
import importlib
import os
import pickle
import sys
import threading

import numpy as np
import pytest

import muster as ray
from harness import PATIENCE_S, is_alive, wait_for
from muster import exceptions
from task_helpers import Counter, attempt, echo, hold
from task_rig import get, node_spec, shared_service, wait_for_text, wait_until_all_is_free

service = shared_service(node_spec("main", {"zone": "a"}, CPU=2, GPU=2, disk=1))


@ray.remote
def call(function, *arguments):
    return function(*arguments)


def throw(error):
    return call.remote(lambda: (_ for _ in ()).throw(error))


def test_arguments_and_results_travel_by_copy():
    matrix = np.arange(3_000_000).reshape(1000, -1)
    np.testing.assert_array_equal(get(echo.remote(value=matrix)), matrix)
    assert get([echo.remote(n) for n in range(2000)]) == list(range(2000))

    items = [1]
    stored = ray.put(items)
    items.append(2)
    get(stored).append(3)
    assert get(stored) == [1]


def test_a_reference_is_replaced_by_its_value_unless_it_is_in_a_container(journal):
    assert get(call.remote(lambda a, b: a + b, ray.put(1), echo.remote(echo.remote(2)))) == 3
    assert get(echo.remote(value=ray.put("named"))) == "named"

    pending = hold.remote(journal)
    assert get(echo.remote({"ref": pending})) == {"ref": pending}  # It delayed nothing.
    fetched = call.remote(lambda refs: ray.get(refs[0]), [pending])
    journal.add("go")
    assert get(fetched) == get(pending)


def test_a_task_can_return_references_of_its_own():
    stored, computed = get(call.remote(lambda: [ray.put("stored"), echo.remote("computed")]))
    assert get([stored, computed]) == ["stored", "computed"]
    assert get(call.remote(ray.get, [stored, computed])) == get([stored, computed])
    assert get(pickle.loads(pickle.dumps(ray.put("by hand")))) == "by hand"


def test_a_reference_whose_owner_died_says_so():
    pid, ref = get(call.remote(lambda: (os.getpid(), ray.put(1))))
    os.kill(pid, 9)
    wait_for(lambda: not is_alive(pid), "the owner to end")
    with pytest.raises(exceptions.OwnerDiedError):
        get(ref)


def test_nested_tasks_lend_their_cpu_while_they_wait():
    @ray.remote(num_cpus=2)
    def factorial(n):
        return n * ray.get(factorial.remote(n - 1)) if n > 1 else 1

    assert get(factorial.remote(3)) == 6


def test_num_returns():
    first, second = echo.options(num_returns=2).remote((1, 2))
    assert (get(first), get(second)) == (1, 2)
    assert echo.options(num_returns=0).remote() is None
    for ref in echo.options(num_returns=3).remote((1, 2)):
        with pytest.raises(ValueError, match="has 2 values, but num_returns is 3"):
            get(ref)


def test_wait_and_timeouts_leave_the_task_running(journal):
    slow, quick, failed = hold.remote(journal), echo.remote(), throw(KeyError())
    assert ray.wait([slow, quick, failed], num_returns=2) == ([quick, failed], [slow])
    assert ray.wait([slow, quick, failed]) == ([quick], [slow, failed])
    assert ray.wait([slow], timeout=0) == ([], [slow])
    with pytest.raises(exceptions.GetTimeoutError):
        ray.get([quick, slow], timeout=0.01)
    with pytest.raises(KeyError):
        get([slow, throw(KeyError())])
    journal.add("go")
    assert get(slow) > 0


def test_references_can_be_awaited_and_used_from_threads():
    async def gather():
        with pytest.raises(KeyError):
            await throw(KeyError())
        return await asyncio.gather(echo.remote(1), ray.put(2))

    assert asyncio.run(gather()) == [1, 2]
    assert echo.remote(3).future().result(PATIENCE_S) == 3

    sums = []

    def add_up():
        sums.append(sum(get(echo.remote(n)) for n in range(100)))

    threads = [threading.Thread(target=add_up) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sums == [4950] * 4


def test_an_error_is_of_its_own_class_and_carries_the_remote_traceback():
    def read_missing_file():
        open("/no/such/file")  # noqa: SIM115

    with pytest.raises(FileNotFoundError) as caught:
        get(call.remote(lambda: ray.get(call.remote(read_missing_file))))
    error = caught.value
    assert isinstance(error, exceptions.RayTaskError)
    assert type(error.cause) is FileNotFoundError
    assert (error.errno, error.filename) == (2, "/no/such/file")
    assert 'open("/no/such/file")' in str(error)
    assert isinstance(pickle.loads(pickle.dumps(error)), FileNotFoundError)


def test_exceptions_that_pickle_badly_still_arrive():
    class Refusal(Exception):
        def __init__(self, status, reason):
            super().__init__(f"{status} {reason}")
            self.status = status

    def refuse(reason):
        error = Refusal(429, "slow down")
        error.detail = reason()
        raise error

    with pytest.raises(Refusal, match="429 slow down") as caught:
        get(call.remote(refuse, str))
    assert caught.value.status == 429
    with pytest.raises(exceptions.UnserializableException, match="429 slow down"):
        get(call.remote(refuse, threading.Lock))


def test_an_error_whose_class_the_caller_lacks_keeps_its_traceback(tmp_path):
    (tmp_path / "only_there.py").write_text("class Rare(Exception): ...")

    def fail():
        sys.path.append(str(tmp_path))
        raise importlib.import_module("only_there").Rare("the true cause")

    with pytest.raises(exceptions.RayTaskError, match="Rare: the true cause") as caught:
        get(call.remote(fail))
    assert "No module named 'only_there'" in str(caught.value.cause)


def test_an_error_whose_args_cannot_be_set_still_arrives():
    class Fixed(Exception):
        args = property(lambda self: ())

    def fail():
        raise Fixed

    with pytest.raises(exceptions.RayTaskError, match="Fixed"):
        get(call.remote(fail))


def test_a_task_that_keeps_killing_its_worker_is_reported(capsys):
    ref = call.options(max_retries=-1).remote(lambda: attempt() == 5 or os._exit(3))
    assert get(ref)
    wait_for_text(capsys, "err", "Task call is on its retry 5: The process exited with status 3")


def test_a_failed_argument_fails_a_whole_chain_unrun(journal):
    ref = throw(ZeroDivisionError("at the root"))
    for _ in range(2000):
        ref = call.remote(journal.add, ref)
    with pytest.raises(ZeroDivisionError, match="at the root"):
        get(ref)
    assert journal.lines() == []


@pytest.mark.parametrize(
    ("retry_exceptions", "attempts"),
    [(False, "0"), (True, "012"), ([LookupError], "012"), ([OSError], "0")],
)
def test_retry_exceptions(journal, retry_exceptions, attempts):
    @ray.remote(max_retries=2, retry_exceptions=retry_exceptions)
    def fail():
        journal.add(attempt())
        raise KeyError

    with pytest.raises(KeyError):
        get(fail.remote())
    assert journal.lines() == list(attempts)


def test_a_crash_is_retried_max_retries_times(journal):
    @ray.remote(max_retries=2)
    def crash():
        journal.add(attempt())
        os._exit(7)

    with pytest.raises(exceptions.WorkerCrashedError, match="crash has no retry left"):
        get(crash.remote())
    assert journal.lines() == ["0", "1", "2"]


def test_workers_stay_warm_until_max_calls():
    fresh = call.options(runtime_env={"env_vars": {"POOL": "warm"}})
    pid = get(fresh.remote(os.getpid))
    wait_until_all_is_free()
    assert get(fresh.remote(os.getpid)) == pid

    limited = call.options(max_calls=2, runtime_env={"env_vars": {"POOL": "limited"}})
    a, b, c = (get(limited.remote(os.getpid)) for _ in range(3))
    assert a == b != c
    wait_for(lambda: not is_alive(a), "the retired worker to end")


def test_a_gpu_task_gets_its_devices_and_its_values_outlast_it():
    pid, ref = get(
        call.options(num_gpus=2).remote(lambda: (os.getpid(), ray.put(ray.get_gpu_ids())))
    )
    assert get(call.options(num_gpus=1).remote(os.getpid)) != pid
    assert get(ref) == [0, 1]
    del ref
    wait_for(lambda: not is_alive(pid), "the worker to end with its last value")
    assert get(call.remote(ray.get_gpu_ids)) == []


def test_the_context_and_the_cluster_describe_themselves(journal):
    def describe():
        context = ray.get_runtime_context()
        return (
            *(context.get_job_id(), context.namespace, context.get_node_id()),
            *(context.get_task_name(), context.get_assigned_resources(), context.get_actor_id()),
            context.get_node_labels()["zone"],
        )

    here = ray.get_runtime_context()
    assert get(call.options(name="named", resources={"disk": 0.5}).remote(describe)) == (
        *(here.get_job_id(), here.namespace, "main"),
        *("named", {"CPU": 1, "disk": 0.5}, None, "a"),
    )
    assert [(each["NodeID"], each["Alive"]) for each in ray.nodes()] == [("main", True)]
    assert ray.cluster_resources() == {"CPU": 2, "GPU": 2, "disk": 1}
    ref = hold.options(resources={"disk": 1}).remote(journal)
    journal.wait_for("holding")
    wait_for(lambda: ray.available_resources() == {"CPU": 1, "GPU": 2}, ray.available_resources)
    journal.add("go")
    get(ref)


def test_children_inherit_env_vars():
    def child():
        inner = call.options(runtime_env={"env_vars": {"B": "inner"}})
        return ray.get(inner.remote(lambda: (os.environ["A"], os.environ["B"])))

    outer = call.options(runtime_env={"env_vars": {"A": "outer 🙂", "B": "outer"}})
    assert get(outer.remote(child)) == ("outer 🙂", "inner")


def test_children_that_a_tasks_thread_submits_inherit_too():
    def parent():
        with concurrent.futures.ThreadPoolExecutor() as threads:
            return ray.get(threads.submit(call.remote, lambda: os.environ.get("COLOUR")).result())

    assert get(call.options(runtime_env={"env_vars": {"COLOUR": "red"}}).remote(parent)) == "red"


def test_output_reaches_the_driver(capsys):
    def shout():
        print("from Python")
        os.system("echo from a child >&2")
        return os.getpid()

    pid = get(call.remote(shout))
    output = wait_for_text(capsys, "out", "from a child\n")
    assert f"(task pid={pid}, node=main) from Python\n" in output


def test_what_cannot_be_sent_is_named():
    lock = threading.Lock()
    with pytest.raises(TypeError, match=r"cannot pickle the arguments of echo: .*lock"):
        echo.remote(lock)
    with pytest.raises(TypeError, match=r"cannot pickle the function <lambda>.*lock"):
        ray.remote(lambda: lock).remote()
    with pytest.raises(TypeError, match=r"cannot pickle the result of call: .*lock"):
        get(call.remote(threading.Lock))

    class Explosive:
        def __reduce__(self):
            return int, ("not a number",)

    with pytest.raises(ValueError, match="not a number"):
        get(echo.remote(Explosive()))


def test_a_value_over_the_limit_is_refused():
    size = (256 << 20) + 1
    with pytest.raises(exceptions.ValueTooLargeError, match=r"ray\.put.*limit of 256 MiB"):
        ray.put(bytes(size))
    with pytest.raises(exceptions.ValueTooLargeError, match="the result of call"):
        get(call.remote(bytes, size))
    halves = [ray.put(bytes(size // 2)) for _ in range(2)]
    with pytest.raises(exceptions.ValueTooLargeError, match="the arguments of call"):
        get(call.remote(max, *halves))


def test_an_infeasible_task_says_what_it_waits_for_and_runs_once_that_is_there(service, capsys):
    ref = echo.options(resources={"licence": 1}).remote("ran")
    assert "licence" in wait_for_text(capsys, "err", "Task echo is waiting")
    assert (
        service.api("POST", "/api/muster/v1/nodes", node_spec("late", CPU=1, licence=1)).status
        == 200
    )
    assert get(ref) == "ran"
    service.cli("node", "remove", "late")


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: echo(1), TypeError, r"echo\.remote"),
        (lambda: echo.remote(1, 2), TypeError, "too many positional"),
        (lambda: echo.options(num_cpus=-1).remote(), ValueError, "num_cpus"),
        (lambda: echo.options(num_cpu=1).remote(), ValueError, "num_cpus"),
        (lambda: echo.options(max_restarts=1).remote(), ValueError, "max_restarts"),
        (lambda: echo.options(retry_placement="far").remote(), ValueError, "retry_placement"),
        (lambda: echo.options(retry_exceptions=[3]).remote(), TypeError, "retry_exceptions"),
        (lambda: echo.options(resources={"a": object()}).remote(), ValueError, "plain data"),
        (lambda: echo.options(runtime_env={"conda": "a"}).remote(), ValueError, "conda"),
        (lambda: Counter.options(max_concurrency=2.0).remote(), ValueError, "must be an int"),
        (lambda: ray.get([1]), TypeError, "an item of type int"),
        (lambda: ray.get(1), ValueError, "not int"),
        (lambda: ray.get_actor("\udc80"), ValueError, "surrogate"),
        (lambda: ray.get(ray.put(1), timeout=-1), ValueError, "timeout"),
        (lambda: ray.wait([ray.put(1)] * 2), ValueError, "unique"),
        (lambda: ray.wait([ray.put(1)], num_returns=2), ValueError, "num_returns"),
        (ray.init, RuntimeError, "called twice"),
        (lambda: ray.init(local_mode=True), NotImplementedError, "local_mode"),
        (lambda: ray.remote(lambda: (yield)).remote(), NotImplementedError, "generators"),
        (echo.bind, NotImplementedError, "bind"),
        (lambda: ray.timeline, NotImplementedError, r"does not support ray\.timeline"),
        (lambda: ray.util.ActorPool, NotImplementedError, r"does not support ray\.util\.ActorPool"),
    ],
)
def test_mistakes_and_missing_features_are_named(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()
