"""With 5,000 replicas the page stays small, and so does what it polls."""

import re

from playwright.sync_api import expect

from browsing import VIEWS
from small_apps import command_app, config_of

REPLICAS = 5000
MAX_ELEMENTS = 3000


def start(muster):
    """All of them wait for room."""
    options = {"num_replicas": REPLICAS, "ray_actor_options": {"resources": {"TPU": 1}}}
    muster.start(muster.write("config.yaml", config_of(command_app(**options))))
    muster.wait_until(lambda: len(muster.replicas()) == REPLICAS, "all replicas")


def test_replicas_that_wait(dashboard, service):
    expect(dashboard.region("Deployments")).to_contain_text("0 of 5,000")
    assert dashboard.asked("/roster") == 0
    assert len(service.api("GET", "/api/dashboard/summary").body) < 10_000
    for view in VIEWS:
        dashboard.go(view)
        dashboard.wait_until_loaded()
        assert dashboard.element_count() < MAX_ELEMENTS, view

    dashboard.open("deployment?app=default&deployment=Server")
    replicas = dashboard.region("Replicas")
    expect(replicas).to_contain_text("1–50 of 5,000")  # noqa: RUF001
    fetched = dashboard.asked("/roster")
    assert dashboard.element_count() < MAX_ELEMENTS
    dashboard.button("Next").click()
    expect(replicas.get_by_role("cell").first).to_have_text("50")
    dashboard.page.get_by_label("Rank, node or id").press_sequentially("4999")
    expect(replicas.get_by_role("cell", name="4999", exact=True)).to_be_visible()
    dashboard.wait_for_poll()
    assert dashboard.asked("/roster") == fetched


def test_replicas_that_are_placed(dashboard, service):
    """No machine here could run them, so the real replies are edited: 100 each on 50 nodes."""
    roster = service.api("GET", "/api/dashboard/roster").json()
    for replica in roster["groups"][0]["replicas"]:
        replica |= {"node": f"n{replica['rank'] // 100}", "state": "RUNNING", "waiting": ""}
    (node,) = service.api("GET", "/api/muster/v1/nodes").json()["nodes"]
    nodes = [node | {"name": f"n{index}", "replicas": 100} for index in range(50)]
    dashboard.page.route("**/roster", lambda route: route.fulfill(json=roster))
    dashboard.page.route("**/v1/nodes", lambda route: route.fulfill(json={"nodes": nodes}))

    dashboard.go("Nodes")

    expect(dashboard.region("Node n0")).to_contain_text(re.compile(r"71\+28"))
    assert dashboard.element_count() < MAX_ELEMENTS
    dashboard.button("Next").click()
    expect(dashboard.page.get_by_label("Rank 1200, running")).to_be_visible()
    dashboard.page.get_by_label("Find by name or label").press_sequentially("n49")
    expect(dashboard.region("Node n49").get_by_role("img")).to_have_count(100)
    dashboard.region("Node n49").get_by_role("link", name="default / Server").click()
    expect(dashboard.region("Replicas").get_by_role("cell").first).to_have_text("4900")
    dashboard.page.get_by_label("Rank, node or id").fill("n4")  # And not n40 to n49.
    expect(dashboard.region("Replicas").get_by_role("cell").first).to_have_text("400")
    expect(dashboard.region("Replicas")).to_contain_text(re.compile(r"50 of 100\D"))
