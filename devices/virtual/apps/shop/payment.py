"""Paying by card, on a web page."""

from pathlib import Path

from ...system.activities import Layout
from ...system.android import Android
from ...ui import widgets
from ...ui.views import View
from ...web.webview import WebView
from .ordering import Checkout
from .store import PAYMENT, ShopActivity, price

ADDRESS = "https://pay.shop.example/card"


class Payment(ShopActivity):
    name = PAYMENT
    resizes = True

    def __init__(self, android: Android) -> None:
        super().__init__(android)
        page = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
        self.page = WebView(self, {ADDRESS: page.replace("$TOTAL", price(self.data.total_cents))}, self._paid)

    def content(self, layout: Layout) -> list[View]:
        area = layout.above_keyboard
        page = self.page.view(widgets.below_app_bar(area), "payment_page")
        return [widgets.app_bar(area, "Pay by card", self.back), page]

    def finish(self) -> None:
        self.page.destroy()
        super().finish()

    def _paid(self, last_digits: str) -> None:
        self.finish()
        if isinstance(checkout := self.android.activities.top, Checkout):
            checkout.pay(last_digits)
