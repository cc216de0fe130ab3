"""`am` and `monkey`."""

import time

from ...system.activities import LAUNCHER
from ...system.notices import CLIPBOARD_OVERLAY
from ..call import Call, Failure, Unsupported, command
from .intents import CLEAR_TOP, RESET_TASK_IF_NEEDED, Intent, java_failure

_CLOSE_SYSTEM_DIALOGS = "android.intent.action.CLOSE_SYSTEM_DIALOGS"
_PROTECTED = tuple(
    f"android.intent.action.{name}" for name in ("BOOT_COMPLETED", "AIRPLANE_MODE", "SCREEN_ON")
)
_FROM_SHELL = 0x400000


@command("am")
def activity_manager(call: Call) -> int:
    match call.args:
        case ["start" | "start-activity" as verb, *args]:
            intent = Intent.parse(verb, args, ("-W", "-D", "-S"))
            with call.android.changing():
                state = _start(call, intent)
            if "-W" in intent.switches:
                _report_first_frame(call, state)
            return 0
        case ["force-stop", name] | ["force-stop", "--user", _, name]:
            with call.android.changing():
                call.android.activities.force_stop(name)
            return 0
        case ["kill", name] | ["kill", "--user", _, name]:
            with call.android.changing():
                call.android.activities.kill_in_background(name)
            return 0
    raise Unsupported(f"Unknown command: {''.join(call.args[:1])}", 255)


def _start(call: Call, intent: Intent) -> str:
    """Returns the launch state."""
    android, activities = call.android, call.android.activities
    target = intent.resolve(android)
    if target and "-S" in intent.switches:
        call.print(f"Stopping: {target[0].name}")
        activities.force_stop(target[0].name)
    call.print(f"Starting: {intent}")
    if not target and intent.component:
        raise Failure(
            "Error type 3\nError: Activity class {{{}/{}}} does not exist.".format(*intent.named_class)
        )
    if not target:
        raise Failure(f"Error: Activity not started, unable to resolve {intent}")

    package, class_name = target
    if "-D" in intent.switches:
        activities.force_stop(package.name)
        android.processes.debug_app = package.name
    task = activities.task_of(package.name)
    state = "WARM" if android.processes.named(package.name) else "COLD"
    was_in_front = task is activities.tasks[-1] and not android.slideshow
    android.slideshow = None
    if package.name == LAUNCHER:
        activities.switch_to(LAUNCHER)
    elif started := activities.start_task(
        package.name,
        class_name,
        intent.filter,
        reset_task=bool(intent.flags & RESET_TASK_IF_NEEDED),
        clear_top=bool(intent.flags & CLEAR_TOP),
    ):
        started.extras = intent.extras
        started.open_link(intent.data)
        return state
    call.warn(
        "Warning: Activity not started, intent has been delivered to currently running top-most instance."
        if was_in_front
        else "Warning: Activity not started, its current task has been brought to the front"
    )
    return "UNKNOWN (0)" if was_in_front else "HOT" if state == "WARM" else state


def _report_first_frame(call: Call, state: str) -> None:
    with call.android.lock:
        start, top = call.android.transitions.start, call.android.activities.top
    total = {"COLD": 412, "WARM": 168, "HOT": 64}.get(state, 0)
    if not start.is_over:
        total = round((start.ends - start.begins) * 1000)
        call.sleep(max(0.0, start.ends - time.monotonic()))
    call.print("Status: ok", f"LaunchState: {state}", f"Activity: {top.component}")
    call.print(f"TotalTime: {total}", f"WaitTime: {total + 7}", "Complete")


@command("am broadcast")
def broadcast(call: Call) -> None:
    android, intent = call.android, Intent.parse("broadcast", call.args, ())
    intent.flags |= _FROM_SHELL
    call.print(f"Broadcasting: {intent}")
    if intent.action in _PROTECTED:
        who = f"from pid=9000, uid={call.uid}"
        denial = f"SecurityException: Permission Denial: not allowed to send broadcast {intent.action} {who}"
        raise java_failure("broadcast", denial)
    # A receiver in a manifest gets only a broadcast that is addressed to its app.
    package = android.packages.get(intent.package or intent.named_class[0])
    with android.changing():
        if intent.action == _CLOSE_SYSTEM_DIALOGS:
            android.shade = None
            android.notices.hide(CLIPBOARD_OVERLAY)
        elif package and (receive := package.receivers.get(intent.action)):
            receive(android, intent.extras)
    call.print("Broadcast completed: result=0")


@command("monkey")
def monkey(call: Call) -> int:
    """Only its common use: one event, which launches an app."""
    options, counts = call.options("p:c:")
    if counts != ["1"]:
        raise Unsupported("** Error: random events are not simulated", 255)
    android = call.android
    with android.changing():
        package = android.packages.get(options.get("p", ""))
        if not package or not package.launcher_activity:
            call.print("** No activities found to run, monkey aborted.")
            return 252
        android.slideshow = None
        android.activities.launch(package.name)
    call.print("Events injected: 1")
    return 0
