"""The shop's receiver of push messages, which turns one into a notification."""

from collections.abc import Mapping

from ...system.android import Android
from .store import CART, SHOP

PUSH = f"{SHOP}.PUSH"


def receive_push(android: Android, extras: Mapping[str, object]) -> None:
    title, text = str(extras.get("title", "Shop")), str(extras.get("text", "Your cart is waiting"))
    android.log.write("I", "Shop", f"Push received: {title}", android.activities.ensure_process(SHOP).pid)
    android.notices.post(SHOP, title, text, lambda: android.activities.start(SHOP, CART))
