"""The cart, the checkout form and the confirmation."""

from functools import partial
from typing import Any

from ...system.activities import Layout
from ...system.android import Android
from ...ui import overlays, theme, widgets
from ...ui.geometry import Rect
from ...ui.shapes import Box
from ...ui.views import Scroller, TextField, View
from .browsing import ROW_HEIGHT, product_row
from .store import CART, CATALOG, CHECKOUT, CONFIRMATION, PAYMENT, Order, ShopActivity, price

PHONE_DIGITS = 10
POSTCODE_LENGTH = 5


def format_phone(text: str) -> str:
    digits = "".join(char for char in text if char in "0123456789")[:PHONE_DIGITS]
    if len(digits) <= 3:
        return digits
    return f"({digits[:3]}) {digits[3:6]}-{digits[6:]}".removesuffix("-")


def _total(line: Rect, cents: int) -> View:
    children = [
        widgets.label(line.column(0, 2), "Total", "total_label", theme.TITLE),
        widgets.label(line.column(1, 2), price(cents), "total", theme.TITLE, weight="Medium", align="right"),
    ]
    return widgets.group(line, children)


def _notice(area: Rect, icon: str, headline: str, detail: str) -> list[View]:
    top = max(0, area.height // 2 - 420)
    picture = area.band(top, 260).square(260)
    return [
        widgets.image(
            picture, "illustration", *widgets.badge(picture, icon, theme.PRIMARY_CONTAINER, theme.PRIMARY)
        ),
        widgets.label(area.band(top + 310, 90), headline, "headline", theme.HEADLINE, align="center"),
        widgets.label(
            area.band(top + 410, 64), detail, "detail", color=theme.ON_SURFACE_VARIANT, align="center"
        ),
    ]


class Cart(ShopActivity):
    name = CART
    loading_title = "Cart"

    def __init__(self, android: Android) -> None:
        super().__init__(android)
        self._scroller = Scroller()
        self._confirming = False
        # It asks for each item's price in turn.
        self.load("OpenCart", 0.04 + 0.02 * len(self.data.cart))

    def content(self, layout: Layout) -> list[View]:
        area, cart = layout.content, self.data.cart
        body, footer = widgets.split_footer(widgets.below_app_bar(area))
        checkout = widgets.button(
            footer, "Checkout", "checkout", partial(self.open, CHECKOUT), enabled=bool(cart)
        )
        if not cart:
            notice = _notice(body, "cart", "Your cart is empty", "Things you add will show up here")
            return [widgets.app_bar(area, "Cart", self.back), *notice, checkout]
        clear = widgets.button(
            Rect.at(area.right - 220, area.top + 22, 196, 124), "Clear", "clear", self._ask, "text"
        )
        rows = body._replace(bottom=body.bottom - 130)
        return [
            widgets.app_bar(area, "Cart", self.back, clear),
            widgets.recycler(rows, "cart_items", self._scroller, len(cart), ROW_HEIGHT, self._row),
            _total(footer.inset(12, 0).band(-130, 90), self.data.total_cents),
            checkout,
        ]

    def _row(self, index: int, row: Rect) -> View:
        product, count = list(self.data.cart.items())[index]
        stepper = Rect.at(row.right - 340, row.center[1] - 54, 288, 108)
        less, amount, more = (stepper.column(position, 3) for position in range(3))
        change = partial(self.data.add, product)
        controls = (
            widgets.icon_button(less, "minus", "Remove one", "decrease", partial(change, -1), theme.PRIMARY),
            widgets.label(amount, str(count), "quantity", weight="Medium", align="center"),
            widgets.icon_button(more, "plus", "Add one", "increase", partial(change, 1), theme.PRIMARY),
        )
        return product_row(row, product, "cart_item", product.cents * count, *controls)

    def dialog(self, layout: Layout) -> View | None:
        if not self._confirming:
            return None
        x, y = layout.content.center
        bounds = Rect.at(x - 430, y - 230, 860, 460)
        inner, answers = bounds.inset(64, 0), Rect.at(bounds.right - 500, bounds.bottom - 166, 460, 126)
        message = "This removes every item."
        children = [
            widgets.label(inner.band(60, 90), "Empty the cart?", "android:id/alertTitle", theme.HEADLINE - 4),
            widgets.paragraph(inner.band(180, 70), message, "android:id/message"),
            widgets.button(answers.column(0, 2), "Cancel", "android:id/button2", self.back, "text"),
            widgets.button(answers.column(1, 2), "Empty", "android:id/button1", self._empty, "text"),
        ]
        return widgets.decor(bounds, children, Box(bounds, theme.SURFACE_CONTAINER, 72))

    def back(self) -> None:
        if self._confirming:
            self._confirming = False
        else:
            self.finish()

    def _ask(self) -> None:
        self._confirming = True

    def _empty(self) -> None:
        self.data.cart.clear()
        self._confirming = False


class Checkout(ShopActivity):
    """Its window does not shrink for the keyboard, which therefore covers the order button."""

    name = CHECKOUT

    def __init__(self, android: Android) -> None:
        super().__init__(android)
        self.fields = {
            "full_name": TextField("Full name"),
            "phone": TextField("Phone number", numeric=True, reformat=format_phone),
            "postcode": TextField("Postcode", numeric=True, max_length=POSTCODE_LENGTH),
            "notes": TextField("Delivery notes", multiline=True),
        }
        self._scroller = Scroller()
        self._gift_wrap = False
        self._is_ordering = self._has_failed = False
        self._payment: dict[str, str] = {}

    def content(self, layout: Layout) -> list[View]:
        if self._is_ordering:
            return [widgets.app_bar(layout.content, "Checkout", self.back), overlays.spinner(layout.content)]
        body, footer = widgets.split_footer(widgets.below_app_bar(layout.content))
        complaint = []
        if self._has_failed:
            body, line = body._replace(bottom=body.bottom - 80), footer.band(-90, 64)
            words = "Could not place the order. Try again."
            complaint = [widgets.label(line, words, "order_error", theme.LABEL, theme.ERROR, align="center")]
        place = Rect.at(layout.content.right - 340, layout.content.top + 22, 316, 124)
        by_card = widgets.button(
            place, "Pay by card", "pay_by_card", partial(self.open, PAYMENT), "text", self._is_valid()
        )
        return [
            widgets.app_bar(layout.content, "Checkout", self.back, by_card),
            widgets.scroll_view(body, "checkout_form", self._scroller, 1340, self._form),
            *complaint,
            widgets.button(footer, "Place order", "place_order", self._place_order, enabled=self._is_valid()),
        ]

    def _form(self, page: Rect) -> list[View]:
        area = page.inset(theme.MARGIN, 0)
        return [
            widgets.label(
                area.band(16, 60), "Delivery details", "section", theme.LABEL, theme.PRIMARY, "Medium"
            ),
            self.field_view(area.band(120, theme.FIELD_HEIGHT), "full_name"),
            self.field_view(area.band(320, theme.FIELD_HEIGHT), "phone"),
            self.field_view(area.band(520, theme.FIELD_HEIGHT), "postcode"),
            self.field_view(area.band(720, 260), "notes"),
            widgets.checkbox(
                area.band(1020, 126), "Gift wrap", self._gift_wrap, "gift_wrap", self._toggle_gift_wrap
            ),
            _total(area.inset(8, 0).band(1200, 90), self.data.total_cents),
        ]

    def _toggle_gift_wrap(self) -> None:
        self._gift_wrap = not self._gift_wrap

    def _is_valid(self) -> bool:
        name, phone, postcode, _notes = (field.value for field in self.fields.values())
        has_phone = sum(map(str.isdigit, phone)) == PHONE_DIGITS
        return bool(name.strip()) and has_phone and len(postcode) == POSTCODE_LENGTH

    def pay(self, last_digits: str) -> None:
        self._payment = {"payment": "card", "card_last4": last_digits}
        self._place_order()

    def _place_order(self) -> None:
        details = {resource_id: field.value for resource_id, field in self.fields.items()} | self._payment
        order = Order(self.data.cart_by_name(), details | {"gift_wrap": str(self._gift_wrap).lower()})
        self._is_ordering, self._payment = True, {}
        self.call("/api/orders", {"items": order.items, **order.details}, partial(self._answered, order))

    def _answered(self, order: Order, answer: dict[str, Any] | None) -> None:
        self._is_ordering, self._has_failed = False, answer is None
        if answer is None:
            return
        self.data.orders.append(order)
        self.data.cart.clear()
        self.log("Order placed")
        self.restart_at(CATALOG)
        self.open(CONFIRMATION)


class Confirmation(ShopActivity):
    name = CONFIRMATION

    def content(self, layout: Layout) -> list[View]:
        body, footer = widgets.split_footer(layout.content)
        return [
            *_notice(body, "check", "Order placed", f"Order #{1000 + len(self.data.orders)} is on its way"),
            widgets.button(footer, "Continue shopping", "continue_shopping", self.finish),
        ]
