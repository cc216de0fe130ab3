"""The slider on a failure's page, and the audit in the inspector."""

import pytest
from playwright.sync_api import expect

from tests.sessions_app.dashboard.pages import faults_of, press, watch
from tests.support.scenes import SHOP, button, screen


@pytest.mark.slow
def test_a_failures_page_slides_between_the_pictures_and_gives_the_command(page, session, server, phone):
    phone.launch(SHOP)
    fields = {"name": "welcome", "timeout_ms": 1}
    written = session.do("expect screenshot", update=True, files={}, **fields)["to_write"]
    session.do("action set-text", ref="id:email", text="ada@example.com")
    session.do("action keyboard dismiss")
    failed = session("expect screenshot", files={written["path"]: written["file"]}, **fields)

    page.goto(failed["url"])

    expect(page.get_by_role("heading", name='expect screenshot "welcome"', exact=True)).to_be_visible()
    for name in ("Baseline", "Actual", "Difference"):
        expect(page.get_by_role("img", name=name)).to_have_js_property("naturalWidth", 1080)
    press(page, "Baseline")
    page.get_by_role("slider").press("ArrowLeft")
    expect(page.locator(".slider")).to_have_css("--at", "99%")
    expect(page.locator(".command code")).to_have_text(failed["accept"])
    assert not faults_of(page)


def test_the_inspector_draws_the_findings_and_follows_the_screen(page, session, phone):
    phone.show(screen(button("Pay", (40, 400, 1040, 460))))
    watch(page, session)
    findings = page.get_by_role("region", name="Accessibility findings")

    press(page, "Audit")
    expect(findings).to_contain_text('button "Pay" is 381x23 dp')
    expect(page.locator(".finding .ref-box").first).to_have_attribute("y", "400")
    findings.get_by_role("button", name="small-target").click()
    expect(page.locator("#details")).to_contain_text("text:Pay")
    press(page, "Check contrast")
    expect(findings).not_to_contain_text("Not checked")

    phone.show(screen(button("Pay")))
    expect(findings).to_contain_text("No findings")
    expect(page.locator(".finding")).to_have_count(0)
