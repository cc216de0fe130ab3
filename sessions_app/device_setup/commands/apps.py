"""Starting and stopping apps. `am` and `pm` exit 0 when they fail, so each result is checked."""

import re
import time
from typing import Annotated, NamedTuple

from pydantic import PrivateAttr

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Done, Flags, Model, Positional, when_present
from agentweb.core.table import Where, command
from devices.adb.codes import what_it_said
from devices.adb.link import shell_line
from devices.control.packages import MAX_NAME, require_installed, resolve_activity, running_pids, survivors_of
from devices.control.switches import DEFAULT, LOCALE_OF, switch_named
from devices.fleet.phone import Observation, unreadable
from devices.parsers.app_tasks import parse_tasks
from devices.parsers.packages import succeeded
from sessions_app.device_setup.activities import (
    CLEAR_TOP,
    confirm_in_front,
    icon_intent,
    launch_failed,
    start_activity,
)
from sessions_app.device_setup.app_names import package_named
from sessions_app.device_setup.extras import ExtrasInput
from sessions_app.session.calls import SessionCall, SessionInput, SessionOrDeviceInput
from sessions_app.session.setting_changes import changes_of
from sessions_app.ui.actions import Acted, ActionInput, finish, look_if_settling
from sessions_app.ui.settling import START_S, look_before_leaving

_CLASS = re.compile(r"\.?[\w$]+(\.[\w$]+)*")
_BACKGROUND_S, _KILL_AGAIN_S = 8.0, 0.2
_FORGETS_S = 2.0
_UNKNOWN_FRONT_S = 1.0
_NAME_AN_ACTIVITY = "Name an exported activity with --activity."


class PackageInput(ActionInput, SessionOrDeviceInput):
    package: Annotated[str, Positional()]
    """The app, such as com.android.settings."""


class NamedInput(PackageInput):
    package: Annotated[str, Positional()]
    """The app's package, or the name under its icon."""


def _begin(call: SessionCall, args: PackageInput) -> tuple[str, Observation | None]:
    """Returns the app's package, and the screen before the action if it is to be compared."""
    if args.settle and not call.has_session:
        raise CommandError(Code.TARGET_REQUIRED, "--settle needs a session.", "Name one with --session.")
    if isinstance(args, NamedInput):
        return package_named(call, args.package), look_if_settling(call, args)
    require_installed(call, args.package)
    return args.package, look_if_settling(call, args)


class LaunchInput(NamedInput, ExtrasInput):
    activity: Annotated[str | None, Flags("--activity", "-a")] = None
    """The activity, as Main, .Main or its full name. Without it, the launcher's."""
    wait_debugger: bool = False
    """Hold the app at its start until a debugger attaches."""


class Launched(Acted):
    package: str
    activity: str
    wait_debugger: bool
    launch_state: str | None = when_present("COLD, WARM or HOT, where Android says.")
    startup_ms: int | None = when_present("Until its first frame, as Android measured it.")

    # Not in `did`, which names the step in the history and must be the same in each run.
    _startup: str = PrivateAttr(default="")

    def lines(self) -> list[str]:
        first, *rest = super().lines()
        return [first + self._startup, *rest]


@command("app launch", "/app/launch", where=Where.LANE, changes_device=True)
def launch(call: SessionCall, args: LaunchInput) -> Launched:
    """Start an app, or resume it as its icon does, and confirm that it came up."""
    package, before = _begin(call, args)
    return finish(call, args, _start(call, _plan(call, package, args), "launched"), before)


@command("app restart", "/app/restart", where=Where.LANE, changes_device=True)
def restart(call: SessionCall, args: LaunchInput) -> Launched:
    """Stop an app and start it anew. Its data stays."""
    package, before = _begin(call, args)
    plan = _plan(call, package, args)
    _force_stop(call, package)
    return finish(call, args, _start(call, plan, "restarted"), before)


class _Plan(NamedTuple):
    package: str
    activity: str
    intent: list[str]
    wait_debugger: bool


