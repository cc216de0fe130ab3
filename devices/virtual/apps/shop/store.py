"""What the shop sells, and what it remembers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...system.activities import Activity, Layout
from ...system.android import Android
from ...system.timeline import Span
from ...ui import overlays, theme, widgets
from ...ui.shapes import Box
from ...ui.views import View
from .backend import call_backend
from .telemetry import load_in_background

SHOP = "dev.agentweb.shop"
# Screens open each other by name, as with intents.
SIGN_IN, CATALOG, PRODUCT, CART, CHECKOUT, CONFIRMATION, ACCOUNT, HELP, PAYMENT = (
    f"{SHOP}.{name}Activity"
    for name in (
        "Main",
        "Catalog",
        "Product",
        "Cart",
        "Checkout",
        "Confirmation",
        "Account",
        "Help",
        "Payment",
    )
)
SLIDE_MS = (150, 400)
BACKEND_MS = (100, 800)
SNACKBAR_MS = (1500, 2750)


class Product(NamedTuple):
    name: str
    cents: int
    summary: str
    icon: str
    tint: str
    ink: str


_KINDS = [
    ("Mug", 1400, "Glazed stoneware, 350 ml", "mug"),
    ("Lamp", 4900, "Warm light, linen shade", "lamp"),
    ("Headphones", 8900, "Wireless, 30 hours of play", "headphones"),
    ("Planter", 2200, "Self-watering, for a desk", "plant"),
    ("Notebook", 900, "Dotted, 192 pages", "book"),
    ("Bottle", 2600, "Keeps cold for a day", "bottle"),
    ("Clock", 3400, "Silent sweep movement", "clock"),
    ("Umbrella", 2900, "Folds small, stands a gale", "umbrella"),
    ("Tote", 1800, "Heavy organic canvas", "bag"),
    ("Camera", 12900, "Instant prints, fixed focus", "camera"),
    ("Star Map", 2400, "Giclée print, A3", "star"),
]
_COLORS = [
    ("Amber", "#ffe2b8", "#7a4f00"),
    ("Ocean", "#cde5ff", "#0b4a76"),
    ("Coral", "#ffdad4", "#8c2f22"),
    ("Moss", "#d2ecc4", "#2c5a1c"),
    ("Plum", "#f0dbff", "#5d3585"),
]


def _product(number: int) -> Product:
    # The two lists have coprime lengths, so every pairing comes up once.
    (kind, cents, summary, icon), (color, tint, ink) = (
        _KINDS[number % len(_KINDS)],
        _COLORS[number % len(_COLORS)],
    )
    return Product(f"{color} {kind}", cents + 50 * (number // len(_KINDS)), summary, icon, tint, ink)


PRODUCTS = [_product(number) for number in range(len(_KINDS) * len(_COLORS))]


def price(cents: int) -> str:
    return f"${cents // 100:,}.{cents % 100:02}"


@dataclass(frozen=True)
class Order:
    items: dict[str, int]
    details: dict[str, str]  # the checkout form, by resource id


@dataclass
class ShopData:
    user: str | None = None
    token: str = ""
    cart: dict[Product, int] = field(default_factory=dict)
    orders: list[Order] = field(default_factory=list)

    @property
    def total_cents(self) -> int:
        return sum(product.cents * count for product, count in self.cart.items())

    def add(self, product: Product, count: int = 1) -> None:
        self.cart[product] = self.cart.get(product, 0) + count
        if self.cart[product] <= 0:
            del self.cart[product]

    def cart_by_name(self) -> dict[str, int]:
        return {product.name: count for product, count in self.cart.items()}


def shop_data(android: Android) -> ShopData:
    package = android.packages[SHOP]
    if not isinstance(package.data, ShopData):
        package.data = ShopData()
    return package.data


class ShopActivity(Activity):
    package = SHOP
    # The title of a page that has only that and a spinner until its backend has answered.
    loading_title = ""

    def __init__(self, android: Android) -> None:
        super().__init__(android)
        self._loading = self._snackbar_entering = self._snackbar_staying = Span()
        self._snackbar = ""

    def on_first_frame(self) -> None:
        if self.loading_title:
            self._loading = self.android.timeline.wait(BACKEND_MS)

    def build(self, layout: Layout) -> View:
        area = layout.content
        if self._loading.is_over:
            views = self.content(layout)
        else:
            views = [widgets.app_bar(area, self.loading_title, self.back), overlays.spinner(area)]
        if not self._snackbar_staying.is_over:
            hidden = self._snackbar_entering.left_of(overlays.SNACKBAR_HEIGHT - 40)
            views.append(overlays.snackbar(area, self._snackbar, hidden))
        return widgets.decor(layout.display, views, Box(layout.display, theme.SURFACE))

    def add_to_cart(self, product: Product) -> None:
        timeline = self.android.timeline
        self.data.add(product)
        if self._snackbar_staying.is_over:
            self._snackbar_entering = timeline.animate(SLIDE_MS)
        self._snackbar = f"Added {product.name}"
        self._snackbar_staying = timeline.wait(SNACKBAR_MS, is_work=False)

    @property
    def data(self) -> ShopData:
        return shop_data(self.android)

    def open(self, name: str) -> Activity:
        return self.android.activities.start(SHOP, name)

    def restart_at(self, name: str) -> None:
        """Open a screen with nothing to go back to."""
        self.open(name)
        del self.android.activities.tasks[-1].stack[:-1]

    def log(self, message: str) -> None:
        self.android.log.write("I", "Shop", message, self.android.activities.ensure_process(SHOP).pid)

    def call(
        self, path: str, content: dict[str, Any] | None, then: Callable[[dict[str, Any] | None], None]
    ) -> None:
        """`then` gets the back end's answer, or None after a failure."""
        if self.android.network.proxy:
            call_backend(self.android, SHOP, path, content, self.data.token, then)
        else:
            then({})

    def load(self, span: str, usual_s: float) -> None:
        load_in_background(self.android, SHOP, span, usual_s)
