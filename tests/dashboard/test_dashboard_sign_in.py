"""Who gets in, what a session may do, and what another site can do with a browser that has one."""

import hashlib
import hmac
import re
import time

import pytest
from playwright.sync_api import expect

from browsing import WEB, link_of
from harness import kill, request, wait_for
from small_apps import command_app, serve

V1 = "/api/muster/v1"


def start(muster):
    serve(muster, command_app())


def call(muster, credential, method, path, body=None):
    headers = {"Authorization": f"Bearer {credential}"}
    return request(muster.control_port, method, path, body, headers)


def is_draining(muster):
    return muster.api("GET", f"{V1}/nodes").json()["nodes"][0]["draining"]


def stored_session(dashboard):
    (session,) = dashboard.page.evaluate("Object.values(localStorage)")
    return session


def test_the_program_serves_every_file_under_a_strict_policy(service):
    files = {f"/dashboard/{file.relative_to(WEB)}": file for file in WEB.rglob("*.*")}
    for path, file in (files | {"/": WEB / "index.html"}).items():
        reply = request(service.control_port, "GET", path)
        assert reply.body == file.read_bytes(), path
        assert "default-src 'none'; script-src 'self';" in reply.headers["Content-Security-Policy"]

    for path in ("/", "/dashboard/none.js", "/dashboard/../package.json", f"{V1}/status"):
        reply = request(service.control_port, "GET", path, headers={"Origin": "http://127.0.0.1:1"})
        assert (reply.status == 200) == (path == "/")
        assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert not any(name.lower().startswith("access-control") for name in reply.headers)


def test_the_command_gives_the_browser_a_link_and_not_the_token(service, monkeypatch):
    service.write("browser", '#!/bin/sh\n{ echo "$@"; env; } > seen.part; mv seen.part seen\n')
    (service.folder / "browser").chmod(0o755)
    monkeypatch.setitem(service.env, "BROWSER", "./browser")

    link = service.cli("dashboard").stdout

    wait_for((service.folder / "seen").exists, "the browser to be run")
    seen = (service.folder / "seen").read_text()
    assert re.fullmatch(rf"{service.env['MUSTER_ADDRESS']}/#ticket=\w{{32}}\n", link)
    assert seen.startswith(link)
    assert service.token not in seen
    monkeypatch.setitem(service.env, "BROWSER", "./no-browser")
    assert "Open the link yourself" in service.cli("dashboard").stderr


def test_a_link_works_once_and_leaves_the_address(visitor, service):
    link = link_of(service)
    visitor.page.goto(link)
    expect(visitor.title).to_have_text("Service")
    assert visitor.page.url == f"{visitor.origin}/#/"
    assert visitor.context.cookies() == []

    visitor.button("Sign out").click()
    visitor.requests_may_fail = True
    visitor.page.goto(link)

    expect(visitor.page.get_by_role("alert")).to_contain_text("That link has been used")


def test_the_form_takes_the_token_and_does_not_keep_it(visitor, service):
    visitor.requests_may_fail = True
    visitor.page.goto(visitor.origin)
    field = visitor.page.get_by_label("Token")
    expect(field).to_be_focused()

    for wrong in ("wrong", "“pasted”"):
        field.fill(wrong)
        field.press("Enter")
        expect(visitor.page.get_by_role("alert")).to_have_text("That is not the token.")
    field.fill(f" {service.token} ")
    field.press("Enter")

    expect(visitor.title).to_have_text("Service")
    assert service.token not in stored_session(visitor)


def test_a_ticket_buys_only_a_session_and_that_does_only_what_the_page_does(service):
    ticket = service.api("POST", f"{V1}/tickets").json()["ticket"]
    assert call(service, ticket, "GET", f"{V1}/nodes").status == 403
    session = call(service, ticket, "POST", f"{V1}/sessions").json()["session"]

    assert call(service, session, "GET", f"{V1}/nodes").status == 200
    for method, path in [
        ("POST", f"{V1}/deploy"),
        ("POST", f"{V1}/plan"),
        ("POST", f"{V1}/applications"),
        ("DELETE", f"{V1}/applications/default"),
        ("DELETE", f"{V1}/nodes/main"),
        ("GET", f"{V1}/config"),
        ("POST", f"{V1}/tickets"),
        ("POST", f"{V1}/sessions"),
        ("PUT", "/api/serve/applications/"),
    ]:
        assert call(service, session, method, path).status == 403, path
    plan = call(service, session, "POST", "/api/dashboard/plan", {"config": "applications: []"})
    assert (plan.status, plan.text) == (400, "this route plans only a drain or a rollback\n")
    for path in ("/api/dashboard/summary", "/api/dashboard/roster"):
        assert request(service.control_port, "GET", path).status == 401


@pytest.mark.parametrize(("life_s", "title"), [(3600, "Service"), (-1, "Sign in")])
def test_a_session_ends_when_it_expires(dashboard, service, life_s, title):
    claim = f"{int((time.time() + life_s) * 1000)}.0"
    signed = f"dashboard session 1: {claim}".encode()
    session = f"{claim}.{hmac.new(service.token.encode(), signed, hashlib.sha256).hexdigest()}"
    dashboard.requests_may_fail = True

    dashboard.page.evaluate("s => localStorage.setItem(localStorage.key(0), s)", session)
    dashboard.page.reload()

    expect(dashboard.title).to_have_text(title)


def test_another_site_cannot_use_the_sign_in(dashboard, service):
    """The other site is the service's own application: the same host, at another port."""
    dashboard.context.unroute_all()  # While it routes anything, Playwright grants all preflights.
    other = dashboard.context.new_page()
    drain = f"{dashboard.origin}{V1}/nodes/main/drain"
    with other.expect_request("**") as visit:
        other.goto(f"http://127.0.0.1:{service.port}/")
    assert not {"cookie", "authorization"} & set(visit.value.all_headers())
    assert other.evaluate("localStorage.length") == 0

    attempt = "([url, options]) => fetch(url, options).then(r => r.type, error => error.name)"
    for url, options in [
        (f"{dashboard.origin}/api/dashboard/summary", {}),
        (drain, {"method": "POST", "mode": "no-cors"}),
        # Even a site that knew the session could not send it.
        (
            drain,
            {"method": "POST", "headers": {"Authorization": f"Bearer {stored_session(dashboard)}"}},
        ),
    ]:
        assert other.evaluate(attempt, [url, options | {"credentials": "include"}]) == "TypeError"

    add = "([tag, set]) => document.body.append(Object.assign(document.createElement(tag), set))"
    with other.expect_console_message(lambda message: "frame-ancestors" in message.text):
        other.evaluate(add, ["iframe", {"src": dashboard.origin}])
    with other.expect_response(drain) as reply:
        other.evaluate(add, ["form", {"action": drain, "method": "POST"}])
        other.evaluate("document.forms[0].submit()")

    assert reply.value.status == 401
    assert not is_draining(service)


def test_it_says_when_the_service_is_away_and_comes_back_signed_in(dashboard, service):
    dashboard.requests_may_fail = True
    alert = dashboard.page.get_by_role("alert")

    kill(service.operator.pid)

    expect(alert).to_contain_text("No connection")
    expect(dashboard.region("Deployments")).to_contain_text("Server")
    service.start()
    expect(alert).to_have_text("")
    dashboard.page.reload()
    expect(dashboard.region("Deployments")).to_contain_text("Healthy")
