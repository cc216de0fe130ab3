"""`dumpsys`. Reports hold the lines that tools read, in their real shape, and leave out most others."""

from collections.abc import Callable

from ...system.activities import LAUNCHER, activity_record
from ...system.android import Android
from ...system.keyboard import KEYBOARD_PACKAGE
from ...system.packages import Package
from ...system.properties import SDK
from ...ui import theme
from ...ui.windows import Frame, identity, short_component
from ..call import Call, Unsupported, command
from . import dumpsys_window
from .display import COVER_DISPLAY, COVER_SIZE, LIT_DISPLAY, physical_displays


def _tasks(android: Android, frame: Frame) -> list[tuple[int, list[str], list[int]]]:
    """Each task's id, components and their instances, all front first."""
    if android.slideshow:
        app = frame.app
        return [(app.task_id, [short_component(app.package, app.activity)], [app.instance])] if app else []
    return [
        (task.id, [each.component for each in task.stack[::-1]], [each.instance for each in task.stack[::-1]])
        for task in android.activities.tasks[::-1]
    ]


def _activities(android: Android, frame: Frame) -> str:
    lines = [
        "ACTIVITY MANAGER ACTIVITIES (dumpsys activity activities)",
        "Display #0 (activities from top to bottom):",
    ]
    for position, (task_id, components, instances) in enumerate(_tasks(android, frame)):
        owner, visible = components[-1].partition("/")[0], str(position == 0).lower()
        kind = "home" if owner == LAUNCHER else "standard"
        lines.append(
            f"  * Task{{{identity(str(task_id))} #{task_id} type={kind} "
            f"A={android.activities.ensure_process(owner).uid}:{owner} U=0 visible={visible} "
            f"visibleRequested={visible} mode=fullscreen translucent=false sz={len(components)}}}"
        )
        lines.append("    isSleeping=false")
        if position == 0:
            lines.append(f"    topResumedActivity={activity_record(components[0], task_id, instances[0])}")
        for depth, component in enumerate(components):
            process = android.activities.ensure_process(component.partition("/")[0])
            record = activity_record(component, task_id, instances[depth])
            lines += [
                f"    * Hist  #{len(components) - depth - 1}: {record}",
                f"      packageName={process.name} processName={process.name}",
                f"      app=ProcessRecord{{{identity(process.label)} {process.label}}}",
                f"      Intent {{ flg=0x10000000 cmp={component} }}",
                f"      state={'STOPPED' if position or depth else 'RESUMED'} delayedResume=false",
            ]
        lines.append("")
    return "\n".join(
        [*lines, f"  ResumedActivity: {dumpsys_window.record_of(frame.starting or frame.app)}", ""]
    )


def _top_activities(android: Android, frame: Frame) -> str:
    blocks = []
    for task_id, (component, *_), _instances in reversed(_tasks(android, frame)):
        process = android.activities.ensure_process(component.partition("/")[0])
        blocks.append(
            f"TASK {process.uid}:{process.name} id={task_id} userId=0\n"
            f"  ACTIVITY {component} {identity(f'{component}{task_id}')} pid={process.pid} userId=0\n"
        )
    return "\n".join(blocks)


def _input_method(_android: Android, frame: Frame) -> str:
    shown = str(bool(frame.keyboard)).lower()
    package = frame.keyboard.package if frame.keyboard else KEYBOARD_PACKAGE
    return (
        "Current Input Method Manager state:\n"
        f"  mCurMethodId={package}/.LatinIME\n"
        f"  mCurId={package}/.LatinIME mHaveConnection=true mBoundToMethod=true mVisibleBound={shown}\n"
        f"  mInputShown={shown}\n"
        f"  mIsInputViewShown={shown} mStatusIcon=0\n"
    )


def _input(_android: Android, frame: Frame) -> str:
    # API 34 no longer prints the SurfaceOrientation line that older tools look for.
    return (
        "INPUT MANAGER (dumpsys input)\n\nInput Reader State (Nums of device: 1):\n"
        f"      Viewport INTERNAL: displayId=0, uniqueId=local:{LIT_DISPLAY}, port=0, "
        f"orientation={frame.rotation}, logicalFrame=[0, 0, {frame.size[0]}, {frame.size[1]}], isActive=[1]\n"
    )


