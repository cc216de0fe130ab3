"""The API reference. The browser can reach no other host, and any CSP violation fails the test."""

import pytest
from playwright.sync_api import expect

from tests.sessions_app.dashboard.pages import faults_of, press
from tests.support.scenes import tapped

pytestmark = pytest.mark.alone


def references_in(part):
    if isinstance(part, dict) and isinstance(part.get("$ref"), str):
        yield part["$ref"]
    for inner in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        yield from references_in(inner)


@pytest.mark.slow
def test_a_route_is_tried_out_offline_in_either_theme(page, server, session, phone):
    # Swagger UI is a large script with a large document, and slow on a busy machine.
    page.set_default_timeout(90_000)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/sessions/")
    with page.expect_response("**/openapi.json") as fetched:
        page.get_by_role("link", name="API reference").click()
    schema = fetched.value.json()
    known = {f"#/components/{kind}/{name}" for kind, names in schema["components"].items() for name in names}
    assert set(references_in(schema)) - known == set()

    page.locator("#operations-tag-action").click()
    route = page.locator("#operations-action-action_tap")
    route.get_by_text("/api/v1/actions/tap").click()
    route.get_by_text("Try it out").click()
    route.get_by_role("textbox", name="Request body").fill('{"ref": "text:Shop"}')
    route.get_by_text("Execute").click()

    expect(route.locator(".live-responses-table")).to_contain_text('"status": "done"')
    expect(route).to_contain_text("An error: 400, ")
    expect(route.locator("[data-code=default]")).to_contain_text('"status": "error"')
    # Where Swagger UI lists the models that it could not find.
    expect(page.locator(".errors-wrapper")).to_have_count(0)
    assert tapped(phone) == ["Shop"]
    assert all(url.startswith((server.url, "data:")) for url in asked)
    press(page, "Switch between light and dark")
    expect(page.locator("html")).to_have_class("dark-mode")
    assert faults_of(page, within="#operations-action-action_tap") == []
