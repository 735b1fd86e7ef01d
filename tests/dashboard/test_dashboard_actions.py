"""Drain, scale and rollback ask before they act, and the page follows a drain and a failover."""

import re

import pytest
from playwright.sync_api import expect

from harness import kill
from services import apply, cluster, manifest, server

NODES = [{"name": name, "resources": {"CPU": 8}} for name in ("a", "b")]


def words(**options):
    return manifest("one", [server(**options)], serviceUnhealthySecondThreshold=600)


def start(muster):
    muster.start(muster.write("service.yaml", words()), nodes=NODES)
    muster.wait_for_status()


@pytest.fixture(autouse=True)
def first_config(service):
    apply(service, words())


def test_a_drain_is_asked_for_with_its_plan_and_shown_as_it_goes(dashboard, service):
    old = service.replicas()[0]["node"]
    (new,) = {"a", "b"} - {old}
    dashboard.go("Nodes")
    source, target = dashboard.region(f"Node {old}"), dashboard.region(f"Node {new}")
    expect(source.get_by_role("img", name="Rank 0, running")).to_be_visible()
    expect(source).to_contain_text("7 of 8 free")

    dashboard.button(f"Drain {old}").click()
    expect(dashboard.region("What would happen")).to_contain_text("1 replica of default / Server")
    dashboard.page.keyboard.press("Enter")  # A stray one cancels.
    expect(dashboard.dialog).to_have_count(0)
    assert dashboard.asked("/drain", "POST") == 0

    service.write("gate", "")
    with service.load(clients=1) as load:
        dashboard.button(f"Drain {old}").click()
        dashboard.answer("Drain")
        expect(source).to_contain_text("Draining")
        expect(source.get_by_role("img", name="Rank 0, pending migration")).to_be_visible()
        expect(target.get_by_role("img", name="Rank 0, starting")).to_be_visible()
        (service.folder / "gate").unlink()
        expect(target.get_by_role("img", name="Rank 0, running")).to_be_visible()
        expect(source).to_contain_text("Drained")
    assert load.failures == []

    dashboard.button(f"Undrain {old}").click()
    assert dashboard.asked("/undrain", "POST") == 0
    dashboard.answer("Undrain")
    expect(source).to_contain_text("Ready")


def tab_to(dashboard, target):
    for _ in range(40):
        dashboard.page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            expect(target).to_have_css("outline-style", "solid")
            return
    raise AssertionError(f"Tab never reaches {target}")


def test_scaling_and_rolling_back_need_only_the_keyboard(dashboard, service):
    keyboard = dashboard.page.keyboard
    deployments, scale = dashboard.region("Deployments"), dashboard.button("Scale default / Server")
    before = service.status()["revision"]

    tab_to(dashboard, scale)
    keyboard.press("Enter")
    expect(dashboard.dialog.get_by_label("Replicas")).to_be_focused()
    keyboard.press("Escape")
    expect(dashboard.dialog).to_have_count(0)
    expect(scale).to_be_focused()
    assert service.status()["revision"] == before

    keyboard.press("Enter")
    expect(dashboard.dialog.get_by_label("Replicas")).to_be_focused()
    keyboard.press("ArrowUp")
    expect(dashboard.dialog).to_contain_text("1 replica would start")
    keyboard.press("Enter")
    expect(deployments).to_contain_text("2 of 2")
    expect(scale).to_be_focused()

    tab_to(dashboard, dashboard.page.get_by_role("link", name="History"))
    keyboard.press("Enter")
    expect(dashboard.region("Revisions")).to_contain_text("scaling of 'Server' to 2")
    tab_to(dashboard, dashboard.page.get_by_role("button", name="Roll back").first)
    keyboard.press("Enter")
    expect(dashboard.region("What would happen")).to_contain_text(re.compile("Stop.*1 replica"))
    expect(dashboard.button("Cancel")).to_be_focused()
    assert service.deployment()["target_num_replicas"] == 2
    tab_to(dashboard, dashboard.button("Roll back"))
    keyboard.press("Enter")
    expect(dashboard.page.get_by_role("status")).to_contain_text("has the config of revision")
    assert service.deployment()["target_num_replicas"] == 1


def test_what_cannot_be_scaled_says_why(dashboard, service):
    dashboard.requests_may_fail = True
    dashboard.button("Scale default / Server").click()
    dashboard.dialog.get_by_label("Replicas").fill("0")
    dashboard.answer("Scale")
    expect(dashboard.dialog.get_by_role("alert")).to_contain_text("must be at least 1")
    dashboard.answer("Cancel")

    apply(service, words(autoscaling_config={"max_replicas": 2}))
    dashboard.open("deployment?app=default&deployment=Server")
    expect(dashboard.page.get_by_text("autoscaled")).to_be_visible()
    dashboard.button("Scale").click()

    expect(dashboard.dialog).to_contain_text("It autoscales")
    expect(dashboard.dialog.get_by_role("button")).to_have_text(["Close"])


def test_a_failover_is_shown_from_its_timer_to_its_switch(dashboard, service):
    clusters = dashboard.region("Clusters")
    old = cluster(service, "active")["id"]

    service.write(f"broken-{old}", "")
    kill(service.replicas()[0]["pid"])

    timer = clusters.get_by_role("timer")
    expect(timer).to_contain_text(re.compile(r"default unhealthy.*\d+ s of 10 min"))
    expect(dashboard.region("Explanations")).to_contain_text("the driver is broken")
    gist = dashboard.region("Latest events").get_by_text("last output: the driver is broken")
    expect(gist.first).to_be_visible()

    service.write("gate", "")
    apply(service, manifest("one", serviceUnhealthySecondThreshold=0.5), wait=False)
    new = service.wait_until(lambda: cluster(service, "pending"), "a replacement")["id"]
    expect(clusters).to_contain_text("Failover in progress")
    expect(clusters.get_by_label(f"Active cluster {old}")).to_contain_text("100% of traffic")
    expect(clusters.get_by_label(f"Pending cluster {new}")).to_contain_text(re.compile(r"\D0% of"))

    (service.folder / "gate").unlink()
    expect(clusters.get_by_label(f"Active cluster {new}")).to_contain_text("100% of traffic")
    dashboard.go("History")
    switch = dashboard.region("Switches of traffic").get_by_role("row").nth(1)
    expect(switch).to_contain_text(re.compile(f"Failover.*{old}.*{new}"))
