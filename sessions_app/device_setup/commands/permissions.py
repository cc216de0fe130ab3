"""Apps' permissions."""

import re
from dataclasses import asdict
from typing import Annotated

from agentweb.core.errors import CommandError
from agentweb.core.schema import Model, Positional
from agentweb.core.table import Where, command
from agentweb.core.wording import printable
from devices.adb.codes import DeviceCode, what_it_said
from devices.adb.link import shell_line
from devices.control import packages
from devices.parsers.packages import Permission
from sessions_app.device_setup.codes import SetupCode
from sessions_app.device_setup.commands.installing import AppInput
from sessions_app.session.calls import SessionCall
from sessions_app.session.device_calls import OnDevice

_PERMISSION = re.compile(r"[A-Za-z][\w.-]{0,254}", re.ASCII)


class PermissionEntry(Model):
    permission: str
    granted: bool | None
    """Null if the app asks for it, and the device says no more."""
    source: str
    """runtime_permissions, install_permissions or requested_permissions."""


class Permissions(OnDevice):
    package: str
    count: int
    permissions: list[PermissionEntry]
    output: str

    def lines(self) -> list[str]:
        return [self.output or f"{self.package} asks for no permissions."]

    def headline(self) -> str:
        return f"{self.count} permissions of {self.package}"


@command("system permissions list", "/system/permissions/list", where=Where.WORKER)
def list_permissions(call: SessionCall, args: AppInput) -> Permissions:
    """List an app's permissions, and whether each is granted."""
    found = packages.require_described(call, args.package).permissions
    words = {True: "granted", False: "denied", None: "requested"}
    return Permissions(
        serial=call.phone.serial,
        package=args.package,
        count=len(found),
        permissions=[PermissionEntry(**asdict(each)) for each in found],
        output="\n".join(f"{printable(each.permission)} {words[each.granted]}" for each in found),
    )


class PermissionInput(AppInput):
    permission: Annotated[str, Positional()]
    """Its full name or, for one of Android's own, the last part, such as CAMERA."""


class PermissionSet(OnDevice):
    package: str
    permission: str
    granted: bool
    output: str

    def lines(self) -> list[str]:
        return [f"✓ Done: {self.package} {'has' if self.granted else 'does not have'} {self.permission}"]


def _requested(call: SessionCall, package: str, name: str) -> Permission:
    listed = packages.require_described(call, package).permissions
    if found := next((each for each in listed if each.permission == name), None):
        return found
    changeable = [printable(each.permission) for each in listed if each.source == "runtime_permissions"]
    raise CommandError(
        SetupCode.INVALID_PERMISSION,
        f"{package} does not ask for {name}.",
        f"Add it to the app's manifest. Its runtime permissions are: {', '.join(changeable[:30]) or 'none'}.",
    )


def _set_permission(call: SessionCall, args: PermissionInput, verb: str) -> PermissionSet:
    if not _PERMISSION.fullmatch(args.permission):
        message = f"{args.permission[:80]!r} is not a permission's name."
        raise CommandError(
            SetupCode.INVALID_PERMISSION, message, "Give one such as android.permission.CAMERA."
        )
    name = args.permission if "." in args.permission else f"android.permission.{args.permission.upper()}"
    wanted = verb == "grant"
    reply = PermissionSet(
        serial=call.phone.serial, package=args.package, permission=name, granted=wanted, output=""
    )
    if _requested(call, args.package, name).granted is wanted:
        return reply
    running = set() if wanted else packages.running_pids(call, args.package)
    reply.output = call.send_shell(shell_line("pm", verb, args.package, name)).output.strip()
    if bool(_requested(call, args.package, name).granted) is not wanted:
        fixed = "not a changeable" in reply.output
        raise CommandError(
            SetupCode.INVALID_PERMISSION if fixed else DeviceCode.SYSTEM_COMMAND_FAILED,
            f"{name} is {'not' if wanted else 'still'} granted. "
            f"The device said {what_it_said(reply.output)}.",
            "Only a runtime permission can be changed. Special access is given in Settings."
            if fixed
            else 'A policy may fix it. Some makers also need "USB debugging (Security settings)" turned on.',
        )
    if running and not running & packages.running_pids(call, args.package):
        reply.warning = f"Android stopped {args.package}, as it does when a permission is taken away."
    return reply


@command("system permissions grant", "/system/permissions/grant", where=Where.LANE, changes_device=True)
def grant(call: SessionCall, args: PermissionInput) -> PermissionSet:
    """Grant a runtime permission, and confirm that the app has it."""
    return _set_permission(call, args, "grant")


@command("system permissions revoke", "/system/permissions/revoke", where=Where.LANE, changes_device=True)
def revoke(call: SessionCall, args: PermissionInput) -> PermissionSet:
    """Take a runtime permission away. Android then stops the app."""
    return _set_permission(call, args, "revoke")
