"""The settings that decide how a window looks."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..ui import theme

if TYPE_CHECKING:
    from .android import Android

FORCED_DENSITY = "display_density_forced"
_RIGHT_TO_LEFT = ("ar", "ckb", "dv", "fa", "he", "iw", "ps", "sd", "ug", "ur", "yi")


class Configuration(NamedTuple):
    density: int
    font_scale: float
    is_night: bool

    @classmethod
    def of(cls, android: Android) -> Configuration:
        secure = android.settings["secure"]
        forced = secure.get(FORCED_DENSITY, "")
        try:
            font_scale = float(android.settings["system"].get("font_scale", "1"))
        except ValueError:
            font_scale = 1.0
        return cls(
            int(forced) if forced.isdecimal() and int(forced) else theme.DENSITY,
            font_scale if 0.25 <= font_scale <= 5 else 1.0,
            secure.get("ui_night_mode") == "2",
        )

    @property
    def zoom(self) -> float:
        """The apps are laid out for the panel's own density."""
        return self.density / theme.DENSITY


def is_right_to_left(android: Android, package_name: str) -> bool:
    package = android.packages.get(package_name)
    return bool(package and package.locales and package.locales[0].partition("-")[0] in _RIGHT_TO_LEFT)
