"""`import ray` under the alias, and Ray's names that Muster lacks."""

import importlib
import importlib.util
import inspect
import os
import pkgutil
import subprocess
import sys
import textwrap

import pytest

import muster
from muster import serve

PUBLIC_MODULES = [
    "muster",
    *(
        each.name
        for each in pkgutil.walk_packages(muster.__path__, "muster.")
        if "._" not in each.name
    ),
]


@pytest.fixture
def aliased(tmp_path):
    """Runs a script under the alias, where another `ray` is installed."""
    (tmp_path / "site" / "ray").mkdir(parents=True)
    (tmp_path / "site" / "ray" / "__init__.py").write_text("raise SystemExit('the real Ray')")
    (tmp_path / "site" / "ray" / "data.py").touch()

    def run(code):
        prologue = "from muster import _alias\nif __name__ == '__main__': _alias.install()\n"
        (tmp_path / "script.py").write_text(prologue + textwrap.dedent(code))
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        command = [sys.executable, tmp_path / "script.py"]
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, result.stderr

    return run


def test_rays_modules_are_musters_own_objects(aliased):
    aliased("""
        import importlib.metadata, importlib.util, pickle, sys
        assert importlib.util.find_spec("ray").submodule_search_locations
        assert importlib.util.find_spec("ray.serve.handle")

        from ray.util.placement_group import placement_group
        from ray.serve.deployment import Deployment
        import ray.serve.handle, muster.serve.handle
        assert ray is muster
        assert sys.modules["ray.serve.handle"] is muster.serve.handle
        assert muster.serve.__spec__.name == "muster.serve"
        assert ray.util.placement_group is placement_group
        assert isinstance(ray.serve.deployment(lambda: 1), Deployment)

        assert importlib.metadata.version("ray") == ray.__version__ == "2.54.0"
        assert pickle.loads(b"cray.exceptions\\nRayError\\n.") is muster.exceptions.RayError
        import cloudpickle
        assert pickle.loads(cloudpickle.dumps(lambda: ray.serve))() is muster.serve
    """)


def test_a_missing_module_is_refused_and_never_taken_from_ray(aliased):
    aliased("""
        import importlib.util
        assert importlib.util.find_spec("ray.data") is None
        for statement in ("import ray.data.dataset", "from ray import data"):
            try:
                exec(statement)
            except ModuleNotFoundError as error:
                assert "Muster does not support ray.data. Split the data" in str(error), error
            else:
                raise AssertionError(statement)
    """)


def test_the_alias_reaches_child_interpreters(aliased):
    aliased("""
        import multiprocessing, subprocess, sys
        from ray import serve

        def name():
            return serve.__name__

        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                assert pool.apply_async(name).get(60) == "muster.serve"
            code = "import ray.serve, muster; assert ray is muster"
            subprocess.run([sys.executable, "-c", code], check=True)
    """)


@pytest.mark.parametrize("name", PUBLIC_MODULES)
def test_every_public_module_refuses_by_name(name):
    module = importlib.import_module(name)
    expected = f"Muster does not support ray{name.removeprefix('muster')}.Novelty. Check the"
    with pytest.raises(NotImplementedError, match=expected):
        module.Novelty  # noqa: B018
    with pytest.raises(ImportError, match=expected):
        exec(f"from {name} import Novelty")
    assert not hasattr(module, "Novelty")
    assert not hasattr(module, "__wrapped__")
    assert inspect.getmembers(module)


@pytest.mark.parametrize(
    ("statement", "way"),
    [
        ("import muster.serve.llm", "vllm serve"),
        ("from muster.serve.llm import LLMConfig", "vllm serve"),
        ("from muster.util.queue import Queue", "asyncio.Queue"),
        ("from muster.util import ActorPool", "ray.wait"),
        ("from muster.serve._private.constants import SERVE_LOGGER_NAME", '"ray.serve"'),
        ("import muster; muster.timeline()", "muster status"),
    ],
)
def test_a_refusal_gives_the_nearest_way(statement, way):
    with pytest.raises(Exception, match=f"^Muster does not support ray.*{way}"):
        exec(statement, {})


def test_probing_for_a_module_finds_nothing():
    assert importlib.util.find_spec("muster.serve.llm") is None
    assert getattr(serve, "llm", None) is None