def _display(android: Android, frame: Frame) -> str:
    lines = [
        "DISPLAY MANAGER (dumpsys display)",
        "  mViewports=[DisplayViewport{type=INTERNAL, valid=true, isActive=true, displayId=0, "
        f"uniqueId='local:{LIT_DISPLAY}', physicalPort=0, orientation={frame.rotation}, "
        f"logicalFrame=Rect(0, 0 - {frame.size[0]}, {frame.size[1]})}}]",
        "",
        f"Display Devices: size={len(physical_displays(android))}",
    ]
    for display in physical_displays(android):
        is_cover = display == COVER_DISPLAY
        width, height = COVER_SIZE if is_cover else android.physical_size
        lines.append(
            f'  DisplayDeviceInfo{{"Built-in Screen": uniqueId="local:{display}", {width} x {height}, '
            f"modeId 1, density {theme.DENSITY}, touch INTERNAL, rotation 0, type INTERNAL, "
            f"state {'ON' if android.screen_on and not is_cover else 'OFF'}}}"
        )
    return "\n".join([*lines, ""])


def _display_ids(android: Android, _frame: Frame) -> str:
    return "".join(
        f'Display {display} (HWC display {port}): port={port} pnpId=GGL displayName="virtual_{port}"\n'
        for port, display in enumerate(physical_displays(android))
    )


def _power(android: Android, _frame: Frame) -> str:
    state = "Awake" if android.screen_on else "Asleep"
    return (
        f"POWER MANAGER (dumpsys power)\n\nPower Manager State:\n  mWakefulness={state}\n"
        f"  mHoldingDisplaySuspendBlocker={str(android.screen_on).lower()}\n"
    )


def _package(android: Android, package: Package) -> str:
    flags = (
        ["SYSTEM"] * package.system + ["DEBUGGABLE"] * package.debuggable + ["HAS_CODE ALLOW_CLEAR_USER_DATA"]
    )
    splits = (name.removeprefix("split_").removesuffix(".apk") for name in package.apks)
    lines = [
        "Packages:",
        f"  Package [{package.name}] ({identity(package.name)}):",
        f"    appId={package.uid}",
        f"    pkg=Package{{{identity(package.directory)} {package.name}}}",
        f"    codePath={package.directory}",
        f"    versionCode={package.version_code} minSdk=26 targetSdk={SDK}",
        f"    versionName={package.version_name}",
        f"    splits=[{', '.join(splits)}]",
        f"    flags=[ {' '.join(flags)} ]",
        "    requested permissions:",
        *(f"      {name}" for name in [*package.install_permissions, *package.permissions]),
        "    install permissions:",
        *(f"      {name}: granted=true" for name in package.install_permissions),
        "    User 0: ceDataInode=0 installed=true hidden=false suspended=false stopped=false enabled=0",
        f"      dataDir=/data/user/0/{package.name}",
        "      runtime permissions:",
        *(
            f"        {name}: granted={str(on).lower()}, flags=[ ]"
            for name, on in package.permissions.items()
        ),
        "",
        "Dexopt state:",
        f"  [{package.name}]",
        f"    path: {package.directory}/base.apk",
        f"      arm64: [status={android.health.compiler_filters.get(package.name, 'verify')}] [primary-abi]",
    ]
    return "\n".join([*lines, ""])


_REPORTS: dict[str, Callable[[Android, Frame], str]] = {
    "SurfaceFlinger --display-id": _display_ids,
    "activity activities": _activities,
    "activity top": _top_activities,
    "display": _display,
    "input": _input,
    "input_method": _input_method,
    "power": _power,
    "window": dumpsys_window.everything,
    "window displays": dumpsys_window.displays,
    "window policy": dumpsys_window.policy,
    "window windows": dumpsys_window.windows,
}


@command("dumpsys")
def dumpsys(call: Call) -> None:
    android, request = call.android, " ".join(call.args)
    with android.lock:
        if report := _REPORTS.get(request):
            frame = android.frame()
            text = frame.cached(request, lambda: report(android, frame).encode(errors="replace"))
        elif len(call.args) == 2 and call.args[0] == "package":
            package = android.packages.get(call.args[1])
            text = (
                _package(call.android, package) if package else f"Unable to find package: {call.args[1]}\n"
            ).encode()
        elif call.args[:1] in (["window"], ["activity"]):
            raise Unsupported(f"Bad {call.args[0]} command, or no {call.args[0]}s match: {request}", 0)
        else:
            # dumpsys exits with 0 even then.
            raise Unsupported(f"Can't find service: {''.join(call.args[:1])}", 0)
    call.stdout.write(text)
