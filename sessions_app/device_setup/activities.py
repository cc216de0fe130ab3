"""Starting an activity. `am` exits 0 when it fails, and an app may die at once, so both are checked."""

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import quoted
from devices.adb.link import shell_line
from devices.control.packages import running_pids
from devices.fleet.calls import DeviceCall
from devices.parsers.activities import Start, parse_start
from devices.parsers.windows import WindowState
from devices.screen.doubts import Unreliable, asleep_or_locked
from devices.screen.node import ERROR_DIALOG_TITLES

_APPEAR_S = 2.0
# Without it, an intent like the one that began a task only brings that task back, whatever is on its top.
CLEAR_TOP = "--activity-clear-top"


def icon_intent(component: str) -> list[str]:
    """As a launcher sends it. Any other intent stacks a second instance on a task that the icon opened."""
    action, category = "android.intent.action.MAIN", "android.intent.category.LAUNCHER"
    return ["-a", action, "-c", category, "--activity-reset-task-if-needed", "-n", component]


def start_activity(
    call: DeviceCall, intent: list[str], what: str, remediation: str, *, wait_debugger: bool
) -> Start:
    # `-W` waits for the first frame, which an app that waits for a debugger does not draw.
    result = call.send_shell(shell_line("am", "start", "-D" if wait_debugger else "-W", *intent))
    started = parse_start(result.output)
    if started.error or result.status:
        raise launch_failed(what, quoted((started.error or result.output)[:300]), remediation)
    return started


def confirm_in_front(call: DeviceCall, package: str, what: str, *, wait_debugger: bool) -> str | None:
    """Returns a warning if the app runs behind another, which it may have opened itself."""
    for _ in call.polls(_APPEAR_S):
        windows = call.phone.windows(call.deadline)
        # The lock is waited out, since an alarm or a call turns the screen on and shows over it.
        in_front, cause = windows.package, _in_the_way(windows, package)
        if not cause and (in_front == package or (wait_debugger and running_pids(call, package))):
            return None
    if not running_pids(call, package):
        raise launch_failed(
            what, "its process is gone", "If it crashed, this or the next reply has the stack."
        )
    if cause:
        raise _unseen(what, cause)
    return f"{package} is running, but {in_front or 'an unknown window'} is in front."


def require_unlocked(call: DeviceCall, what: str) -> None:
    """For a start whose app is not known."""
    if cause := asleep_or_locked(call.phone.windows(call.deadline)):
        raise _unseen(what, cause)


def _unseen(what: str, cause: Unreliable) -> CommandError:
    message = f"{what} was started, but cannot be seen: {cause.why}."
    return CommandError(Code.LAUNCH_FAILED, message, cause.remediation, reason=cause.reason)


def _in_the_way(windows: WindowState, package: str) -> Unreliable | None:
    if windows.focus_title in [title + package for title in ERROR_DIALOG_TITLES]:
        why = f"the dialog {quoted(windows.focus_title or '')} is in front"
        return Unreliable("dialog", why, "Answer it, or run `agentweb app force-stop` and start again.")
    return asleep_or_locked(windows)


def is_chooser(component: str) -> bool:
    return component.endswith(("ResolverActivity", "ChooserActivity"))


def launch_failed(what: str, why: str, remediation: str) -> CommandError:
    return CommandError(Code.LAUNCH_FAILED, f"{what} did not start: {why}.", remediation)
