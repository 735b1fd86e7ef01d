"""The alias in a running service, and the commands that help to move from Ray."""

import zipfile

import pytest
import yaml

from harness import wait_for

THEIRS = """
    import ray
    from ray import serve

    @ray.remote
    def in_worker():
        import ray.serve
        return ray.__name__

    @serve.deployment(max_ongoing_requests=7)
    class Theirs:
        async def __call__(self, request):
            return [ray.__name__, await in_worker.remote()]

    print("a greeting that is no part of a config")
    app = Theirs.bind()
"""

WORD = """
    import os
    from muster import serve

    @serve.deployment
    def Word():
        return "{} " + str(os.getpid())

    app = Word.bind()
"""

TROUBLED = {
    "main.py": """\
import ray
import ray.data as rd
from ray import serve
from ray.serve.llm import LLMConfig
from helpers import tools

@serve.deployment(
    num_replicas=len(tools.__name__),
    ray_actor_options={"runtime_env": {"conda": "base"}},
)
class Model:
    def __call__(self, request):
        return ray.util.ActorPool([]), rd.range(3)

    def trace(self, ray):
        return ray.origin

try:
    from ray import tune
except ImportError:
    tune = None
serve.run(Model.options(replicas=2).bind(), novelty=True)
raise SystemExit("it was run")
""",
    "helpers/__init__.py": "",
    "helpers/tools.py": "from . import deep\n",
    "helpers/deep.py": """\
from typing import TYPE_CHECKING
import ray as r
if TYPE_CHECKING:
    from ray.train import Checkpoint

@r.remote(concurrency_groups={"io": 2})
class Pool: ...
""",
    "unused.py": "import ray.rllib\n",
}


@pytest.fixture(scope="module")
def service(shared_muster):
    muster = shared_muster
    muster.write("theirs.py", THEIRS)
    muster.write("word.py", WORD.format("word"))
    muster.write("installed/ray/__init__.py", "raise RuntimeError('this is Ray itself')")
    muster.env["PYTHONPATH"] = str(muster.folder / "installed")
    muster.start()
    return muster


def test_the_alias_holds_in_the_import_the_replica_and_its_workers(service):
    assert "this is Ray itself" in service.cli("deploy", "theirs:app", "--wait", check=False).stderr
    service.cli("deploy", "theirs:app", "--wait", "--ray-alias")
    assert service.get().json() == ["muster", "muster"]
    assert yaml.safe_load(service.cli("config").stdout)["applications"][0]["ray_alias"] is True


def test_a_built_config_has_the_codes_options_and_deploys(service):
    service.cli("build", "theirs:app", "word:app", "--ray-alias", "-o", "built.yaml")
    first, second = yaml.safe_load((service.folder / "built.yaml").read_text())["applications"]
    assert first["deployments"] == [{"name": "Theirs", "max_ongoing_requests": 7}]
    assert (second["name"], second["route_prefix"]) == ("app2", "/app2")
    service.cli("deploy", "built.yaml", "--wait")
    assert service.get("/app1").json() == ["muster", "muster"]

    failed = service.cli("build", "word:absent", check=False)
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "its applications are: app" in failed.stderr


def test_one_application_is_deployed_and_the_rest_stay(service):
    def word(name):
        return {"name": name, "route_prefix": f"/{name}", "import_path": "word:app"}

    service.deploy(word("a"), word("b"), target_capacity=100)
    before = {name: service.get(f"/{name}").text for name in "ab"}
    service.write("next.yaml", {"applications": [word("a"), word("c")]})
    service.cli("deploy", "next.yaml", "--only", "a", "--restart", "--wait")
    service.cli("deploy", "word:app", "--only", "d", "--route-prefix", "/d", "--wait")

    assert service.get("/a").text != before["a"]
    assert service.get("/b").text == before["b"]
    config = yaml.safe_load(service.cli("config").stdout)
    assert [app["name"] for app in config["applications"]] == ["a", "b", "d"]
    assert config["target_capacity"] == 100
    for arguments, cause in [
        (("next.yaml", "--only", "z"), "no application 'z'"),
        (("word:app", "--only", "e", "--route-prefix", "/b"), "application 'b' has it"),
    ]:
        assert cause in service.cli("deploy", *arguments, check=False).stderr


