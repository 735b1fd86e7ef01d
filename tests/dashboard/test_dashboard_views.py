"""What each view shows, on any screen, and that updates leave the reader alone."""

import re
import sys
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from browsing import NARROW, VIEWS
from harness import kill
from small_apps import command_app, config_of

MARKUP = """<img src=x onerror="alert('&amp;')">"""
NODES = [
    {"name": "a", "resources": {"CPU": 8, "GPU": 4}, "labels": {"zone": "north"}},
    {"name": "b", "resources": {"CPU": 8, MARKUP: 1}},
]
GANGS = {"gang_scheduling_config": {"gang_size": 2}, "ray_actor_options": {"num_gpus": 1}}

DRIVER = """
    import os, pathlib
    import muster

    @muster.remote
    def crash_once():
        if not pathlib.Path("crashed").exists():
            pathlib.Path("crashed").touch()
            os._exit(1)

    muster.init(os.environ["MUSTER_ADDRESS"])
    muster.get(crash_once.remote())
"""


def start(muster):
    marked = command_app(MARKUP) | {"route_prefix": "/marked"}
    applications = [command_app(), command_app("sharded", num_replicas=2, **GANGS), marked]
    muster.start(muster.write("config.yaml", config_of(*applications)), nodes=NODES)
    for application in applications:
        muster.wait_for_status(app=application["name"])


def say(muster, text, prefix=""):
    assert muster.get(f"{prefix}/print/{quote(text, safe='')}").status == 200


def test_traffic_is_charted_with_units_and_can_be_read_by_keyboard(dashboard, service):
    dashboard.page.get_by_role("row", name="Server default").get_by_role("link").click()
    expect(dashboard.title).to_have_text("default / Server")
    charts = dashboard.page.get_by_role("figure")
    expect(charts.get_by_role("heading")).to_have_text(["Requests", "Latency", "Errors", "Queue"])

    # The server takes no POST, so each is a 501.
    def is_charted():
        service.request("POST", "/")
        return re.search(r"Failed (?!0/s)[\d.]+/s", charts.nth(2).text_content())

    service.wait_until(is_charted, "errors in the chart")
    expect(charts.nth(1)).to_contain_text(re.compile(r"\d m?s\d\d:\d\d:\d\d"))
    charts.first.get_by_role("img").press("ArrowLeft")
    expect(charts.last.get_by_role("heading")).to_have_text(re.compile(r"Queue at .*\d\d:\d\d"))


def test_the_map_shows_ranks_in_their_gang_and_what_is_free(dashboard):
    dashboard.go("Nodes")
    node = dashboard.region("Node a")

    expect(node.locator(".gang").get_by_role("img")).to_have_text(["0", "1"])
    expect(node).to_contain_text(re.compile("GPU2 of 4 free.*gang 0"))
    dashboard.page.get_by_label("Find by name or label").fill("zone=north")
    expect(dashboard.region("Node b")).to_have_count(0)
    node.get_by_role("link", name="sharded / Server").click()
    expect(dashboard.region("Ranks").locator(".gang")).to_have_text("gang 001")


def test_a_dead_replica_keeps_its_output_and_its_reason(dashboard, service):
    say(service, "last words")
    kill(service.replicas()[0]["pid"])

    dashboard.go("Logs")
    dashboard.page.get_by_label("Application").select_option("default")
    dashboard.page.get_by_label("State").select_option("ended")
    expect(dashboard.region("Output")).to_contain_text(re.compile("SIGKILL.*last words"))
    dashboard.page.get_by_label("Find in the output").fill("first words")
    expect(dashboard.region("Output")).to_contain_text("No line has that text")

    dashboard.open("events?app=default&deployment=Server&rank=0")
    expect(dashboard.page.get_by_role("listitem").filter(has_text="SIGKILL")).to_have_count(1)
    dashboard.page.get_by_label("Rank").fill("1")
    expect(dashboard.page.get_by_text("There are no such events")).to_be_visible()
    service.wait_until(lambda: service.replicas(state="RUNNING"), "the replacement")


