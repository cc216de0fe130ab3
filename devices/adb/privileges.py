"""Whose rights a shell command runs with: the shell's, root's, or an app's."""

import re
from dataclasses import dataclass
from typing import Literal

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.adb.codes import DeviceCode
from devices.adb.link import AdbLink, shell_line

# A root manager may be waiting for its user to answer, which counts as no.
_SU_ANSWERS_S = 3.0
_DEBUG_BUILDS_SU = "/system/xbin/su"


@dataclass(frozen=True)
class Access:
    """`adbd` is `adb root`. `su 0` is a debug build's `su`, and `su -c` a root manager's."""

    how: Literal["shell", "adbd", "su 0", "su -c", "run-as"]
    package: str = ""

    @property
    def is_root(self) -> bool:
        return self.how in ("adbd", "su 0", "su -c")

    @property
    def is_adbds_own(self) -> bool:
        """If so, adb's file service has these rights too."""
        return self.how in ("shell", "adbd")

    def line(self, script: str) -> str:
        if self.how == "run-as":
            return shell_line("run-as", self.package, "sh", "-c", script)
        if self.how == "su 0":
            return shell_line("su", "0", "sh", "-c", script)
        return shell_line("su", "-c", script) if self.how == "su -c" else script


SHELL = Access("shell")


def offered_root(link: AdbLink, deadline: Deadline) -> Access | None:
    """How root could be had. It runs no `su`, which a root manager answers with a prompt on the screen."""
    printed = link.shell("id; which su", deadline).output
    if _is_root(printed):
        return Access("adbd")
    path = printed.rstrip().rpartition("\n")[2]
    return Access("su 0" if path == _DEBUG_BUILDS_SU else "su -c") if path.endswith("/su") else None


def find_root(link: AdbLink, deadline: Deadline) -> Access | None:
    """For a command that needs root. It asks each time, since `adb root` and grants come and go."""
    if _is_root(link.shell("id", deadline).output):
        return Access("adbd")
    for access in (Access("su -c"), Access("su 0")):
        try:
            answer = link.shell(access.line("id"), Deadline.after(min(_SU_ANSWERS_S, deadline.check())))
        except CommandError as fault:
            if fault.code is not Code.DEADLINE or not deadline.remaining_s():
                raise
            return None
        if _is_root(answer.output):
            return access
        if answer.status == 127:
            return None
    return None


def require_root(link: AdbLink, deadline: Deadline, to: str) -> Access:
    """`to` completes "Root is needed to …"."""
    if root := find_root(link, deadline):
        return root
    raise CommandError(
        DeviceCode.PERMISSION,
        f"Root is needed to {to}, and {link.serial} does not give it.",
        "Run `adb root` on an emulator without Google Play or on a debug build, "
        "or allow Shell in the device's root manager.",
        serial=link.serial,
    )


def app_access(link: AdbLink, deadline: Deadline, package: str) -> Access:
    """The app's own rights if it is debuggable, as its files then get the right owner. Otherwise root's."""
    own = Access("run-as", package)
    said = link.shell(own.line("id"), deadline).output
    if said.startswith("uid="):
        return own
    if root := find_root(link, deadline):
        return root
    raise CommandError(
        DeviceCode.PERMISSION,
        f"The files of {package} are private: {link.serial} is not rooted, and {said.strip()[:200]!r}.",
        "Install a debuggable build, or use a rooted device or emulator.",
        package=package,
    )


def _is_root(identity: str) -> bool:
    return bool(re.search(r"^uid=0\b", identity, re.MULTILINE))
