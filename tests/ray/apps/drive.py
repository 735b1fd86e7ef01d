"""`drive.py SETTINGS MODULE` runs that module's cases, and writes what they saw to a file."""

import functools
import importlib
import json
import sys
import traceback
from pathlib import Path

from ray import serve
from suite import CASES, Client, dial, eventually


class Driver:
    def __init__(self, settings):
        self._settings = settings
        self._options = settings["options"]
        self._configs = {}

    def run(self, cases):
        serve.start(**self._options)
        try:
            handles = self._run_bound([case for case in cases if case.application])
            if configs := {case.name: case.config for case in cases if case.config}:
                self._deploy(configs)
            return {case.name: self._ask(case, handles.get(case.name)) for case in cases}
        finally:
            names = {case.name for case in cases}
            for name in names:
                serve.delete(name, _blocking=False)
            eventually(lambda: serve.status().applications, names.isdisjoint)

    def _run_bound(self, cases):
        targets = [serve.RunTarget(case.application, case.name, f"/{case.name}") for case in cases]
        return dict(zip((case.name for case in cases), serve.run_many(targets), strict=True))

    def _ask(self, case, handle):
        redeploy = functools.partial(self._redeploy, case.name)
        try:
            return case.ask(Client(case.name, self._options, handle, redeploy))
        except Exception:
            return {"the case itself failed": traceback.format_exc()}

    def _redeploy(self, name, **keys):
        return self._deploy({name: self._configs[name] | keys})

    def _deploy(self, configs):
        """Returns the control API's status code, once the applications have settled."""
        wanted = self._configs | configs
        apps = [{"name": name, "route_prefix": f"/{name}", **wanted[name]} for name in wanted]
        status = self._put({"applications": apps, **self._options})
        if status == 200:
            self._configs = wanted
            eventually(lambda: serve.status().applications, self._have_settled)
        return status

    def _have_settled(self, apps):
        final = ("RUNNING", "DEPLOY_FAILED")
        return all(name in apps and apps[name].status in final for name in self._configs)

    def _put(self, config):
        token = self._settings["token"]
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        with dial(self._settings["control_port"]) as connection:
            connection.request("PUT", "/api/serve/applications/", json.dumps(config), headers)
            return connection.getresponse().status


if __name__ == "__main__":
    _, settings, module = sys.argv
    importlib.import_module(module)
    answers = Driver(json.loads(settings)).run(CASES[module])
    Path(f"{module}.json").write_text(json.dumps(answers))