def test_a_retried_task_is_listed(dashboard, service):
    service.run(sys.executable, service.write("driver.py", DRIVER))

    dashboard.go("Tasks")

    expect(dashboard.region("Retries").get_by_role("row").nth(1)).to_contain_text("crash_once")


def test_markup_and_terminal_escapes_stay_text(dashboard, service):
    say(service, f"\x1b[31m{MARKUP}\x1b[0m \x1b]0;title\x07 \u202egnp.exe", "/marked")
    main = dashboard.page.get_by_role("main")

    for view in ("Nodes", "Events", "History", "Deployments"):
        dashboard.go(view)
        expect(main).to_contain_text(MARKUP)
        expect(main.locator("img")).to_have_count(0)
    main.get_by_role("row", name=MARKUP).get_by_role("link").click()
    expect(dashboard.title).to_have_text(f"{MARKUP} / Server")
    dashboard.button("Scale").click()
    dashboard.answer("Scale")
    expect(dashboard.page.get_by_role("status")).to_contain_text(f"gives {MARKUP} / Server")
    main.get_by_role("link", name="Logs").click()

    expect(main.get_by_role("log")).to_contain_text(rf"{MARKUP} \x1b]0;title\x07 \u202egnp.exe")
    expect(main.locator("img")).to_have_count(0)


def test_updates_leave_the_focus_the_selection_and_the_scroll(dashboard, service):
    say(service, "\n".join(f"line {number}" for number in range(200)))
    dashboard.open(f"logs?replica={service.replicas()[0]['replica_id']}")
    log = dashboard.page.get_by_role("log")
    expect(log.get_by_text("line 199")).to_be_in_viewport()

    log.get_by_text("line 50", exact=True).select_text()
    log.focus()
    where = "log => [log.scrollTop, String(getSelection()), document.activeElement === log]"
    before = log.evaluate(where)
    say(service, "a later line")

    expect(log).to_contain_text("a later line")
    assert log.evaluate(where) == before
    assert before[1:] == ["line 50", True]


def test_a_hidden_page_asks_for_nothing(dashboard):
    hide = """hidden => {
        Object.defineProperty(document, 'hidden', {value: hidden, configurable: true});
        document.dispatchEvent(new Event('visibilitychange'));
    }"""
    dashboard.page.clock.install()
    dashboard.page.reload()
    expect(dashboard.title).to_have_text("Service")
    dashboard.page.evaluate(hide, True)
    dashboard.page.evaluate("calls = 0, real = fetch, fetch = (...a) => (calls++, real(...a)), 0")

    dashboard.page.clock.run_for(60_000)

    assert dashboard.page.evaluate("calls") == 0
    dashboard.page.evaluate(hide, False)
    dashboard.wait_for_poll()
    assert dashboard.page.evaluate("calls") > 0


def is_dark(dashboard):
    colour = dashboard.page.evaluate("getComputedStyle(document.body).backgroundColor")
    return all(int(part) < 64 for part in re.findall(r"\d+", colour))


def test_the_theme_is_the_systems_until_it_is_changed(dashboard):
    assert not is_dark(dashboard)
    dashboard.page.emulate_media(color_scheme="dark")
    assert is_dark(dashboard)

    dashboard.button("Use the light theme").click()
    dashboard.page.reload()

    expect(dashboard.button("Use the dark theme")).to_be_visible()
    assert not is_dark(dashboard)


@pytest.mark.parametrize("width", [NARROW["width"], 1024])
def test_every_view_fits_the_screen_and_names_its_controls(dashboard, width):
    dashboard.page.set_viewport_size(NARROW | {"width": width})
    for view in VIEWS:
        dashboard.go(view)
        dashboard.wait_until_loaded()
        assert dashboard.fits_the_width(), view
        tree = dashboard.page.locator("body").aria_snapshot()
        assert not re.search(r"- (button|link|\w+box|spinbutton|img)(:|$)", tree, re.M), tree
