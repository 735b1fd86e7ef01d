"""Composition and multiplexing in one process, by local testing mode."""

import asyncio
import dataclasses
import threading

import pytest

from muster import serve
from muster.exceptions import RayTaskError
from muster.serve._application import nodes_of
from muster.serve.exceptions import RequestCancelledError


@serve.deployment
class Holder:
    def __init__(self, content=None, other=None):
        self.content = content
        self.other = other

    def __call__(self):
        return self.content

    def reconfigure(self, config):
        self.content = config

    async def ask(self, find):
        return await find(self).remote()

    def spell(self):
        yield from self.content

    async def hang(self, began, cancelled):
        began.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()


@dataclasses.dataclass(slots=True)
class Box:
    content: object


def run(application):
    return serve.run(application, _local_testing_mode=True)


@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (lambda x: x, lambda x: x),
        (lambda x: {"a": [(x,)]}, lambda x: x["a"][0][0]),
        (lambda x: [Box({x: 1})], lambda x: next(iter(x[0].content))),
        (lambda x: {x}, lambda x: next(iter(x))),
    ],
)
def test_a_bound_deployment_becomes_a_handle_at_any_depth(wrap, unwrap):
    uncopyable = [threading.Lock()]
    uncopyable.append(uncopyable)
    handle = run(Holder.bind(wrap(Holder.bind("inner")), other=uncopyable))
    assert handle.ask.remote(lambda holder: unwrap(holder.content)).result() == "inner"


def test_one_binding_is_one_deployment_and_clashing_names_are_numbered():
    shared, second = Holder.bind("shared"), Holder.bind("second")
    middle = Holder.options(name="Middle").bind(shared)
    nodes = nodes_of(Holder.bind([shared, {"a": middle, "b": second}], shared))
    assert [(node.name, [callee.name for callee in node.callees]) for node in nodes] == [
        ("Holder_2", ["Holder", "Middle", "Holder_1"]),
        ("Holder_1", []),
        ("Middle", ["Holder"]),
        ("Holder", []),
    ]


def test_config_streams_errors_and_cancellation():
    handle = run(Holder.options(user_config="ab" * 2000).bind())
    assert "".join(handle.options(stream=True).spell.remote()) == "ab" * 2000
    with pytest.raises(ZeroDivisionError) as raised:
        handle.ask.remote(lambda holder: 1 / 0).result()
    assert isinstance(raised.value, RayTaskError)

    began, cancelled = threading.Event(), threading.Event()
    response = handle.hang.remote(began, cancelled)
    assert began.wait(60)
    response.cancel()
    assert cancelled.wait(60)
    with pytest.raises(RequestCancelledError):
        response.result()


def test_a_constructor_that_raises_fails_the_run():
    with pytest.raises(TypeError, match="positional arguments"):
        run(Holder.bind(1, 2, 3))


def test_the_least_recently_used_model_is_unloaded_before_the_next_loads():
    events = []

    class Model(str):
        def __del__(self):
            if f"-{self}" not in events:
                events.append(f"-{self}")

    @serve.deployment
    class Models:
        @serve.multiplexed(max_num_models_per_replica=2)
        async def load(self, model_id):
            await asyncio.sleep(0)
            events.append(f"+{model_id}")
            return Model(model_id)

        async def __call__(self):
            return len(await self.load(model_id=serve.get_multiplexed_model_id()))

    handle = run(Models.bind())
    for model_id in "abac":
        at_once = [handle.options(multiplexed_model_id=model_id).remote() for _ in range(3)]
        assert [response.result() for response in at_once] == [1, 1, 1]
    assert events == ["+a", "+b", "-b", "+c"]
    with pytest.raises(ValueError, match="cannot be empty"):
        handle.remote().result()


def test_a_bad_loader_or_limit_is_refused():
    with pytest.raises(TypeError, match="async def"):
        serve.multiplexed(lambda model_id: None)
    with pytest.raises(ValueError, match="positive or -1"):
        serve.multiplexed(max_num_models_per_replica=0)
