"""The settings of a device that decide how a screen is drawn."""

import re
from typing import NamedTuple

from agentweb.core.errors import Code, CommandError
from devices.adb.codes import what_it_said
from devices.adb.link import shell_line
from devices.fleet.calls import DeviceCall
from devices.fleet.phone import Observation

_DIVIDER = "agentweb-next"
_LOCALE = r"[A-Za-z]{2,3}(?:-[A-Za-z0-9]{1,8}){0,6}"
_APP_LOCALES_SINCE = 33


class Profile(NamedTuple):
    width: int
    height: int
    density: int
    api: int
    theme: str
    font_scale: float
    locale: str

    def __str__(self) -> str:
        display = f"{self.width}x{self.height}-{self.density}dpi"
        return f"{display}-api{self.api}-{self.theme}-font{self.font_scale:g}-{self.locale}"


def read_profile(call: DeviceCall, seen: Observation) -> Profile:
    """In one round trip. The locale is that of the app in front, if it has its own."""
    api, package = call.phone.device.sdk or 0, seen.screen.package
    has_own = package and api >= _APP_LOCALES_SINCE
    queries = [
        "wm density",
        "settings get system font_scale",
        "cmd uimode night",
        shell_line("cmd", "locale", "get-app-locales", str(package)) if has_own else "true",
        "getprop persist.sys.locale; getprop ro.product.locale",
    ]
    printed = call.shell(f"; echo {_DIVIDER}; ".join(queries)).output
    density, font_scale, night, own, system = (printed.split(_DIVIDER) + [""] * 4)[:5]
    scale = re.fullmatch(r"\d{1,2}(\.\d+)?", font_scale.strip())
    locale = re.search(rf" are \[({_LOCALE})", own) or re.search(rf"^({_LOCALE})\s*$", system, re.MULTILINE)
    return Profile(
        seen.screen.width,
        seen.screen.height,
        _density_in(density),
        api,
        "dark" if _is_dark(night, seen.window_text) else "light",
        round(float(scale[0]), 2) if scale else 1,
        locale[1] if locale else "und",
    )


def read_density(call: DeviceCall) -> int:
    return _density_in(call.shell("wm density").output)


def density_in_windows(window_text: str) -> int | None:
    """For a stored tree. The display's line gives its own density, then any override, before `cur=`."""
    line = re.search(r" init=.*?(?= cur=)", window_text)
    densities = re.findall(r" ([1-9]\d{0,3})dpi", line[0]) if line else []
    return int(densities[-1]) if densities else None


def _density_in(printed: str) -> int:
    # An override comes after the physical density.
    if densities := re.findall(r"^\w+ density: ([1-9]\d{0,3})", printed, re.MULTILINE):
        return int(densities[-1])
    message = f"The device did not give its density. It said {what_it_said(printed)}."
    raise CommandError(Code.ADB_COMMAND, message, "Wait until it has booted, and try again.")


def _is_dark(night_mode: str, window_text: str) -> bool:
    """A mode that follows a schedule does not say what it is now. The windows' configuration does."""
    if mode := re.search(r"Night mode: (yes|no)\b", night_mode):
        return mode[1] == "yes"
    return bool(re.search(r"Configuration=\{[^}\n]* night ", window_text))