def test_an_import_path_takes_its_environment_from_a_file_or_from_json(service):
    service.write("greeting.py", WORD.replace('"{} " + str(os.getpid())', 'os.environ["WORD"]'))
    for word, option, value in [
        ("file", "--runtime-env", service.write("env.yaml", {"env_vars": {"WORD": "file"}})),
        ("json", "--runtime-env-json", '{"env_vars": {"WORD": "json"}}'),
    ]:
        service.cli("deploy", "greeting:app", option, value, "--wait")
        assert service.get().text == word


def test_reload_follows_edits_and_outlives_a_broken_one(muster):
    muster.write("word.py", WORD.format("one"))
    muster.start("word:app", "--reload")
    muster.wait_for_status()
    muster.write("word.py", "def broken(:")
    muster.wait_for_status("DEPLOY_FAILED")
    assert muster.get().text.startswith("one")
    muster.write("word.py", WORD.format("another"))
    wait_for(lambda: muster.get().text.startswith("another"), "the edit to serve")


def places(result, kind="error"):
    lines = [line.split(": ") for line in result.stdout.splitlines()]
    return [line[1] for line in lines if line[0] == kind]


def test_check_lists_each_name_and_key_with_its_line(muster):
    with zipfile.ZipFile(muster.folder / "code.zip", "w") as archive:
        for name, text in TROUBLED.items():
            archive.writestr(f"repo-main/{name}", text)
    config = """\
        applications:
          - import_path: main:app
            runtime_env:
              working_dir: code.zip
              java_jars: [a.jar]
          - name: chat
            route_prefix: /chat
            import_path: ray.serve.llm:build_openai_app
    """
    result = muster.cli("check", muster.write("serve.yaml", config), check=False)
    assert result.returncode == 1
    assert places(result) == [
        "code.zip/helpers/deep.py:6",
        *(f"code.zip/main.py:{line}" for line in (2, 4, 9, 13, 22, 22)),
        "serve.yaml:5",
        "serve.yaml:8",
    ], result.stdout + result.stderr
    assert places(result, "warning") == ["code.zip/main.py:1", "code.zip/main.py:19"]
    assert "ray.util.ActorPool. Keep a list of actors" in result.stdout
    assert "code.zip/unused.py:1" in places(muster.cli("check", "code.zip", check=False))


def test_check_passes_what_works_and_reads_libraries_that_require_ray(muster):
    muster.write("theirs.py", THEIRS)
    clean = muster.cli("check", "theirs:app", "--ray-alias")
    assert clean.stdout == "Read 1 Python file. Found nothing that would not work.\n"

    for name, requirement in [("needs", "ray[serve]>=2"), ("optional", 'ray; extra == "ray"')]:
        muster.write(f"site/{name}.py", "import ray.data")
        muster.write(f"site/{name}-1.dist-info/RECORD", f"{name}.py,,")
        muster.write(f"site/{name}-1.dist-info/METADATA", f"Requires-Dist: {requirement}")
    muster.env["PYTHONPATH"] = str(muster.folder / "site")
    muster.write("mine.py", "import needs, optional")
    assert places(muster.cli("check", "mine.py", check=False)) == [
        f"{muster.folder}/site/needs.py:1"
    ]
    assert "cannot be found" in muster.cli("check", "absent:app", check=False).stdout


def test_check_reads_the_keys_for_pods_only_when_asked_to(muster):
    muster.write("pods.yaml", "applications: []\nservice:\n  kubernetes: {gateways: 0}\n")
    assert places(muster.cli("check", "pods.yaml"), "warning") == ["pods.yaml:3"]
    assert places(muster.cli("check", "pods.yaml", "--kubernetes", check=False)) == ["pods.yaml:3"]