def _plan(call: SessionCall, package: str, args: LaunchInput) -> _Plan:
    """Whatever can be refused is refused here, before an app is stopped."""
    named, extras = _class_name(args.activity) if args.activity else None, args.extra_words()
    launchers = _launcher_activity(call, package)
    if (activity := named or launchers) is None:
        raise launch_failed(package, "it has no launcher activity, or several", _NAME_AN_ACTIVITY)
    component = f"{package}/{activity}"
    if launchers in (activity, activity.removeprefix(package)):
        # An app that is only resumed never sees the extras.
        intent = [*[CLEAR_TOP] * bool(extras), *icon_intent(component)]
    else:
        intent = [CLEAR_TOP, "-n", component]
    return _Plan(package, activity, [*intent, *extras], args.wait_debugger)


def _start(call: SessionCall, plan: _Plan, verb: str) -> Launched:
    package, component = plan.package, f"{plan.package}/{plan.activity}"
    if call.has_session:
        call.session.packages.add(package)
        look_before_leaving(call)
    started = start_activity(
        call, plan.intent, component, _NAME_AN_ACTIVITY, wait_debugger=plan.wait_debugger
    )
    kind = f"{started.launch_state.lower()} " if started.launch_state in ("COLD", "WARM", "HOT") else ""
    did, activity = f"{verb} {component}", plan.activity
    if started.is_resumed and started.component:
        owner, _, on_top = started.component.partition("/")
        if owner == package and on_top.removeprefix(package) != activity.removeprefix(package):
            did, activity = f"resumed {started.component}", on_top
    reply = Launched(
        did=did,
        package=package,
        activity=activity,
        wait_debugger=plan.wait_debugger,
        launch_state=started.launch_state,
        # Android gives 0 for an app that was in front already.
        startup_ms=started.total_ms or None,
        warning=confirm_in_front(call, package, component, wait_debugger=plan.wait_debugger),
    )
    reply._startup = f"; {kind}start in {started.total_ms} ms" if started.total_ms else ""
    if call.has_session:
        call.session.launched = package
    return reply


def _class_name(activity: str) -> str:
    if len(activity) > MAX_NAME or not _CLASS.fullmatch(activity):
        raise CommandError(
            Code.INVALID_PACKAGE,
            f"{activity[:80]!r} is not an activity's name.",
            "Give its class, such as .MainActivity, without the package and slash.",
        )
    return activity if "." in activity else f".{activity}"


def _launcher_activity(call: SessionCall, package: str) -> str | None:
    component, _ = resolve_activity(call, ["-c", "android.intent.category.LAUNCHER", package])
    owner, _, activity = (component or "").partition("/")
    # With several launcher activities, Android answers with its own chooser.
    return activity if owner == package else None


class StoppedApp(Acted):
    package: str


@command("app force-stop", "/app/force_stop", where=Where.LANE, changes_device=True)
def force_stop(call: SessionCall, args: NamedInput) -> StoppedApp:
    """Stop an app, and confirm that its processes are gone."""
    package, before = _begin(call, args)
    did = f"stopped {package}" if _force_stop(call, package) else f"{package} was not running"
    return finish(call, args, StoppedApp(did=did, package=package), before)


def _force_stop(call: SessionCall, package: str) -> bool:
    """Returns whether it was running."""
    running = running_pids(call, package)
    call.send_shell(shell_line("am", "force-stop", package))
    _await_end(call, package, running, "force-stop")
    return bool(running)


class KillInput(NamedInput):
    come_back: Annotated[bool, Flags("--return")] = False
    """Then return to it as its icon does, and confirm that it has a new process."""


class Killed(StoppedApp):
    killed_pids: list[int]
    new_pids: list[int] | None = when_present("With `come_back`: its processes afterwards.")

    def lines(self) -> list[str]:
        first, *rest = super().lines()
        pids = f"; pid {self.killed_pids[0]} is now {self.new_pids[0]}" if self.new_pids else ""
        return [first + pids, *rest]


