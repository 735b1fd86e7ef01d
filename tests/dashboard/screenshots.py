"""Makes docs/images from a real service. With a FOLDER, every view goes there instead: light, dark
and narrow.

    PYTHONPATH=tests/process .venv/bin/python tests/dashboard/screenshots.py [FOLDER]
"""

import contextlib
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from browsing import NARROW, VIEWS, WIDE, Dashboard, chromium
from harness import Load, Muster
from small_apps import command_app, config_of

IMAGES = Path(__file__).parents[2] / "docs/images"
TRAFFIC_S = 60

MODEL = """
    import asyncio, random
    from muster import serve

    @serve.deployment(num_replicas=2)
    class Embedder:
        async def __call__(self):
            await asyncio.sleep(random.lognormvariate(-3.5, 0.5))
            return "[0.25, 0.5]"

    app = Embedder.bind()
"""


def node(name, zone, **resources):
    resources |= {"CPU": 16, "memory": 64 << 30}
    return {"name": name, "resources": resources, "labels": {"zone": zone}}


def sharded(replicas):
    gangs = {"gang_scheduling_config": {"gang_size": 2}, "ray_actor_options": {"num_gpus": 2}}
    application = command_app("chat", num_replicas=replicas, **gangs)
    application["deployments"][0]["name"] = "Llama"
    return application


def start(muster):
    """Three gangs run, and a fourth has no room since a node is drained."""
    nodes = [node(f"gpu-{n}", zone, GPU=4) for n, zone in enumerate("aabb", 1)]
    search = {"name": "search", "route_prefix": "/search", "import_path": "model:app"}
    muster.write("model.py", MODEL)
    muster.start(nodes=[*nodes, node("cpu-1", "a"), node("cpu-2", "b")])
    muster.cli("node", "drain", "gpu-4")
    muster.deploy(sharded(6), search)
    muster.cli("deploy", muster.write("config.yaml", config_of(sharded(8), search)))


def capture(dashboard, path, **options):
    dashboard.wait_until_loaded()
    dashboard.wait_for_poll()
    dashboard.page.mouse.move(0, 0)
    dashboard.page.screenshot(path=path, **options)


def for_the_docs(dashboard):
    expect(dashboard.region("Explanations")).to_be_visible()
    capture(dashboard, IMAGES / "dashboard.png")
    dashboard.page.emulate_media(color_scheme="dark")
    dashboard.go("Nodes")
    capture(dashboard, IMAGES / "dashboard-nodes.png")


def every_view(dashboard, folder):
    addresses = [*map(str.lower, VIEWS), "deployment?app=search&deployment=Embedder"]
    for address in addresses:
        dashboard.open(address)
        dashboard.wait_for_poll()
        for look, size in [("light", WIDE), ("dark", WIDE), ("narrow", NARROW)]:
            dashboard.page.emulate_media(color_scheme="dark" if look == "dark" else "light")
            dashboard.page.set_viewport_size(size)
            name = address.partition("?")[0]
            dashboard.page.screenshot(path=folder / f"{name}-{look}.png", full_page=True)


def main(folder=None):
    with tempfile.TemporaryDirectory() as root, contextlib.closing(Muster(Path(root))) as muster:
        start(muster)
        with Load(muster.port, "/search", clients=3, pause_s=0.05) as load:
            load.keep_going(TRAFFIC_S)
            with chromium() as browser, Dashboard(browser, muster) as dashboard:
                dashboard.sign_in()
                every_view(dashboard, Path(folder)) if folder else for_the_docs(dashboard)


if __name__ == "__main__":
    main(*sys.argv[1:])
