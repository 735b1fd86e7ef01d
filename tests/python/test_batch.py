import asyncio
import functools
import pickle

import cloudpickle
import pytest

from muster import serve
from muster.serve import _request
from muster.serve._batcher import MAX_UNREAD_RESULTS
from muster.serve.exceptions import RayServeException

NEVER = 3600


def run_async(test):
    @functools.wraps(test)
    def run(**arguments):
        asyncio.run(asyncio.wait_for(test(**arguments), 60))

    return run


def echo_batch(**settings):
    """A batched function that gives each caller its whole batch."""

    @serve.batch(**settings)
    async def echo(items):
        return [items] * len(items)

    return echo


async def settle():
    for _ in range(20):
        await asyncio.sleep(0)


async def outcomes(*calls):
    return await asyncio.gather(*calls, return_exceptions=True)


async def collect(stream):
    return [item async for item in stream]


@run_async
async def test_a_full_batch_runs_at_once_and_in_order():
    echo = echo_batch(max_batch_size=2, batch_wait_timeout_s=NEVER)
    assert await outcomes(*map(echo, "abcd")) == [["a", "b"]] * 2 + [["c", "d"]] * 2


@pytest.mark.parametrize("timeout_s", [0, 0.01])
@run_async
async def test_a_short_batch_runs_when_its_time_is_up(timeout_s):
    echo = echo_batch(batch_wait_timeout_s=timeout_s)
    assert await outcomes(echo(1), echo(2)) == [[1, 2], [1, 2]]


@run_async
async def test_a_batch_holds_the_calls_for_one_model_and_knows_which():
    @serve.batch(max_batch_size=3, batch_wait_timeout_s=NEVER)
    async def predict(items):
        return [(_request.current.get().multiplexed_model_id, items)] * len(items)

    async def ask(item):
        _request.current.set(_request.Request(multiplexed_model_id=item[0]))
        return await predict(item)

    replies = await outcomes(*map(ask, ["a1", "b1", "a2", "b2", "b3", "a3"]))
    a, b = ("a", ["a1", "a2", "a3"]), ("b", ["b1", "b2", "b3"])
    assert replies == [a, b, a, b, b, a]


@run_async
async def test_later_calls_do_not_restart_the_timer():
    echo = echo_batch(max_batch_size=10**9, batch_wait_timeout_s=0.02)
    calls = [asyncio.create_task(echo(0))]
    while not calls[0].done():
        calls.append(asyncio.create_task(echo(len(calls))))
        await asyncio.sleep(0)
    assert (await outcomes(*calls))[0][:2] == [0, 1]


@run_async
async def test_what_is_passed_is_a_list_however_it_was_passed_and_a_default_is_not():
    @serve.batch
    async def describe(a, b=0, *, c="c"):
        return [(a, b, c)] * len(a)

    first, _ = await outcomes(describe(1, 2), describe(b=4, a=3))
    assert first == ([1, 3], [2, 4], "c")
    with pytest.raises(TypeError, match="missing"):
        await describe()


@run_async
async def test_calls_of_different_shapes_do_not_share_a_batch():
    @serve.batch
    async def echo(**named):
        return [named] * len(next(iter(named.values())))

    assert await outcomes(echo(a=1), echo(b=2)) == [{"a": [1]}, {"b": [2]}]


@run_async
async def test_each_instance_has_its_own_batches_even_after_pickling():
    class Model:
        def __init__(self, name):
            self.name = name

        @serve.batch
        async def greet(self, items):
            return [(self.name, items)] * len(items)

    copy = pickle.loads(cloudpickle.dumps(Model))
    a, b = copy("a"), copy("b")
    results = await outcomes(a.greet(1), b.greet(2), a.greet(3))
    assert results == [("a", [1, 3]), ("b", [2]), ("a", [1, 3])]


