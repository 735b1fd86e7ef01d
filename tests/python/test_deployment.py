"""The SDK's values and refusals. Nothing here starts a Muster."""

import subprocess
import sys

import pytest

import muster
from muster import serve
from muster.serve.config import (
    AutoscalingConfig,
    GangPlacementStrategy,
    GangRuntimeFailurePolicy,
    GangSchedulingConfig,
)
from muster.serve.deployment import Application, Deployment
from muster.serve.exceptions import RayServeException


class Model:
    def __init__(self, *args, **kwargs): ...


async def asgi_app(scope, receive, send): ...


def test_defaults_are_rays():
    model = serve.deployment(Model)
    assert isinstance(model, Deployment)
    assert isinstance(model.bind(1, self=2), Application)
    assert (model.name, model.func_or_class, model.user_config) == ("Model", Model, None)
    assert (model.num_replicas, model.max_ongoing_requests, model.max_queued_requests) == (1, 5, -1)
    with pytest.raises(AttributeError):
        model.num_replicas = 2


def test_options_returns_a_copy_and_replaces_values_whole():
    config = {"a": 1}
    first = serve.deployment(name="one", num_replicas=2, user_config=config)(Model)
    config["a"] = first.user_config["a"] = "changed"
    second = first.options(name="two", user_config={"b": 2})
    assert (first.name, first.num_replicas, first.user_config) == ("one", 2, {"a": 1})
    assert (second.name, second.num_replicas, second.user_config) == ("two", 2, {"b": 2})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"num_replicas": 0}, "num_replicas"),
        ({"num_replica": 1}, "did you mean 'num_replicas'"),
        ({"max_ongoing_requests": None}, "max_ongoing_requests"),
        ({"route_prefix": "/a"}, "route_prefix"),
        ({"num_replicas": 2, "autoscaling_config": {}}, "not allowed when autoscaling_config"),
        ({"num_replicas": 3, "gang_scheduling_config": {"gang_size": 2}}, "multiple of gang_size"),
        (
            {"gang_scheduling_config": {"gang_size": 0}, "placement_group_strategy": "PACK"},
            "(?s)'gang_size' must be.*gang_placement_strategy",
        ),
        ({"user_config": {0: "neg"}}, "user_config .* keys must be strings, but one is 0"),
        ({"user_config": {"a": [({None: 1},)]}}, "keys must be strings, but one is None"),
        ({"user_config": {1, 2}}, "user_config must be JSON-serializable"),
        ({"user_config": float("nan")}, "user_config must be JSON-serializable"),
    ],
)
def test_bad_options_raise_value_error(options, cause):
    with pytest.raises(ValueError, match=cause):
        serve.deployment(**options)
    with pytest.raises(ValueError, match=cause):
        serve.deployment(Model).options(**options)


def test_an_object_passes_on_only_what_was_set():
    gang = GangSchedulingConfig(gang_size=3, gang_placement_strategy=GangPlacementStrategy.SPREAD)
    scaling = AutoscalingConfig(min_replicas=0)
    assert (gang.gang_size, gang.route_to, scaling.max_replicas) == (3, "all", 1)
    model = serve.deployment(num_replicas="auto", gang_scheduling_config=gang)(Model)
    assert model.num_replicas == "auto"
    assert model.options(autoscaling_config=scaling)._options == {
        "num_replicas": "auto",
        "gang_scheduling_config": {"gang_size": 3, "gang_placement_strategy": "SPREAD"},
        "autoscaling_config": {"min_replicas": 0},
    }


def test_a_bad_object_is_refused_where_it_is_made():
    with pytest.raises(ValueError, match="needs 'gang_size'"):
        GangSchedulingConfig()
    with pytest.raises(ValueError, match="greater than or equal to min_replicas"):
        AutoscalingConfig(min_replicas=3, max_replicas=2)
    with pytest.raises(NotImplementedError, match="RESTART_REPLICA"):
        GangSchedulingConfig(
            gang_size=2, runtime_failure_policy=GangRuntimeFailurePolicy.RESTART_REPLICA
        )


