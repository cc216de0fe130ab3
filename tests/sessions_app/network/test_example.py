import html

import pytest

from tests.sessions_app.network.support import proxies_of
from tests.support import needs
from tests.support.server import ROOT


@pytest.mark.slow
def test_an_order_fails_on_a_stub_is_paid_in_a_webview_and_the_report_shows_it(rig, phone, tmp_path):
    needs.mitmdump()
    needs.chromium()
    phone.take_time(1)
    try:
        ran = rig.server.cli("task", "test", ROOT / "examples" / "network", "--report", tmp_path / "report")

        assert ran.returncode == 0, ran.stdout + ran.stderr
        [order] = phone.orders
        assert (order.items, order.details["card_last4"]) == ({"Ocean Lamp": 1}, "4242")
        assert (phone.android.network.proxy, proxies_of(rig)) == (None, [])
    finally:
        # It ends the WebView's Chromium.
        phone.reset()
    report = html.unescape((tmp_path / "report" / "index.html").read_text())
    story = [
        "500 (stub)",
        '< {"error": "out of order"}',
        "Could not place",
        "Pay now",
        "< Server: ",
        "Order placed",
    ]
    places = [report.index(story[0])]
    for words in story[1:]:
        places.append(report.index(words, places[-1]))
    assert '> {"items": {"Ocean Lamp": 1}' in report[places[3] :]
    assert "4242424242424242" not in report