@pytest.mark.parametrize("result", [[1], [1, 2, 3], None])
@run_async
async def test_a_result_of_the_wrong_length_fails_every_caller(result):
    @serve.batch
    async def wrong(items):
        return result

    errors = await outcomes(wrong(1), wrong(2))
    assert [type(error) for error in errors] == [RayServeException] * 2
    assert "each of the 2 calls" in str(errors[0])


@run_async
async def test_an_exception_reaches_every_caller_and_no_later_batch():
    @serve.batch(max_batch_size=2)
    async def invert(numbers):
        return [1 / number for number in numbers]

    first, second, third = await outcomes(invert(1), invert(0), invert(2))
    assert (type(first), type(second), third) == (ZeroDivisionError, ZeroDivisionError, 0.5)


@run_async
async def test_a_cancelled_caller_is_dropped():
    echo = echo_batch(max_batch_size=2, batch_wait_timeout_s=NEVER)
    cancelled = asyncio.create_task(echo("gone"))
    await settle()
    cancelled.cancel()
    assert await outcomes(echo(1), echo(2)) == [[1, 2], [1, 2]]


@pytest.mark.parametrize("limit", [1, 3])
@run_async
async def test_concurrent_batches_are_limited(limit):
    started, gate = [], asyncio.Event()

    @serve.batch(max_batch_size=1, max_concurrent_batches=limit)
    async def slow(items):
        started.extend(items)
        await gate.wait()
        return items

    calls = [asyncio.create_task(slow(number)) for number in range(5)]
    await settle()
    assert started == list(range(limit))
    calls[0].cancel()  # Its batch is running, and must carry on.
    gate.set()
    assert await outcomes(*calls[1:]) == [1, 2, 3, 4]


@run_async
async def test_batch_size_fn_replaces_the_count():
    echo = echo_batch(max_batch_size=10, batch_size_fn=sum)
    *results, too_large, unmeasurable = await outcomes(*map(echo, [6, 3, 2, 8, 11, "x"]))
    assert results == [[6, 3], [6, 3], [2, 8], [2, 8]]
    assert "11, exceeds max_batch_size=10" in str(too_large)
    assert isinstance(unmeasurable, TypeError)


@run_async
async def test_settings_can_change_while_it_runs():
    echo = echo_batch(max_batch_size=1, batch_wait_timeout_s=NEVER)
    assert await echo(1) == [1]
    echo.set_max_batch_size(2)
    echo.set_batch_wait_timeout_s(0)
    assert await outcomes(*map(echo, [1, 2, 3])) == [[1, 2], [1, 2], [3]]
    with pytest.raises(ValueError, match="max_batch_size"):
        echo.set_max_batch_size(0)


@run_async
async def test_a_generator_streams_to_each_caller_until_its_slot_stops():
    @serve.batch
    async def count(limits):
        for step in range(3):
            yield [step if step < limit else StopIteration for limit in limits]

    assert await outcomes(*(collect(count(n)) for n in (0, 2, 9))) == [[], [0, 1], [0, 1, 2]]


@run_async
async def test_an_unread_stream_is_bounded_and_stops_when_its_callers_leave():
    steps, closed = 0, asyncio.Event()

    @serve.batch(max_batch_size=1)
    async def endless(items):
        nonlocal steps
        try:
            while True:
                steps += 1
                yield items
        finally:
            closed.set()

    stream = endless("x")
    assert await anext(stream) == "x"
    await settle()
    assert steps <= MAX_UNREAD_RESULTS + 2
    await stream.aclose()
    await closed.wait()


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"max_batch_size": 0}, ValueError),
        ({"max_batch_size": 1.5}, TypeError),
        ({"batch_wait_timeout_s": -1}, ValueError),
        ({"batch_wait_timeout_s": "1"}, TypeError),
        ({"max_concurrent_batches": 0}, ValueError),
        ({"batch_size_fn": 3}, TypeError),
    ],
)
def test_bad_settings_are_refused_by_name(settings, error):
    with pytest.raises(error, match=next(iter(settings))):
        serve.batch(**settings)


def test_a_sync_function_is_refused():
    with pytest.raises(TypeError, match="async def"):
        serve.batch(lambda items: items)