def test_options_are_checked_together_with_the_decorators():
    gang = serve.deployment(gang_scheduling_config={"gang_size": 2})(Model)
    with pytest.raises(ValueError, match="must be a multiple of gang_size"):
        gang.options(num_replicas=3)
    with pytest.raises(ValueError, match="max_replicas_per_node"):
        gang.options(max_replicas_per_node=1)
    assert gang.options(gang_scheduling_config=None, num_replicas=3).num_replicas == 3

    scaled = gang.options(num_replicas=4).options(autoscaling_config={"max_replicas": 8})
    with pytest.warns(UserWarning, match="no effect while the code autoscales"):
        scaled.options(num_replicas=2)


def test_a_warning_points_at_the_users_line():
    with pytest.warns(UserWarning, match="max_concurrent_queries") as caught:
        model = serve.deployment(max_concurrent_queries=7)(Model)
    assert [warning.filename for warning in caught] == [__file__]
    assert model.max_ongoing_requests == 7


def test_misuse_of_a_deployment_says_what_to_do():
    model = serve.deployment(Model)
    with pytest.raises(RuntimeError, match=r"Model\.bind"):
        model()
    with pytest.raises(TypeError, match=r"Model\.bind"):
        serve.run(model)
    with pytest.raises(ValueError, match="takes no arguments"):
        serve.deployment(asgi_app).bind(1)
    with pytest.raises(ValueError, match=r"under @serve\.deployment"):
        serve.ingress(asgi_app)(model)
    with pytest.raises(TypeError, match="func_or_class"):

        class Derived(model): ...


def test_an_ingress_must_not_define_call():
    class Base:
        def __call__(self): ...

    with pytest.raises(ValueError, match="__call__"):
        serve.ingress(asgi_app)(type("Derived", (Base,), {}))


def test_an_unpicklable_argument_is_named():
    with pytest.raises(TypeError, match=r"cannot send Model.*generator"):
        serve.run(serve.deployment(Model).bind(x for x in ()))


@pytest.mark.parametrize(
    ("use", "name"),
    [
        (lambda: serve.llm, "ray.serve.llm"),
        (lambda: muster.timeline("trace.json"), "ray.timeline"),
        (lambda: muster.get_runtime_context().node_id, "RuntimeContext.node_id"),
    ],
)
def test_what_ray_has_and_muster_lacks_is_refused_by_name(use, name):
    with pytest.raises(NotImplementedError, match=f"does not support {name}") as raised:
        use()
    assert not isinstance(raised.value, AttributeError)


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("from muster.serve.config import RequestRouterConfig", "RequestRouterConfig"),
        ("from muster.serve import llm", "llm"),
        ("import muster.serve.llm", "llm"),
        ("from muster import data", "data"),
    ],
)
def test_an_import_is_refused_by_name(statement, name):
    with pytest.raises(ImportError, match=f"Muster does not support .*{name}"):
        exec(statement, {})


def test_probing_for_a_name_still_works():
    assert not hasattr(serve, "llm")
    assert not hasattr(serve.config, "RequestRouterConfig")
    assert getattr(muster, "timeline", None) is None
    with pytest.raises(ImportError, match="Check the spelling"):
        exec("from muster.serve import nonsense", {})


def test_names_for_annotations_and_except_clauses_exist():
    assert serve.handle.DeploymentResponse[int] != serve.handle.DeploymentResponseGenerator[int]
    for name in ("BackPressureError", "DeploymentUnavailableError", "RequestCancelledError"):
        assert issubclass(getattr(serve.exceptions, name), RayServeException)


def test_there_is_no_context_outside_a_replica():
    with pytest.raises(RayServeException, match="inside a replica"):
        serve.get_replica_context()


def test_importing_the_sdk_loads_nothing_heavy():
    script = "import sys; from muster import serve; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "muster.serve" in loaded
    assert not loaded & {"asyncio", "cloudpickle", "fastapi", "http", "starlette", "uvicorn"}
