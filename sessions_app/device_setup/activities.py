"""Starting an activity. `am` exits 0 when it fails, and an app may die at once, so both are checked."""

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import quoted
from devices.adb.link import shell_line
from devices.control.packages import running_pids
from devices.fleet.calls import DeviceCall
from devices.parsers.activities import Start, parse_start
from devices.screen.doubts import asleep_or_locked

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
    """Returns a warning if the app runs, but behind something else."""
    for _ in call.polls(_APPEAR_S):
        windows = call.phone.windows(call.deadline)
        in_front, cause = windows.package, asleep_or_locked(windows)
        if cause and running_pids(call, package):
            return f"{package} is running, but {cause.why}. {cause.remediation}"
        if in_front == package or (wait_debugger and running_pids(call, package)):
            return None
    if not running_pids(call, package):
        raise launch_failed(
            what, "its process is gone", "If it crashed, this or the next reply has the stack."
        )
    return f"{package} is running, but {in_front or 'an unknown window'} is in front."


def is_chooser(component: str) -> bool:
    return component.endswith(("ResolverActivity", "ChooserActivity"))


def launch_failed(what: str, why: str, remediation: str) -> CommandError:
    return CommandError(Code.LAUNCH_FAILED, f"{what} did not start: {why}.", remediation)
