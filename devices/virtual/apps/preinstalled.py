"""The packages of a fresh phone."""

from ..system.keyboard import KEYBOARD_PACKAGE
from ..system.packages import Package
from ..system.processes import SYSTEM_UID
from ..system.system_ui import SYSTEM_UI
from . import launcher, permission_dialog, settings
from .shop import manifest as shop


def preinstalled() -> list[Package]:
    """The launcher shows their icons in this order."""
    return [
        shop.package(),
        settings.package(),
        permission_dialog.package(),
        launcher.package(),
        Package("android", "Android System", SYSTEM_UID, system=True),
        Package(SYSTEM_UI, "System UI", 10169, system=True),
        Package(KEYBOARD_PACKAGE, "Keyboard", 10149, system=True),
    ]
