"""Where the Android SDK is, and how to get adb on this system."""

import os
import platform
import sys
from pathlib import Path

_DOWNLOAD = "https://developer.android.com/tools/releases/platform-tools"
# By `ID` or `ID_LIKE` in os-release.
_COMMANDS = {
    "darwin": "brew install --cask android-platform-tools",
    "debian": "sudo apt install adb",
    "fedora": "sudo dnf install android-tools",
    "arch": "sudo pacman -S android-tools",
    "suse": "sudo zypper install android-tools",
    "alpine": "apk add android-tools",
}


def roots() -> list[Path]:
    """Where the SDK may be: as the environment says, then where Android Studio installs it."""
    named = (os.environ.get(variable) for variable in ("ANDROID_SDK_ROOT", "ANDROID_HOME"))
    usual = [Path.home() / "Library/Android/sdk", Path.home() / "Android/Sdk"]
    return list(dict.fromkeys([*(Path(root).expanduser() for root in named if root), *usual]))


def how_to_get_adb() -> str:
    return advice(_systems(), _in_the_sdk())


def advice(systems: list[str], in_the_sdk: Path | None) -> str:
    if in_the_sdk:
        return f"The Android SDK has one: put {in_the_sdk.parent} on the PATH."
    if command := next((_COMMANDS[system] for system in systems if system in _COMMANDS), None):
        return f"Install it with `{command}`."
    return f"Unpack {_DOWNLOAD}, and put its folder on the PATH."


def _systems() -> list[str]:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return [sys.platform]
    return f"{release['ID']} {release.get('ID_LIKE', '')}".split()


def _in_the_sdk() -> Path | None:
    programs = (root / "platform-tools" / "adb" for root in roots())
    return next((program for program in programs if os.access(program, os.X_OK)), None)
