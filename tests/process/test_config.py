"""A config is checked before anything changes, and its values reach user code intact."""

import pytest

APP = """
    import os

    from muster import serve

    @serve.deployment(max_ongoing_requests=7, user_config={"from": "code"})
    class Echo:
        def __init__(self, args):
            self.args = args

        def reconfigure(self, config):
            self.config = config

        def __call__(self):
            version = os.environ.get("VERSION")
            return {"args": self.args, "config": self.config, "env": version, "pid": os.getpid()}

    def build(args):
        return Echo.bind(args)
"""

GOOD = """\
    applications:
      - import_path: echo:build
        deployments:
          - name: Echo
            user_config: {from: file}
"""

BAD = """\
    applications:
      - import_path: echo:build
        runtime_env: {conda: base}
        deployments:
          - name: Echo
            num_replica: 2
            user_config: {from: bad}
"""


@pytest.fixture
def serving(muster):
    muster.write("echo.py", APP)
    muster.start(muster.write("good.yaml", GOOD))
    muster.wait_for_status()
    return muster


def assert_names_both_faults(result):
    assert result.returncode != 0
    assert "bad.yaml:3: 'conda' asks for a conda environment" in result.stderr
    assert "bad.yaml:6: unknown key 'num_replica'; did you mean 'num_replicas'?" in result.stderr


def test_run_refuses_a_bad_config_and_starts_nothing(muster):
    result = muster.cli(*muster.run_arguments(muster.write("bad.yaml", BAD)), check=False)

    assert_names_both_faults(result)
    assert muster.processes() == []


def test_a_bad_config_changes_nothing_that_runs(serving):
    reply, config = serving.get().json(), serving.cli("config").stdout

    assert_names_both_faults(serving.cli("deploy", serving.write("bad.yaml", BAD), check=False))
    refusal = serving.api("PUT", "/api/serve/applications/", {"applications": [], "aplications": 1})
    assert refusal.status == 400
    assert "unknown key 'aplications'" in refusal.text

    assert serving.cli("config").stdout == config
    assert serving.app()["status"] == "RUNNING"
    assert serving.get().json() == reply


def test_a_missing_module_is_refused_with_its_line_and_deletes_nothing(serving):
    reply, config = serving.get().json(), serving.cli("config").stdout
    typo = serving.write("typo.yaml", "applications:\n- name: other\n  import_path: eco.main:build")

    result = serving.cli("deploy", typo, check=False)

    assert result.returncode != 0
    assert "typo.yaml:3: there is no module 'eco' in" in result.stderr
    assert serving.cli("config").stdout == config
    assert serving.get().json() == reply


def test_a_module_is_looked_for_where_its_replicas_will_look(serving):
    serving.write("lib/elsewhere.py", APP)
    for environment in ({"working_dir": "lib"}, {"env_vars": {"PYTHONPATH": "lib"}}):
        serving.deploy({"import_path": "elsewhere:build", "runtime_env": environment})
        assert serving.get().status == 200
    in_place = {"import_path": "echo:build", "runtime_env": {"working_dir": "lib"}}
    assert "there is no module 'echo'" in serving.deploy(in_place, check=False).stderr


def test_a_fault_that_only_the_import_reveals_comes_with_its_line(serving):
    reply = serving.get().json()
    typo = serving.write("typo.yaml", GOOD.replace("echo:build", "echo:biuld"))

    result = serving.cli("deploy", typo, "--wait", check=False)

    assert result.returncode != 0
    assert "typo.yaml:2: The import failed" in result.stderr
    assert serving.get().json() == reply


def test_an_override_of_a_missing_deployment_fails_with_its_line(serving):
    reply = serving.get().json()
    typo = serving.write("typo.yaml", GOOD.replace("name: Echo", "name: Eco"))

    result = serving.cli("deploy", typo, "--wait", check=False)

    assert result.returncode != 0
    cause = "typo.yaml:4: application 'default' has no deployment 'Eco'; did you mean 'Echo'?"
    assert cause in result.stdout + result.stderr
    assert serving.get().json() == reply


def test_a_key_deleted_from_the_file_goes_back_to_the_code(serving):
    before = serving.get().json()
    assert before["config"] == {"from": "file"}

    serving.deploy({"import_path": "echo:build"})

    assert serving.get().json() == before | {"config": {"from": "code"}}


def test_values_in_a_file_saved_on_windows_reach_user_code_intact(serving):
    lines = [
        "\ufeffx-values: &values {big: 36893488147419103233, float: 2.0, text: '2', word: né}",
        "applications:",
        "  - import_path: echo:build",
        "    args: *values",
        "    runtime_env: {env_vars: {VERSION: 1.10}}",
        "    deployments:",
        "      - {name: Echo, num_replicas: '2', user_config: {<<: *values, word: off}}",
    ]
    (serving.folder / "windows.yaml").write_bytes("\r\n".join(lines).encode())

    serving.cli("deploy", "windows.yaml", "--wait")

    reply = serving.get().json()
    values = {"big": 36893488147419103233, "float": 2.0, "text": "2", "word": "né"}
    assert reply["args"] == values
    assert reply["config"] == values | {"word": False}
    assert isinstance(reply["config"]["float"], float)
    assert reply["env"] == "1.10"
    assert len(serving.replicas(state="RUNNING")) == 2
