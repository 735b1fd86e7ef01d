"""Imports applications, and writes the config that deploys them as their code describes."""

import json
import os
import sys
from typing import Any

from muster import _alias
from muster.serve import _process


def run(request: dict[str, Any]) -> dict[str, Any]:
    os.chdir(request["app_dir"])
    _process.hosted = True
    config: dict[str, Any] = {}
    if request["ray_alias"]:
        _alias.install()
        config["ray_alias"] = True
    if request["grpc_servicers"]:
        config["grpc_options"] = {"grpc_servicer_functions": request["grpc_servicers"]}
    paths = request["import_paths"]
    config["applications"] = [
        {
            "name": f"app{number}",
            "route_prefix": "/" if len(paths) == 1 else f"/app{number}",
            "import_path": path,
            "runtime_env": {},
            "deployments": _deployments_of(path),
        }
        for number, path in enumerate(paths, start=1)
    ]
    return config


def _deployments_of(import_path: str) -> list[dict[str, Any]]:
    # These take the current folder for the application's.
    from muster._host import app_folder
    from muster._host.channel import exit_now
    from muster._host.failures import describe_failure
    from muster._host.loading import Code, describe, load_application

    app_folder.put_on_path()
    try:
        description = describe(load_application(Code(import_path, {}, "")))
    except (Exception, SystemExit) as error:
        print(describe_failure(error), file=sys.stderr)
        exit_now(1)
    entries = []
    for deployment in json.loads(description)["deployments"]:
        options = deployment["options"]
        if not isinstance(options.get("user_config"), dict):  # A file can hold no other kind.
            options.pop("user_config", None)
        entries.append({"name": deployment["name"], **options})
    return entries