@command("app kill", "/app/kill", where=Where.LANE, changes_device=True)
def kill(call: SessionCall, args: KillInput) -> Killed:
    """Kill an app in the background, as Android does for memory. Its task and saved state stay."""
    package, before = _begin(call, args)
    plan = _plan(call, package, LaunchInput(package=package)) if args.come_back else None
    if not (running := running_pids(call, package)):
        if plan:
            message = f"{package} is not running, so it has no state to lose."
            raise CommandError(Code.ACTION_FAILED, message, "Launch it, and go to the screen to be tested.")
        reply = Killed(did=f"{package} was not running", package=package, killed_pids=[])
        return finish(call, args, reply, before)
    _kill_in_background(call, package, running)
    reply = Killed(did=f"killed {package} in the background", package=package, killed_pids=sorted(running))
    if plan:
        reply.warn(_start(call, plan, "").warning)
        reply.new_pids = sorted(running_pids(call, package) - running)
        if not reply.new_pids:
            raise launch_failed(package, "it has no new process", "If it crashed, a reply has the stack.")
        reply.did += " and returned to it"
    return finish(call, args, reply, before)


def _kill_in_background(call: SessionCall, package: str, running: set[int]) -> None:
    if call.phone.windows(call.deadline).package in (package, None):
        call.send_shell("input keyevent KEYCODE_HOME")
    for _ in call.polls(_BACKGROUND_S):
        # Android passes over an app until it has stopped and saved its state, and does not say so.
        call.send_shell(shell_line("am", "kill", package))
        if not (survivors := running & running_pids(call, package)):
            return
        call.pause(_KILL_AGAIN_S)
    raise CommandError(
        Code.ACTION_FAILED,
        f"Android would not kill {package} (pid {min(survivors)}), which is still in use.",
        "End its foreground service, playback or floating window first. `app restart` stops any app.",
        pids=sorted(survivors),
    )


@command("app reset", "/app/reset", where=Where.LANE, changes_device=True)
def reset(call: SessionCall, args: PackageInput) -> StoppedApp:
    """Stop an app, and delete its data and its runtime permissions."""
    _, before = _begin(call, args)
    running = running_pids(call, args.package)
    # Android forgets the app's language with its data, and a run in Arabic would go on in English.
    language = switch_named(LOCALE_OF + args.package)
    chosen = language.read(call) if changes_of(call).filter(name=language.name).exists() else None
    printed = call.send_shell(shell_line("pm", "clear", args.package)).output
    if not succeeded(printed):
        raise CommandError(
            Code.ACTION_FAILED,
            f"The data of {args.package} was not cleared. The device said {what_it_said(printed)}.",
            'Some makers block this until "permission monitoring" is off in the developer options. '
            "Otherwise clear its storage in Settings.",
        )
    _await_end(call, args.package, running, "clearing its data")
    if chosen:
        # Android forgets it a moment after `pm` has answered, so wait before setting it again.
        any(language.read(call) == [DEFAULT] for _ in call.polls(_FORGETS_S))
        language.write(call, chosen)
    return finish(call, args, StoppedApp(did=f"cleared {args.package}", package=args.package), before)


def _await_end(call: SessionCall, package: str, running: set[int], after: str) -> None:
    if survivors := survivors_of(call, package, running):
        raise CommandError(
            Code.ACTION_FAILED,
            f"{package} is still running after {after} (pid {min(survivors)}).",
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
    began = time.monotonic()
    for _ in call.polls(START_S):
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
        if not windows.starting and time.monotonic() - began > _UNKNOWN_FRONT_S:
            break
    if windows.starting:
        raise unreadable(f"{windows.starting} is still starting")
    raise unreadable("the device does not say which app is in front")


class Task(Model):
    id: int
    activities: list[str]
    """From the top down."""


class TaskStack(Done):
    session_id: str
    tasks: list[Task]
    """From the front to the back."""
    output: str

    def lines(self) -> list[str]:
        return [f"task {task.id}: {' < '.join(task.activities)}" for task in self.tasks] or [self.output]


@command("app task-stack", "/app/task_stack", where=Where.WORKER)
def task_stack(call: SessionCall, args: SessionInput) -> TaskStack:
    """Show the tasks from front to back, each with its activities from the top down."""
    printed = call.shell("dumpsys activity activities").output
    if "ACTIVITY MANAGER" not in printed:
        message = f"The activity manager said {what_it_said(printed)}."
        raise CommandError(Code.ADB_COMMAND, message, "Wait until the device has booted, then try again.")
    tasks = [Task(id=number, activities=activities) for number, activities in parse_tasks(printed).items()]
    return TaskStack(session_id=call.session.id, tasks=tasks, output=printed.strip())
