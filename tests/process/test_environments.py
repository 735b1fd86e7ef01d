"""`runtime_env` in a running service."""

import os
import sys
import zipfile

import pytest
import yaml

from wheels import make_interpreter, write_wheel

APP = """
    import importlib, sys
    from muster import serve

    def version_of(name):
        try:
            return importlib.import_module(name).VERSION
        except ImportError:
            return "absent"

    @serve.deployment
    def Versions(request):
        return {name: version_of(name) for name in request.query_params}

    @serve.deployment
    def Interpreter():
        return {"prefix": sys.prefix, "dev": sys.flags.dev_mode}

    versions, interpreter = Versions.bind(), Interpreter.bind()
"""

SERVER = """
import http.server, os

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"from a wheel")

def main():
    http.server.HTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Handler).serve_forever()
"""

# A project whose build waits for the file `go` beside it, and then gives the wheel there.
GATED_BACKEND = """
    import os, shutil, time

    def build_wheel(wheel_directory, *others, **named):
        while not os.path.exists("../go"):
            time.sleep(0.05)
        return os.path.basename(shutil.copy("../gated-1-py3-none-any.whl", wheel_directory))
"""
GATED_PROJECT = """
    [build-system]
    requires = []
    build-backend = "backend"
    backend-path = ["."]
"""


@pytest.fixture(scope="module")
def service(shared_muster):
    muster = shared_muster
    wheels = muster.folder / "wheels"
    write_wheel(wheels, "first", "1")
    write_wheel(wheels, "first", "2")
    write_wheel(wheels, "server", "1", code=SERVER, script=True)
    muster.write("main.py", APP)
    muster.start()
    return muster


def offline(*requirements):
    return ["--no-index", "--find-links wheels", *requirements]


def app(import_path="main:versions", own=None, **runtime_env):
    entry = {"import_path": import_path, "runtime_env": runtime_env}
    if own is not None:
        entry["deployments"] = [{"name": "Versions", "ray_actor_options": {"runtime_env": own}}]
    return entry


def test_a_bad_environment_fails_with_its_cause_and_a_good_one_follows(service):
    failed = service.deploy(app(pip=offline("absent==7")), check=False)
    assert failed.returncode == 1
    assert "The environment could not be built" in failed.stderr
    assert "No matching distribution found for absent==7" in service.app()["message"]
    service.cli("delete", "default")

    service.deploy(app(uv=offline("first==1")))
    assert service.get("/?first").json() == {"first": "1"}


def test_a_deployments_packages_replace_the_applications(service):
    service.deploy(app(uv=offline("first==1"), own={"uv": offline("first==2")}))
    assert service.get("/?first").json() == {"first": "2"}
    service.deploy(app(uv=offline("first==1"), own={"pip": []}))
    assert service.get("/?first").json() == {"first": "absent"}


def test_a_command_runs_from_its_packages(service):
    server = {"name": "Server", "command": ["server"]}
    service.deploy({"runtime_env": {"uv": offline("server")}, "deployments": [server]})
    assert service.get().text == "from a wheel"


def test_a_build_shows_as_the_wait_and_has_a_limit_of_its_own(service):
    service.write("slow/project/backend.py", GATED_BACKEND)
    service.write("slow/project/pyproject.toml", GATED_PROJECT)
    write_wheel(service.folder / "slow", "gated", "1")
    packages = offline("first", "./slow/project")

    late = service.deploy(app(uv=packages, config={"setup_timeout_seconds": 0.2}), check=False)
    assert "not built within runtime_env.config.setup_timeout_seconds (0.2 s)" in late.stderr

    reason = "its environment is being built (uv installs first and more)"
    service.deploy(app(uv=packages), wait=False)
    service.wait_until(lambda: reason in service.app()["message"], "the import to say why")
    service.deploy(app(own={"uv": packages}), wait=False)
    service.wait_until(lambda: reason in service.cli("status").stdout, "status to say why")
    service.wait_until(
        lambda: reason in [replica["waiting"] for replica in service.replicas()], "a replica"
    )
    service.write("slow/go", "")
    service.wait_for_status()
    assert service.get("/?gated").json() == {"gated": "1"}


def test_modules_of_each_kind_are_kept_by_content(service):
    service.write("lib/package/__init__.py", "VERSION = 'old'")
    service.write("lib/single.py", "VERSION = 'file'")
    service.write("lib/neighbour.py", "VERSION = 'not listed'")
    with zipfile.ZipFile(service.folder / "lib/repo.zip", "w") as archive:
        archive.writestr("repo-main/zipped.py", "VERSION = 'zip'")
    modules = ["lib/package/", "lib/single.py", "lib/repo.zip", "wheels/first-2-py3-none-any.whl"]
    query = "/?package&single&zipped&first&neighbour"
    service.deploy(app(py_modules=modules))
    assert list(service.get(query).json().values()) == ["old", "file", "zip", "2", "absent"]

    service.write("lib/package/__init__.py", "VERSION = 'newer'")
    printed = yaml.safe_load(service.cli("config").stdout)["applications"][0]
    assert all(map(os.path.isabs, printed["runtime_env"]["py_modules"]))
    service.deploy(printed)
    assert service.get("/?package").json() == {"package": "newer"}

    service.deploy(app(py_modules=modules[:1], own={"py_modules": ["lib/neighbour.py"]}))
    assert service.get("/?package&neighbour").json() == {
        "package": "absent",
        "neighbour": "not listed",
    }
    missing = service.deploy(app(py_modules=["lib/nowhere"]), check=False)
    assert "lib/nowhere: it does not exist" in missing.stderr


def test_another_interpreter_keeps_its_flags_under_a_layer(service, tmp_path):
    python = make_interpreter(tmp_path / "other python", sees_ours=True)
    executable = f"'{python}' -X dev"
    service.deploy(app("main:interpreter", py_executable=executable))
    assert service.get().json() == {"prefix": str(tmp_path / "other python"), "dev": True}
    uv = {"PATH": f"{os.path.dirname(sys.executable)}:$PATH"}
    service.deploy(
        app("main:interpreter", py_executable=executable, uv=offline("first"), env_vars=uv)
    )
    assert service.get().json()["dev"]
    assert service.get().json()["prefix"].startswith(str(service.state_dir))


def test_tasks_actors_and_pickled_applications_get_packages_too(service):
    write_wheel(service.folder / "wheels", "psutil", "0.1")  # The script has another.
    service.write("helpers/shared.py", "VERSION = 'shared'")
    script = f"""
        import muster as ray
        from muster import serve

        def version_of(name):
            return getattr(__import__(name), "VERSION", "the script's")

        @ray.remote
        def nested(name):
            return ray.get(ray.remote(num_cpus=0)(version_of).remote(name))

        @ray.remote(runtime_env={{"uv": {offline("psutil==0.1")}}})
        class Actor:
            def version(self):
                return version_of("psutil")

        ray.init(runtime_env={{"uv": {offline("first==1")}, "py_modules": ["helpers/shared.py"]}})
        own = {{"uv": {offline("first==2")}}}
        print(ray.get([nested.remote("first"), nested.options(runtime_env=own).remote("first")]))
        print(ray.get([nested.remote("shared"), Actor.remote().version.remote()]))

        @serve.deployment(ray_actor_options={{"runtime_env": {{"uv": {offline("psutil==0.1")}}}}})
        def Pickled():
            return version_of("psutil")

        serve.run(Pickled.bind())
    """
    printed = service.run(sys.executable, service.write("script.py", script)).stdout
    assert "['1', '2']" in printed
    assert "['shared', '0.1']" in printed
    assert service.get().text == "0.1"
