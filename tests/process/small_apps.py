"""Applications for the tests of the operator and the command line."""

import sys
from pathlib import Path

SERVER = Path(__file__).with_name("small_server.py")

PYTHON_APP = """
    from muster import serve

    @serve.deployment(max_constructor_retry_count=1)
    class Model:
        def __init__(self, word):
            if word == "raise":
                raise ValueError("the weights are missing")
            self.word = word

        def __call__(self):
            return self.word

    def build(args):
        return Model.bind(args["word"])
"""


def command_app(name="default", word="one", env=(), runtime_env=(), **options):
    """A config entry for small_server.py, at / or at /NAME."""
    command = [sys.executable, "-S", str(SERVER)]
    return {
        "name": name,
        "route_prefix": "/" if name == "default" else f"/{name}",
        "runtime_env": {"env_vars": {"WORD": word, **dict(env)}, **dict(runtime_env)},
        "deployments": [{"name": "Server", "command": command, **options}],
    }


def config_of(*applications):
    return {"applications": list(applications)}


def serve(muster, *applications):
    """Starts `muster run config.yaml` with these applications, and waits until they run."""
    muster.start(muster.write("config.yaml", config_of(*applications)))
    for application in applications:
        muster.wait_for_status(app=application["name"])


def pids(muster, app="default"):
    return [replica["pid"] for replica in muster.replicas(app, "RUNNING")]
