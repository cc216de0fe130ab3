"""Starting and stopping apps. `am` and `pm` exit 0 when they fail, so each result is checked."""

import re
from typing import Annotated

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Done, Flags, Positional, quoted, when_present
from agentweb.core.table import Where, command
from devices.link.adb import shell_line
from devices.parsers.activities import parse_resolved_component, parse_start
from devices.parsers.processes import pids_of
from devices.phone import unreadable
from sessions_app.acting import Acted, ActionInput, finish, look_if_settling
from sessions_app.calls import SessionCall, SessionInput

_PACKAGE = re.compile(r"[A-Za-z][A-Za-z0-9_]*(\.[A-Za-z][A-Za-z0-9_]*)+")
_CLASS = re.compile(r"\.?[\w$]+(\.[\w$]+)*")
_MAX_NAME = 255
_APPEAR_S = 2.0
_VANISH_S = 3.0
_UNKNOWN_FRONT_S = 1.0


class PackageInput(ActionInput):
    package: Annotated[str, Positional()]
    """The app, such as com.android.settings."""


def _require_installed(call: SessionCall, package: str) -> None:
    if len(package) > _MAX_NAME or not _PACKAGE.fullmatch(package):
        raise CommandError(
            Code.INVALID_PACKAGE,
            f"{package[:80]!r} is not a package name.",
            "Give two or more dotted words, such as com.android.settings.",
        )
    printed = call.shell(shell_line("pm", "path", package)).output
    if "package:" in printed:
        return
    if printed.strip():
        raise CommandError(
            Code.ADB_COMMAND, f"pm failed: {quoted(printed[:200])}", "Let the device finish booting."
        )
    raise CommandError(
        Code.PACKAGE_NOT_FOUND,
        f"{package} is not installed on {call.phone.serial}.",
        "Check the name against `adb shell pm list packages`, or install the app.",
        package=package,
    )


def _pids(call: SessionCall, package: str) -> set[int]:
    # Before Android 8, `-A` is taken for a name to look for, and plain `ps` lists everything.
    sdk = call.phone.device.sdk
    return pids_of(package, call.shell("ps" if sdk and sdk < 26 else "ps -A").output)


class LaunchInput(PackageInput):
    activity: Annotated[str | None, Flags("--activity", "-a")] = None
    """The activity, as Main, .Main or its full name. Without it, the launcher's."""
    wait_debugger: bool = False
    """Hold the app at its start until a debugger attaches."""


class Launched(Acted):
    package: str
    activity: str
    wait_debugger: bool
    launch_state: str | None = when_present("COLD, WARM or HOT, where Android says.")


@command("app launch", "/app/launch", where=Where.LANE, changes_device=True)
def launch(call: SessionCall, args: LaunchInput) -> Launched:
    """Start an app, and confirm that it came up."""
    _require_installed(call, args.package)
    activity = _class_name(args.activity) if args.activity else _launcher_activity(call, args.package)
    component = f"{args.package}/{activity}"
    call.session.packages.add(args.package)
    before = look_if_settling(call, args)
    # `-W` waits for the first frame, which an app that waits for a debugger does not draw.
    result = call.send_shell(shell_line("am", "start", "-D" if args.wait_debugger else "-W", "-n", component))
    started = parse_start(result.output)
    if started.error or result.status:
        raise _launch_failed(component, quoted((started.error or result.output)[:300]))
    reply = Launched(
        did=f"launched {component}",
        package=args.package,
        activity=activity,
        wait_debugger=args.wait_debugger,
        launch_state=started.launch_state,
    )
    for _ in call.polls(_APPEAR_S):
        in_front = call.phone.windows(call.deadline).package
        if in_front == args.package or (args.wait_debugger and _pids(call, args.package)):
            return finish(call, args, reply, before)
    if not _pids(call, args.package):
        raise _launch_failed(component, "its process is gone")
    reply.warn(f"{args.package} is running, but {in_front or 'an unknown window'} is in front.")
    return finish(call, args, reply, before)


def _class_name(activity: str) -> str:
    if len(activity) > _MAX_NAME or not _CLASS.fullmatch(activity):
        raise CommandError(
            Code.INVALID_PACKAGE,
            f"{activity[:80]!r} is not an activity's name.",
            "Give its class, such as .MainActivity, without the package and slash.",
        )
    return activity if "." in activity else f".{activity}"


def _launcher_activity(call: SessionCall, package: str) -> str:
    query = (
        "cmd",
        "package",
        "resolve-activity",
        "--brief",
        "-c",
        "android.intent.category.LAUNCHER",
        package,
    )
    owner, _, activity = (parse_resolved_component(call.shell(shell_line(*query)).output) or "").partition(
        "/"
    )
    # With several launcher activities, Android answers with its own chooser.
    if owner != package:
        raise _launch_failed(package, "it has no launcher activity, or several")
    return activity


def _launch_failed(what: str, why: str) -> CommandError:
    return CommandError(
        Code.LAUNCH_FAILED,
        f"{what} did not start: {why}.",
        "Name an exported activity with --activity. If it crashed, this or the next reply has the stack.",
    )


class StoppedApp(Acted):
    package: str


@command("app force-stop", "/app/force_stop", where=Where.LANE, changes_device=True)
def force_stop(call: SessionCall, args: PackageInput) -> StoppedApp:
    """Stop an app, and confirm that its processes are gone."""
    _require_installed(call, args.package)
    before = look_if_settling(call, args)
    running = _pids(call, args.package)
    call.send_shell(shell_line("am", "force-stop", args.package))
    for _ in call.polls(_VANISH_S):
        # Android restarts some apps at once. Only the old processes count.
        if not (survivors := running & _pids(call, args.package)):
            did = f"stopped {args.package}" if running else f"{args.package} was not running"
            return finish(call, args, StoppedApp(did=did, package=args.package), before)
    raise CommandError(
        Code.ACTION_FAILED,
        f"{args.package} is still running after force-stop (pid {min(survivors)}).",
        "A persistent or device-admin app cannot be stopped. Reboot the device to restart it.",
        pids=sorted(survivors),
    )


class CurrentApp(Done):
    session_id: str
    package: str
    activity: str | None
    component: str | None
    line: str | None
    """The line of `dumpsys window` that this was read from."""
    output: str

    def lines(self) -> list[str]:
        return [self.output]


@command("app current", "/app/current", where=Where.LANE)
def current(call: SessionCall, args: SessionInput) -> CurrentApp:
    """Show the app and activity in front."""
    for _ in call.polls(_UNKNOWN_FRONT_S):
        windows = call.phone.windows(call.deadline)
        if windows.package:
            return CurrentApp(
                session_id=call.session.id,
                package=windows.package,
                activity=windows.activity,
                component=windows.component,
                line=windows.focus_line,
                output=windows.component or windows.package,
            )
    raise unreadable("the device does not say which app is in front")
