"""The charts and the crashes on a device's page."""

import pytest
from playwright.sync_api import expect

from tests.sessions_app.dashboard.pages import faults_of, press
from tests.sessions_app.dashboard.test_device_page import open_device
from tests.support.scenes import SHOP

MARKUP = "<img src=x onerror=alert(1)>"


def readings(phone):
    return sum("dumpsys meminfo" in request.name for request in phone.requests)


@pytest.mark.slow
def test_charts_follow_the_app_while_they_are_seen_and_crashes_stay_text(page, phone):
    with phone.android.changing():
        phone.android.activities.crash(SHOP, f"java.lang.Error: {MARKUP}\n\tat shop.Cart.pay(Cart.kt:7)")
    page.clock.install()
    open_device(page)
    charts = page.locator("#charts")
    expect(charts).to_contain_text("The app is not running")

    press(page, "Launch")
    expect(charts.locator("path.line")).to_have_count(3)
    expect(charts.locator("rect")).to_have_count(7)
    expect(charts.get_by_role("figure", name="Memory")).to_contain_text("54.0 MiB")

    page.set_viewport_size({"width": 1280, "height": 300})
    page.locator("#crashes").scroll_into_view_if_needed()
    page.get_by_text(MARKUP).first.click()
    expect(page.locator("#crash-list pre")).to_contain_text("at shop.Cart.pay(Cart.kt:7)")
    before = readings(phone)
    for _ in range(3):
        with page.expect_response("**/reliability/crashes"):
            page.clock.fast_forward(11_000)
    # One reading may have been on its way.
    assert readings(phone) <= before + 1
    expect(page.locator("#crash-list pre")).to_be_visible()
    assert faults_of(page) == []
