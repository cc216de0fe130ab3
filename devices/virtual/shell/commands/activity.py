"""`am` and `monkey`."""

from ...system.activities import LAUNCHER
from ...ui.windows import short_component
from ..call import Call, Failure, Unsupported, command
from .intents import Intent


@command("am")
def activity_manager(call: Call) -> int:
    match call.args:
        case ["start" | "start-activity" as verb, *args]:
            with call.android.changing():
                return _start(call, Intent.parse(verb, args, ("-W", "-D", "-S")))
        case ["force-stop", name] | ["force-stop", "--user", _, name]:
            with call.android.changing():
                call.android.activities.force_stop(name)
            return 0
    raise Unsupported(f"Unknown command: {''.join(call.args[:1])}", 255)


def _start(call: Call, intent: Intent) -> int:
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
    if task and (class_name == package.launcher_activity or package.name == LAUNCHER):
        activities.launch(package.name)
        state = "UNKNOWN (0)" if was_in_front else "HOT"
        call.warn(
            "Warning: Activity not started, intent has been delivered to currently running top-most instance."
            if was_in_front
            else "Warning: Activity not started, its current task has been brought to the front"
        )
    else:
        activities.start(package.name, class_name).open_link(intent.data)
    if "-W" in intent.switches:
        total = {"COLD": 412, "WARM": 168, "HOT": 64}.get(state, 0)
        shown = short_component(activities.top.package, activities.top.name)
        call.print("Status: ok", f"LaunchState: {state}", f"Activity: {shown}")
        call.print(f"TotalTime: {total}", f"WaitTime: {total + 7}", "Complete")
    return 0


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
