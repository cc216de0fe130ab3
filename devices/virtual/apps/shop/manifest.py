"""The shop as a package."""

from ...system.apk import apk_of
from ...system.packages import Package
from ..permission_dialog import CAMERA
from .account import Account, main_activity
from .browsing import LINK_PREFIX, Catalog, ProductPage
from .help import Help
from .messages import PUSH, receive_push
from .ordering import Cart, Checkout, Confirmation
from .payment import Payment
from .store import CART, PAYMENT, PRODUCT, SHOP, SIGN_IN


def package() -> Package:
    screens = (Catalog, ProductPage, Cart, Checkout, Confirmation, Account, Help, Payment)
    return Package(
        SHOP,
        "Shop",
        10201,
        {SIGN_IN: main_activity, **{screen.name: screen for screen in screens}},
        SIGN_IN,
        links={LINK_PREFIX: PRODUCT, "shop://cart": CART, "shop://pay": PAYMENT},
        permissions={CAMERA: False},
        install_permissions=("android.permission.INTERNET",),
        icon=("bag", "#e8684a"),
        debuggable=True,
        apks={"base.apk": apk_of(SHOP, "Shop", 1, "1.0")},
        receivers={PUSH: receive_push},
    )
