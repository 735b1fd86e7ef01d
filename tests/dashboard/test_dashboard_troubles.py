"""Whatever is stuck or failing, the first screen names the cause."""

import pytest
from playwright.sync_api import expect

import troubles
from browsing import Dashboard

start = troubles.start


@pytest.fixture(scope="module")
def dashboard(browser, service):
    """One sign-in serves for all of the troubles."""
    with Dashboard(browser, service) as opened:
        yield opened.sign_in()


@pytest.mark.parametrize("name", troubles.TROUBLES)
def test_the_first_screen_names_the_cause_and_the_cure(dashboard, service, name):
    with troubles.TROUBLES[name](service) as trouble:
        cure = troubles.wait_for_concern(service, trouble)["cure"]
        dashboard.page.reload()  # Quicker than its next poll.

        shown = dashboard.region("Explanations").get_by_role("article")
        for text in [trouble.app, *trouble.words, cure.replace("`", "")]:
            shown = shown.filter(has_text=text)
        expect(shown.first).to_be_in_viewport(ratio=1)


def test_traffic_is_shown_with_the_cluster_that_serves_it(dashboard, service):
    with troubles.stalled_upgrade(service):
        rows = dashboard.region("Deployments").get_by_role("row", name="Server")
        pending = "in the pending cluster"

        expect(rows.filter(has_text=pending)).to_be_visible()
        expect(rows.filter(has_not_text=pending)).to_contain_text("0/s")
        expect(rows.filter(has_text=pending)).not_to_contain_text("/s")


def test_it_says_when_all_is_settled(dashboard):
    expect(dashboard.page.get_by_text("All is settled")).to_be_in_viewport()
    expect(dashboard.region("Explanations")).to_have_count(0)
