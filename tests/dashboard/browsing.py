"""Drives the dashboard in a real Chromium, as its user does: by roles and names."""

import contextlib
import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from harness import PATIENCE_S

WEB = Path(__file__).parents[2] / "web/app"
VIEWS = ["Service", "Deployments", "Nodes", "Events", "Logs", "Tasks", "History"]
WIDE = {"width": 1280, "height": 800}
NARROW = {"width": 375, "height": 667}
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=PATIENCE_S * 1000)


@contextlib.contextmanager
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, f"none of {names} is on PATH"
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=FLAGS) as browser,
    ):
        yield browser


def link_of(muster):
    return muster.cli("dashboard", "--no-open").stdout.strip()


def serve_from_disk(route):
    path = urlsplit(route.request.url).path.removeprefix("/dashboard/")
    route.fulfill(path=WEB / path)


class Dashboard:
    """A browser profile with one tab. On leaving, it fails if the page has misbehaved."""

    def __init__(self, browser, muster, **options):
        self.muster = muster
        self.origin = muster.env["MUSTER_ADDRESS"]
        self.context = browser.new_context(**{"viewport": WIDE} | options)
        self.context.set_default_timeout(PATIENCE_S * 1000)
        if "MUSTER_TEST_WEB_FROM_DISK" in os.environ:
            self.context.route(f"{self.origin}/dashboard/**", serve_from_disk)
        self.requests, self.errors = [], []
        self.requests_may_fail = False  # Chromium logs each one that does as an error.
        self.page = self.context.new_page()
        self.page.on("request", self._record)
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on("console", self._note)

    def _record(self, request):
        self.requests.append(request)

    def _note(self, message):
        excused = self.requests_may_fail and message.text.startswith("Failed to load resource")
        if message.type in ("error", "warning") and not excused:
            self.errors.append(f"{message.text} at {message.location['url']}")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        errors, urls = list(self.errors), [request.url for request in self.requests]
        self.context.close()
        assert errors == []
        assert [url for url in urls if not url.startswith(f"{self.origin}/")] == []
        assert [url for url in urls if self.muster.token in url] == []

    def sign_in(self):
        self.page.goto(link_of(self.muster))
        expect(self.title).to_have_text("Service")
        return self

    @property
    def title(self):
        return self.page.get_by_role("heading", level=1)

    @property
    def dialog(self):
        return self.page.get_by_role("dialog")

    def go(self, view):
        self.page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()
        expect(self.title).to_have_text(view)

    def open(self, address):
        """Goes to an address such as "logs?rank=1"."""
        self.page.goto(f"{self.origin}/#/{address}")

    def region(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def answer(self, name):
        self.dialog.get_by_role("button", name=name, exact=True).click()

    def wait_until_loaded(self):
        expect(self.page.get_by_text("Loading…")).to_have_count(0)

    def asked(self, route, method="GET"):
        """How often the page has called a route whose path ends like this."""
        calls = [request for request in self.requests if request.method == method]
        return sum(urlsplit(request.url).path.endswith(route) for request in calls)

    def wait_for_poll(self, route="/summary"):
        with self.page.expect_response(lambda reply: urlsplit(reply.url).path.endswith(route)):
            pass

    def element_count(self):
        return self.page.evaluate("document.querySelectorAll('*').length")

    def fits_the_width(self):
        return self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
