"""Streams an app's APKs into one install session, commits it, and confirms the result."""

import io
import re
from contextlib import suppress

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.adb.link import shell_line
from devices.control.packages import describe
from devices.fleet.calls import DeviceCall
from devices.installing.apks import Apk
from devices.installing.codes import InstallCode
from devices.installing.refusals import refusal
from devices.installing.splits import DeviceSpec
from devices.parsers.packages import InstalledPackage, succeeded
from devices.parsers.properties import parse_properties

_CLEAN_UP_S = 5.0


def device_spec(call: DeviceCall) -> DeviceSpec:
    printed = call.shell("getprop; wm density").output
    properties = parse_properties(printed)
    sdk = properties.get("ro.build.version.sdk", "")
    # An override is printed last.
    densities = re.findall(r"^\w+ density: (\d{1,4})", printed, re.MULTILINE)
    abis = properties.get("ro.product.cpu.abilist", "").split(",")
    return DeviceSpec(
        int(sdk) if sdk.isdecimal() else 0, tuple(abis), int(densities[-1]) if densities else 480
    )


def install(
    call: DeviceCall, apks: list[Apk], options: list[str], before: InstalledPackage | None
) -> InstalledPackage:
    package = apks[0].package
    sizes = [apk.file.seek(0, io.SEEK_END) for apk in apks]
    created = call.shell(shell_line("pm", "install-create", *options, "-S", sum(sizes))).output
    session = re.search(r"^Success.*\[(\d+)\]", created, re.MULTILINE)
    if not session:
        raise refusal(package, created)
    try:
        for number, (apk, size) in enumerate(zip(apks, sizes, strict=True)):
            apk.file.seek(0)
            line = shell_line("pm", "install-write", "-S", size, session[1], f"{number}.apk", "-")
            written = call.phone.link.feed(line, apk.file, call.deadline)
            if not succeeded(written):
                raise refusal(package, written) if written.strip() else call.phone.link.lost()
        # A person may have taken the device over while the files travelled.
        call.admit()
        committed = call.send_shell(shell_line("pm", "install-commit", session[1])).output
    except BaseException:
        with suppress(CommandError):
            call.phone.link.shell(
                shell_line("pm", "install-abandon", session[1]), Deadline.after(_CLEAN_UP_S)
            )
        raise
    if not succeeded(committed):
        raise refusal(package, committed) if committed.strip() else _lost_answer(package)
    return _confirmed(apks, before, describe(call, package, place_will_do=True))


def _confirmed(
    apks: list[Apk], before: InstalledPackage | None, now: InstalledPackage | None
) -> InstalledPackage:
    base = apks[0]
    if now is None:
        problem = "it is not on the device"
    elif now.version_code not in (base.version_code, None):
        problem = f"version {now.version_code} is installed, not {base.version_code}"
    # Each install gets a new folder, which tells a rebuild from the old build of the same version.
    elif before and (now.code_path, now.updated_at) == (before.code_path, before.updated_at):
        problem = "the earlier build is still in place"
    elif missing := [apk.split for apk in apks[1:] if now.splits and apk.split not in now.splits]:
        problem = f"it lacks the split {missing[0]!r}"
    else:
        return now
    raise CommandError(
        InstallCode.INSTALL_FAILED,
        f"The device reported that {base.package} was installed, but {problem}.",
        "Look for a prompt on the device, or a policy that removes apps, then try again.",
        package=base.package,
        reason="NOT_CONFIRMED",
    )


def _lost_answer(package: str) -> CommandError:
    return CommandError(
        Code.OUTCOME_UNKNOWN,
        f"The package manager did not say whether it installed {package}.",
        f"Look with `agentweb app info {package}`.",
    )
