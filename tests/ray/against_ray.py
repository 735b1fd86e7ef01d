"""The tests that need Ray itself. Only `make test-ray` runs them."""

import json
import os

import pytest
import yaml

from bench.isolation import run_isolated
from tests.ray.applications import HERE, RAY_ANSWERS
from tests.ray.on_ray import DefaultRayServe, ask_ray, manage_muster


@pytest.fixture(scope="module", autouse=True)
def _installed():
    DefaultRayServe.install()


def test_ray_gives_the_answers_on_record():
    answers = run_isolated(ask_ray, DefaultRayServe, 0)
    if os.environ.get("RECORD"):
        RAY_ANSWERS.write_text(json.dumps(answers, indent=1, ensure_ascii=False) + "\n")
    assert answers == json.loads(RAY_ANSWERS.read_text())


def test_rays_commands_manage_muster():
    seen = run_isolated(manage_muster, DefaultRayServe, 0)
    assert seen["wrong token"]["status"] != 0
    assert seen["applications after wrong token"] == {}
    for command in ("deploy", "status", "config", "shutdown"):
        assert seen[command]["status"] == 0, seen[command]["err"]
    assert seen["reply"] == [0.75]

    applications = yaml.safe_load(seen["status"]["out"])["applications"]
    assert [app["status"] for app in applications.values()] == ["RUNNING", "RUNNING"]
    assert applications["tuned"]["deployments"]["Threshold"]["replica_states"] == {"RUNNING": 2}

    deployed = yaml.safe_load((HERE / "managed.yaml").read_text())["applications"]
    shown = yaml.safe_load_all(seen["config"]["out"])
    assert {app["name"]: app for app in shown} == {app["name"]: app for app in deployed}
    assert seen["exit status"] == 0
