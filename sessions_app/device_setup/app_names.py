"""Finds an app by the name under its icon."""

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import quoted
from devices.control.packages import MAX_NAME, is_installed, is_package_name, require_installed
from devices.fleet.calls import DeviceCall
from devices.installing.labels import launcher_labels

_MOST_LISTED = 10


def package_named(call: DeviceCall, name: str) -> str:
    """Of an installed app, given its package or its whole name in any letter case."""
    # Booking.com is a name, and com.absent.app is not worth a search.
    if len(name) > MAX_NAME or (is_package_name(name) and name[0].islower()):
        require_installed(call, name)
        return name
    if is_package_name(name) and is_installed(call, name):
        return name
    apps, wanted = launcher_labels(call), _folded(name)
    matches = [package for package, labels in apps.items() if wanted in map(_folded, labels)]
    if len(matches) == 1:
        return matches[0]
    near = matches or [package for package in apps if wanted in _folded(" ".join([package, *apps[package]]))]
    listed = ", ".join(
        " ".join([package, *map(quoted, apps[package][:1])]) for package in near[:_MOST_LISTED]
    )
    raise CommandError(
        Code.PACKAGE_NOT_FOUND if is_package_name(name) and not matches else Code.INVALID_PACKAGE,
        f"{len(matches)} apps are named {quoted(name)}." if matches else f"No app is named {quoted(name)}.",
        f"Give its package: {listed}." if near else "Give its package, from `agentweb app list`.",
        candidates=near[:_MOST_LISTED],
    )


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
