"""`am` and `monkey`."""

import time

from ...system.activities import LAUNCHER
from ..call import Call, Failure, Unsupported, command
from .intents import CLEAR_TOP, RESET_TASK_IF_NEEDED, Intent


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
        started.open_link(intent.data)
        return state
    call.warn(
        "Warning: Activity not started, intent has been delivered to currently running top-most instance."
        if was_in_front
        else "Warning: Activity not started, its current task has been brought to the front"
    )
    return "UNKNOWN (0)" if was_in_front else "HOT"


def _report_first_frame(call: Call, state: str) -> None:
    with call.android.lock:
        start, top = call.android.transitions.start, call.android.activities.top
    total = {"COLD": 412, "WARM": 168, "HOT": 64}.get(state, 0)
    if not start.is_over:
        total = round((start.ends - start.begins) * 1000)
        call.sleep(max(0.0, start.ends - time.monotonic()))
    call.print("Status: ok", f"LaunchState: {state}", f"Activity: {top.component}")
    call.print(f"TotalTime: {total}", f"WaitTime: {total + 7}", "Complete")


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
