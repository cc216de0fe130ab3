"""What a device knows of an app."""

import re

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.adb.codes import what_it_said
from devices.adb.link import AdbLink, shell_line
from devices.fleet.calls import DeviceCall
from devices.parsers.activities import parse_resolved_component
from devices.parsers.packages import InstalledPackage, parse_packages
from devices.parsers.processes import parse_processes, pids_of

# The framework itself is the one package without a dot.
_PACKAGE = re.compile(r"android|[A-Za-z][A-Za-z0-9_]*(\.[A-Za-z][A-Za-z0-9_]*)+")
_PATH = re.compile(r"^package:(/.+?)\r?$", re.MULTILINE)
MAX_NAME = 255
_VANISH_S = 3.0


def is_package_name(text: str) -> bool:
    return len(text) <= MAX_NAME and _PACKAGE.fullmatch(text) is not None


def check_package_name(package: str) -> None:
    if not is_package_name(package):
        raise CommandError(
            Code.INVALID_PACKAGE,
            f"{package[:80]!r} is not a package name.",
            "Give two or more dotted words, such as com.android.settings.",
        )


def is_installed(call: DeviceCall, package: str) -> bool:
    check_package_name(package)
    return bool(apk_paths(call.phone.link, package, call.deadline))


def apk_paths(link: AdbLink, package: str, deadline: Deadline) -> list[str]:
    """Empty if the app is not installed."""
    printed = link.shell(shell_line("pm", "path", package), deadline).output
    paths = sorted(_PATH.findall(printed))
    if printed.strip() and not paths:
        raise no_package_manager(printed)
    return paths


def require_installed(call: DeviceCall, package: str) -> None:
    if not is_installed(call, package):
        raise _not_installed(call, package)


def describe(call: DeviceCall, package: str, *, place_will_do: bool = False) -> InstalledPackage | None:
    """With `place_will_do`, a report that cannot be read gives an app of which only the folder is known."""
    check_package_name(package)
    printed = call.shell(shell_line("dumpsys", "package", package)).output
    found = parse_packages(printed).get(package)
    if found is None and (paths := apk_paths(call.phone.link, package, call.deadline)):
        if not place_will_do:
            raise no_package_manager(printed)
        folder = paths[0].rpartition("/")[0]
        return InstalledPackage(package, None, None, None, folder, None, (), frozenset(), True, ())
    return found if found and found.installed else None


def require_described(call: DeviceCall, package: str, *, place_will_do: bool = False) -> InstalledPackage:
    if found := describe(call, package, place_will_do=place_will_do):
        return found
    raise _not_installed(call, package)


def running_pids(call: DeviceCall, package: str) -> set[int]:
    printed = call.shell(call.phone.process_query).output
    # An empty or partial list would make every process look gone.
    if "system_server" not in parse_processes(printed).values():
        raise CommandError(
            Code.ADB_COMMAND,
            f"The device does not list its processes. `ps` said {what_it_said(printed)}.",
            "Wait until the device has booted, then try again.",
        )
    return pids_of(package, printed)


def survivors_of(call: DeviceCall, package: str, old: set[int]) -> set[int]:
    """Waits for these processes to end. Android restarts some apps at once, so new ones do not count."""
    for _ in call.polls(_VANISH_S):
        if not (survivors := old & running_pids(call, package)):
            break
    return survivors


def resolve_activity(call: DeviceCall, intent: list[str]) -> tuple[str | None, str]:
    """The component that an intent would start, and what the device printed."""
    printed = call.shell(shell_line("cmd", "package", "resolve-activity", "--brief", *intent)).output
    return parse_resolved_component(printed), printed.strip()


def no_package_manager(printed: str) -> CommandError:
    return CommandError(
        Code.ADB_COMMAND,
        f"The package manager said {what_it_said(printed)}.",
        "Wait until the device has booted, then try again.",
    )


def _not_installed(call: DeviceCall, package: str) -> CommandError:
    return CommandError(
        Code.PACKAGE_NOT_FOUND,
        f"{package} is not installed on {call.phone.serial}.",
        "Check the name against `agentweb app list`, or install the app.",
        package=package,
    )
