"""Makes docs/images from a real service. With a FOLDER, every view goes there instead: light, dark
and narrow. The page prefers the font Inter, which Debian has as fonts-inter.

    PYTHONPATH=tests/process .venv/bin/python tests/dashboard/screenshots.py [FOLDER]
"""

import contextlib
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from browsing import NARROW, VIEWS, WIDE, Dashboard, chromium
from harness import Load, Muster

IMAGES = Path(__file__).parents[2] / "docs/images"
TRAFFIC_S = 120

MODELS = """
    import asyncio, math, random, time
    from muster import serve

    async def work(seconds):
        swell = 1 + 0.4 * math.sin(time.time() / 8)
        await asyncio.sleep(seconds * swell * random.lognormvariate(0, 0.3))

    @serve.deployment(num_replicas=2)
    class Embedder:
        async def __call__(self):
            await work(0.03)

    @serve.deployment(
        num_replicas=6,
        ray_actor_options={"num_gpus": 2},
        max_ongoing_requests=3,
        gang_scheduling_config={"gang_size": 2, "route_to": "leader"},
    )
    class Llama:
        async def __call__(self):
            await work(0.2)

    search, chat = Embedder.bind(), Llama.bind()
"""
LLAMA = "deployment?app=chat&deployment=Llama"


def node(name, zone, **resources):
    return {"name": name, "resources": {"CPU": 16, **resources}, "labels": {"zone": zone}}


def application(name):
    return {"name": name, "route_prefix": f"/{name}", "import_path": f"models:{name}"}


def start(muster):
    """Three gangs run, and a fourth has no room since a node is drained."""
    nodes = [node(f"gpu-{n}", zone, GPU=4) for n, zone in enumerate("aabb", 1)]
    muster.write("models.py", MODELS)
    muster.start(nodes=[*nodes, node("main", "a")])
    muster.cli("node", "drain", "gpu-4")
    muster.deploy(application("chat"), application("search"))
    path = "/api/muster/v1/applications/chat/deployments/Llama/scale"
    assert muster.api("POST", path, {"num_replicas": 8}).status == 200


def capture(dashboard, path, **options):
    dashboard.wait_until_loaded()
    dashboard.wait_for_poll()
    dashboard.page.mouse.move(0, 0)
    dashboard.page.screenshot(path=path, **options)


def for_the_docs(dashboard):
    dashboard.open(LLAMA)
    expect(dashboard.region("Ranks")).to_be_visible()
    capture(dashboard, IMAGES / "dashboard.png")
    dashboard.page.emulate_media(color_scheme="dark")
    dashboard.go("Nodes")
    capture(dashboard, IMAGES / "dashboard-nodes.png")


def every_view(dashboard, folder):
    addresses = [*map(str.lower, VIEWS), LLAMA]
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
        with (
            Load(muster.port, "/search", clients=2, pause_s=0.05),
            Load(muster.port, "/chat", clients=12, pause_s=0.1) as load,
        ):
            load.keep_going(TRAFFIC_S)
            with chromium() as browser, Dashboard(browser, muster) as dashboard:
                dashboard.sign_in()
                every_view(dashboard, Path(folder)) if folder else for_the_docs(dashboard)


if __name__ == "__main__":
    main(*sys.argv[1:])
