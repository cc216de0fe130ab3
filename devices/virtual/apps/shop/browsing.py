"""The product list and a product's page."""

from functools import partial

from ...system.activities import Layout
from ...system.android import Android
from ...ui import theme, widgets
from ...ui.geometry import Rect
from ...ui.shapes import Box, Icon
from ...ui.views import Scroller, View
from .store import ACCOUNT, CART, CATALOG, PRODUCT, PRODUCTS, Product, ShopActivity, price

ROW_HEIGHT = 264
LINK_PREFIX = "shop://product/"


def product_row(row: Rect, product: Product, resource_id: str, cents: int, *controls: View) -> View:
    card = row.inset(theme.MARGIN - 8, 12)
    picture = Rect.at(card.left + 24, card.top + 24, card.height - 48, card.height - 48)
    words = Rect(picture.right + 36, card.top, controls[0].bounds.left - 8, card.bottom)
    children = [
        widgets.image(
            picture, "picture", *widgets.badge(picture, product.icon, product.tint, product.ink, 36)
        ),
        widgets.label(words.band(34, 60), product.name, "name", weight="Medium"),
        widgets.label(
            words.band(96, 48), product.summary, "summary", theme.CAPTION, theme.ON_SURFACE_VARIANT
        ),
        widgets.label(words.band(150, 58), price(cents), "price", color=theme.PRIMARY, weight="Medium"),
        *controls,
    ]
    return widgets.group(card, children, resource_id, Box(card, theme.SURFACE_CONTAINER, 52))


def _cart_button(activity: ShopActivity, area: Rect) -> View:
    bounds = Rect.at(area.right - 160, area.top + 16, 136, 136)
    children = [
        widgets.image(bounds.square(64), "cart_icon", Icon(bounds.square(64), "cart", theme.ON_SURFACE))
    ]
    if count := sum(activity.data.cart.values()):
        spot = Rect.at(bounds.left + 72, bounds.top + 14, 52 if count < 10 else 64, 48)
        number = widgets.label(spot, str(count), "cart_count", 30, theme.ON_PRIMARY, "Medium", "center")
        number.shapes = (Box(spot, theme.ERROR, 24), *number.shapes)
        children.append(number)
    view = widgets.group(bounds, children, "cart", on_click=partial(activity.open, CART))
    view.description = "Cart"
    return view


class Catalog(ShopActivity):
    name = CATALOG

    def __init__(self, android: Android) -> None:
        super().__init__(android)
        self._scroller = Scroller()

    def content(self, layout: Layout) -> list[View]:
        area = layout.content
        place = Rect.at(area.right - 296, area.top + 16, 136, 136)
        account = widgets.icon_button(place, "person", "Account", "account", partial(self.open, ACCOUNT))
        body = widgets.below_app_bar(area)
        return [
            widgets.app_bar(area, "Products", None, account, _cart_button(self, area)),
            widgets.recycler(body, "products", self._scroller, len(PRODUCTS), ROW_HEIGHT, self._row),
        ]

    def _row(self, index: int, row: Rect) -> View:
        product = PRODUCTS[index]
        place = Rect.at(row.right - 262, row.center[1] - 54, 190, 108)
        add = widgets.button(place, "Add", "add", partial(self.add_to_cart, product), "tonal")
        view = product_row(row, product, "product", product.cents, add)
        view.on_click = lambda: self.open(PRODUCT).open_link(f"{LINK_PREFIX}{index + 1}")
        return view


class ProductPage(ShopActivity):
    name = PRODUCT
    loading_title = "Product"

    def __init__(self, android: Android) -> None:
        super().__init__(android)
        self._scroller = Scroller()
        self._product = PRODUCTS[0]
        self.load("OpenProduct", 0.06)

    def open_link(self, uri: str) -> None:
        by_link = {f"{LINK_PREFIX}{number}": product for number, product in enumerate(PRODUCTS, 1)}
        self._product = by_link.get(uri, self._product)
        self.call(f"/api/products/{PRODUCTS.index(self._product) + 1}", None, lambda _answer: None)

    def content(self, layout: Layout) -> list[View]:
        area = layout.content
        body, footer = widgets.split_footer(widgets.below_app_bar(area))
        return [
            widgets.app_bar(area, "Product", self.back, _cart_button(self, area)),
            widgets.scroll_view(body, "product_page", self._scroller, 1560, self._page),
            widgets.button(footer, "Add to cart", "add_to_cart", partial(self.add_to_cart, self._product)),
        ]

    def _page(self, page: Rect) -> list[View]:
        product, area = self._product, page.inset(theme.MARGIN, 0)
        picture = area.band(12, 820)
        hero = Box(picture, product.tint, 72), Icon(picture.square(420), product.icon, product.ink)
        story = f"{product.summary}. Made in small batches and built to last, with free returns for 30 days."
        return [
            widgets.image(picture, "picture", *hero, description=f"Photo of {product.name}"),
            widgets.label(area.band(884, 96), product.name, "name", 72),
            widgets.label(
                area.band(990, 76), price(product.cents), "price", theme.TITLE, theme.PRIMARY, "Medium"
            ),
            widgets.paragraph(area.band(1100, 190), story, "details"),
            widgets.label(
                area.band(1320, 60), "Ships tomorrow 🚚", "shipping", theme.LABEL, theme.SUCCESS, "Medium"
            ),
        ]
