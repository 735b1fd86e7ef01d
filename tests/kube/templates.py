"""Pod templates for the lab, which has only busybox, and applications that run in them."""

import os
import sys
from pathlib import Path

from lab import BUSYBOX, FOLDER

APPS = FOLDER / "apps"
SMALL = {"ray_actor_options": {"num_cpus": 0.01}}


def busybox(**container):
    container = {"name": "main", "image": BUSYBOX} | container
    return {"spec": {"containers": [container], "dnsPolicy": "Default"}}


def with_folders(folders, folder, env):
    """Busybox, with the machine's `folders` where they are, and `folder` as the current one."""
    paths = dict(enumerate(sorted({str(path) for path in [*folders, folder]})))
    template = busybox(
        workingDir=str(folder),
        env=[{"name": name, "value": str(value)} for name, value in env.items()],
        volumeMounts=[
            {"name": f"host-{n}", "mountPath": path, "readOnly": path != str(env.get("SCRATCH"))}
            for n, path in paths.items()
        ],
    )
    template["spec"]["volumes"] = [
        {"name": f"host-{n}", "hostPath": {"path": path}} for n, path in paths.items()
    ]
    return template


def bare_python(scratch, **env):
    """Debian's Python, with no package of Muster's. All Pods can write to `scratch`."""
    env = {"PATH": "/usr/bin:/bin", "SCRATCH": scratch} | env
    return with_folders(["/usr", scratch], APPS, env)


def our_python(folder, *more_folders, **env):
    """The Python of these tests, with its packages. The SDK still comes from Muster's image."""
    packages = [path for path in sys.path if path.endswith("site-packages")]
    folders = ["/usr", sys.prefix, sys.base_prefix, *packages, *more_folders]
    env = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), "/bin"])} | env
    return with_folders(folders, folder, env)


def application(name, deployment, **keys):
    return {"name": name, "route_prefix": f"/{name}", "deployments": [SMALL | deployment]} | keys


def rank_server(name, **options):
    """For bare_python."""
    command = ["python3", "-S", "rank_server.py", name]
    return application(name, {"name": "server", "command": command} | options)


def python_app(name, version, **options):
    """For bare_python."""
    deployment = {"name": "Greeter"} | options
    return application(name, deployment, import_path="greeter:build", args={"version": version})


def httpd(name, **options):
    """For busybox. GET /NAME/passwd answers."""
    command = ["httpd", "-f", "-p", "$(PORT)", "-h", "/etc"]
    return application(name, {"name": "server", "command": command} | options)
