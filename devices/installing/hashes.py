"""The SHA-256 of each APK that a device has for an app."""

import re
import tempfile
from pathlib import PurePosixPath

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from agentweb.core.hashing import hash_of
from agentweb.core.schema import quoted
from devices.adb import sync
from devices.adb.link import AdbLink, shell_line
from devices.control.packages import apk_paths
from devices.fleet.calls import DeviceCall

_HASH_LINE = re.compile(r"^([0-9a-f]{64}) +(/.+?)\r?$", re.MULTILINE)
# Keeps a command line within what the oldest adbd takes.
_PATHS_AT_ONCE = 20


def installed_paths(call: DeviceCall, package: str) -> list[str]:
    """Each install gets a new folder, so these also tell whether the app has been replaced."""
    return apk_paths(call.phone.link, package, call.deadline)


def installed_hashes(call: DeviceCall, paths: list[str]) -> dict[str, str]:
    """By file name. What the device cannot hash, as before Android 8, is copied and hashed here."""
    hashed = hashed_on_device(call.phone.link, paths, call.deadline)
    names = {PurePosixPath(path).name: path for path in paths}
    return {name: hashed.get(name) or _hash_of_copy(call, path) for name, path in names.items()}


def hashed_on_device(link: AdbLink, paths: list[str], deadline: Deadline) -> dict[str, str]:
    """By file name, without those that it cannot hash."""
    hashed: dict[str, str] = {}
    for start in range(0, len(paths), _PATHS_AT_ONCE):
        printed = link.shell(shell_line("sha256sum", *paths[start : start + _PATHS_AT_ONCE]), deadline).output
        hashed |= {PurePosixPath(path).name: digest for digest, path in _HASH_LINE.findall(printed)}
    return hashed


def _hash_of_copy(call: DeviceCall, path: str) -> str:
    with tempfile.TemporaryFile() as copy:
        try:
            sync.pull(call.phone.link, path, copy, call.deadline)
        except sync.SyncRefusedError as refusal:
            raise CommandError(
                Code.ADB_COMMAND,
                f"{quoted(path)} can be neither hashed nor copied: {quoted(str(refusal)[:200])}.",
                "Use a device that lets adb read installed APKs.",
            ) from None
        return hash_of(copy)
