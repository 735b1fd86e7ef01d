import contextlib
import functools
from pathlib import Path

import pytest

from harness import Muster

pytest.register_assert_rewrite("browsing")

from browsing import Dashboard, chromium  # noqa: E402

_running = contextlib.ExitStack()


@functools.cache
def shared_browser():
    return _running.enter_context(chromium())


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(nextitem):
    """Playwright keeps an event loop running in this thread, which other tests cannot bear."""
    if nextitem is None or nextitem.path.parent != Path(__file__).parent:
        _running.close()
        shared_browser.cache_clear()


@pytest.fixture(scope="module")
def browser():
    return shared_browser()


@pytest.fixture(scope="module")
def service(request, tmp_path_factory):
    """One Muster for a whole file, which that file's `start` starts."""
    with contextlib.closing(Muster(tmp_path_factory.mktemp("service"))) as muster:
        request.module.start(muster)
        yield muster


@pytest.fixture
def visitor(browser, service):
    """A browser that has not signed in."""
    with Dashboard(browser, service) as dashboard:
        yield dashboard


@pytest.fixture
def dashboard(visitor):
    return visitor.sign_in()
