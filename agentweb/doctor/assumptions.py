"""What agentweb assumes of a device. No check sends input or changes a setting."""

import io
import re
import secrets
import time
from contextlib import suppress

from PIL import Image

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from agentweb.doctor.examination import Check, Examination, NotApplicableError, expect
from devices.adb import sync
from devices.adb.automation import Automation, Status
from devices.adb.link import shell_line
from devices.adb.privileges import offered_root
from devices.control.switches import SWITCHES
from devices.parsers.app_tasks import parse_tasks
from devices.parsers.background import app_op_mode, bucket_name, parse_jobs
from devices.parsers.dropbox import parse_dropbox
from devices.parsers.exits import parse_exit_info
from devices.parsers.file_facts import parse_file_facts, stat_format
from devices.parsers.frames import parse_gfxinfo
from devices.parsers.logcat import parse_line
from devices.parsers.memory import parse_meminfo
from devices.parsers.packages import parse_packages
from devices.parsers.processes import parse_processes
from devices.parsers.windows import WINDOW_QUERY, parse_windows
from devices.screen import DUMP_DEPTH, read_screen

# Every device has it, it always runs, and it says nothing about the device's owner.
SYSTEM_UI = "com.android.systemui"
_WAKE = "Wake and unlock the device, open any app, and try again."
_CLOCK_S = 120


def _shell(device: Examination) -> str:
    awkward = "a 'b' \"c\" $d `e` é;"
    result = device.link.shell(f"{shell_line('echo', awkward)}; (exit 3)", device.deadline)
    expect(
        (result.output, result.status) == (f"{awkward}\n", 3),
        "Quoted text or an exit status came back changed.",
    )
    expect(
        device.link.read_bytes(r"printf 'a\nb'", device.deadline) == b"a\nb",
        "Line ends are changed on the way.",
    )
    return "Quoting, exit statuses and raw output work."


def _build(device: Examination) -> str:
    device.read_properties()
    expect(device.sdk, "It does not say its API level.")
    maker = device.properties.get("ro.product.manufacturer", "")
    return (
        f"API {device.sdk}, by {maker[:40]}." + " It is the virtual phone, not Android." * device.is_virtual
    )


def _input(device: Examination) -> str:
    if not any(name.startswith(("ro.miui.", "ro.mi.os.")) for name in device.properties):
        return "Its maker is not known to block injected input. None was sent."
    fix = 'Turn on "USB debugging (Security settings)" in the developer options.'
    expect(device.properties.get("persist.security.adbinput") == "1", "Xiaomi blocks input from adb.", fix)
    return "Xiaomi's switch for input from adb is on."


def _clock(device: Examination) -> str:
    printed = device.ask("date +%s").strip()
    expect(printed.isdecimal(), "`date +%s` gives no number.")
    apart_s = abs(int(printed) - time.time())
    expect(apart_s < _CLOCK_S, f"It is {apart_s:.0f} s off.", "Turn on automatic date and time.")
    return "It agrees with this machine's."


def _windows(device: Examination) -> str:
    state = parse_windows(device.ask(WINDOW_QUERY, "dumpsys-window"))
    visible = [window for window in state.windows if window.visible]
    fix = f"{_WAKE} If that does not help, report it."
    expect(visible, "No visible window can be read.", fix)
    lacking = {
        "the display's size": state.size,
        "its rotation": state.rotation is not None,
        "the focus": state.focus,
        "the activity in front": state.component,
        "each window's frame": all(window.frame for window in visible),
        "each window's type": all(window.type for window in visible),
    }
    missing = [name for name, value in lacking.items() if not value]
    expect(not missing, f"These cannot be read: {', '.join(missing)}.", fix)
    return f"{len(visible)} are visible, and their order, frames and focus can be read."


def _tree(device: Examination) -> str:
    """It starts the automation server if none runs, and stops that one again."""
    automation = Automation(device.link, Status(), lambda status: None)
    try:
        automation.ensure_started(device.deadline)
        started = time.monotonic()
        dump = automation.read("dumpWindowHierarchy", [False, DUMP_DEPTH], device.deadline) or "<hierarchy/>"
        took_ms = (time.monotonic() - started) * 1000
    finally:
        automation.stop()
    device.outputs["hierarchy"] = dump
    state = parse_windows(device.ask(WINDOW_QUERY))
    screen = read_screen(dump, state, depth_limit=DUMP_DEPTH)
    expect(not screen.is_empty and not screen.cut, "The tree is empty or cut.", _WAKE)
    unmatched = [layer for layer in screen.layers if layer.nodes and layer.window is None]
    expect(not unmatched, f"{len(unmatched)} of the tree's windows match none of the window manager's.")
    return (
        f"{len(screen.nodes)} nodes came in {took_ms:.0f} ms, and their windows match the window manager's."
    )


def _picture(device: Examination) -> str:
    state = parse_windows(device.ask(WINDOW_QUERY))
    if state.secure:
        raise NotApplicableError("A secure window is showing.")
    printed = device.link.read_bytes("screencap -p", device.deadline)
    expect((start := printed.find(b"\x89PNG")) >= 0, "`screencap -p` gives no PNG.", _WAKE)
    size = Image.open(io.BytesIO(printed[start:])).size
    if start:
        raise NotApplicableError("It has several displays, of which `ui screenshot` takes the lit one.")
    expect(
        state.size in (None, size),
        f"A picture is {size}, and the display {state.size}.",
        "Run `adb shell wm size reset`.",
    )
    return f"A picture has the display's size, {size[0]}x{size[1]}."


def _tasks(device: Examination) -> str:
    tasks = parse_tasks(
        device.ask("dumpsys activity activities | grep -E 'Task\\{|TaskRecord\\{|Hist '", "activities")
    )
    expect(tasks, "No back stack can be read.")
    return f"{len(tasks)} can be read."


def _pid_of_system_ui(device: Examination) -> int:
    listed = parse_processes(device.ask("ps -A" if device.sdk >= 26 else "ps"))
    pids = [pid for pid, name in listed.items() if name == SYSTEM_UI]
    expect(pids, "`ps` does not list the system UI.")
    return pids[0]


def _processes(device: Examination) -> str:
    pid = _pid_of_system_ui(device)
    printed = device.ask(f"ps -p {pid}; cat /proc/{pid}/oom_score_adj; cat /proc/{pid}/status", "process")
    expect("VmRSS:" in printed, "An app's folder in /proc cannot be read.")
    expect(
        str(pid) in device.ask(shell_line("pgrep", "-f", f"^{SYSTEM_UI}")).split(),
        "`pgrep -f` misses a process.",
    )
    return "Other users' processes can be found and read."


def _log(device: Examination) -> str:
    lines = device.ask("logcat -v threadtime -t 20", "logcat").split("\n")
    entries = list(filter(None, map(parse_line, lines)))
    expect(entries, "The log is empty or unreadable.", "Turn on the logger buffer in the developer options.")
    since = device.ask(shell_line("logcat", "-v", "threadtime", "-t", entries[-1].time))
    expect(any(map(parse_line, since.split("\n"))), "It cannot be read from a given time.")
    printed = device.ask("logcat -b crash -b events -v threadtime -t 5")
    expect(any(map(parse_line, printed.split("\n"))), "The crash and events buffers cannot be read.")
    return "It can be read, also from a given time."


def _packages(device: Examination) -> str:
    app = parse_packages(device.ask(f"dumpsys package {SYSTEM_UI}", "dumpsys-package")).get(SYSTEM_UI)
    expect(
        app and app.uid is not None and app.version_code is not None,
        "An app's version and user cannot be read.",
    )
    expect("package:" in device.ask(f"pm path {SYSTEM_UI}", "pm-path"), "`pm path` does not find an app.")
    said = device.ask(f"run-as {SYSTEM_UI} id", "run-as")
    expect(said.startswith(("run-as:", "uid=")), "`run-as` refuses in unknown words.")
    return "An app's facts can be read."


def _files(device: Examination) -> str:
    path, content = f"/data/local/tmp/agentweb-doctor-{secrets.token_hex(4)}", bytes(range(256))
    try:
        sync.push(device.link, io.BytesIO(content), path, device.deadline)
        sync.pull(device.link, path, returned := io.BytesIO(), device.deadline)
        line = shell_line("find", "-H", path, "-exec", "stat", "-c", stat_format("@@"), "{}", "+")
        found, _ = parse_file_facts(device.ask(line, "find-stat"), "@@")
    except sync.SyncRefusedError as refusal:
        expect(False, f"/data/local/tmp refuses a file: {refusal}.", "Free some space on the device.")
    finally:
        with suppress(CommandError):
            device.link.shell(shell_line("rm", "-f", path), Deadline.after(5))
    expect(returned.getvalue() == content, "A file came back changed.")
    expect(
        [facts.size_bytes for facts in found] == [len(content)], "`find` and `stat` do not describe a file."
    )
    return "A test file went there and back, and was removed."


def _settings(device: Examination) -> str:
    unread = []
    for name, switch in SWITCHES.items():
        # Where a device pretends to be is not for a report.
        printed = device.ask(switch.query, "" if name == "position" else f"setting-{name}")
        unread += [] if switch.parse(printed) else [name + f" (Android {switch.since})" * bool(switch.since)]
    fix = "On a newer Android than is named, report it. Meanwhile change these in the Settings app."
    expect(not unread, f"These cannot be read: {', '.join(unread)}.", fix)
    return f"All {len(SWITCHES)} can be read."


def _memory(device: Examination) -> str:
    found = parse_meminfo(device.ask(f"dumpsys meminfo {SYSTEM_UI}", "meminfo"))
    summary = found[0].summary if found else None
    expect(summary and summary.java_heap_kb and summary.native_heap_kb, "An app's memory cannot be read.")
    return "An app's memory can be read."


def _frames(device: Examination) -> str:
    printed = device.ask(f"dumpsys gfxinfo {SYSTEM_UI} framestats", "gfxinfo")
    found = parse_gfxinfo(printed)
    expect(found and found[0].summary, "An app's frame counts cannot be read.")
    expect(
        found[0].framestats or not re.search(r"^0,\d", printed, re.MULTILINE),
        "Its frame times cannot be read.",
    )
    return "An app's frames can be read."


def _exits(device: Examination) -> str:
    device.needs_sdk(30, "11")
    printed = device.ask(f"dumpsys activity exit-info {SYSTEM_UI}", "exit-info")
    exits = parse_exit_info(printed)
    expect(exits is not None and len(exits) == printed.count("ApplicationExitInfo #"), "Some cannot be read.")
    return "The record of exits can be read."


def _reports(device: Examination) -> str:
    printed = device.ask("dumpsys dropbox")
    # Without the start of each entry's text.
    device.outputs["dropbox"] = re.sub(r"(?m)^    .*\n", "", printed)
    entries = parse_dropbox(printed)
    expect(entries or (entries is not None and "contents: 0 " in printed), "The drop box cannot be listed.")
    expect("LAST ANR" in device.ask("dumpsys activity lastanr | head -1"), "The last ANR cannot be read.")
    return f"The drop box lists {len(entries or ())} entries."


def _background(device: Examination) -> str:
    device.needs_sdk(28, "9")
    jobs = device.ask(f"dumpsys jobscheduler {SYSTEM_UI}")
    expect(parse_jobs(jobs, SYSTEM_UI) is not None, "An app's jobs cannot be read.")
    mode = device.ask(f"cmd appops get {SYSTEM_UI} RUN_IN_BACKGROUND", "appops")
    bucket = device.ask(f"am get-standby-bucket {SYSTEM_UI}", "standby-bucket")
    expect(app_op_mode(mode, "RUN_IN_BACKGROUND") and bucket_name(bucket), "An app's limits cannot be read.")
    return "An app's jobs and limits can be read."


def _recorders(device: Examination) -> str:
    names = ("screenrecord", "bugreportz", "perfetto", "simpleperf", "pkill")
    present = device.ask("; ".join(f"which {name}" for name in names), "which")
    missing = [name for name in names if f"/{name}\n" not in present]
    expect(not missing, f"It lacks {', '.join(missing)}.", "Use a device with Android 11 or newer for these.")
    is_unlimited = "remove the time limit" in device.ask("screenrecord --help", "screenrecord-help")
    return f"All are there. A long video is recorded in {'one part' if is_unlimited else 'parts of 180 s'}."


def _root(device: Examination) -> str:
    root = offered_root(device.link, device.deadline)
    return (
        f"It is offered through `{root.how}`." if root else "There is none, and only a few commands need it."
    )


CHECKS = [
    Check("shell", _shell, "problem", "every command"),
    Check("build", _build, "problem", "every command"),
    Check("input", _input, "problem", "every action"),
    Check("windows", _windows, "problem", "the refusal of covered targets"),
    Check("tree", _tree, "problem", "snapshots, actions and checks"),
    Check("screenshot", _picture, "warning", "screenshots and the mirror"),
    Check("log", _log, "warning", "logs and the news of crashes"),
    Check("clock", _clock, "warning", "the times in traces"),
    Check("tasks", _tasks, "warning", "`app task-stack`"),
    Check("processes", _processes, "warning", "the debugger and `reliability`"),
    Check("packages", _packages, "warning", "`app` and permissions"),
    Check("files", _files, "warning", "`file`, installs and recordings"),
    Check("settings", _settings, "warning", "`device set`"),
    Check("memory", _memory, "warning", "`reliability meminfo`"),
    Check("frames", _frames, "warning", "`reliability gfxinfo`"),
    Check("exits", _exits, "warning", "`reliability exit-info`"),
    Check("reports", _reports, "warning", "`reliability crashes`"),
    Check("background", _background, "warning", "`reliability background` and `jobscheduler`"),
    Check("recorders", _recorders, "warning", "videos, profiles and bug reports"),
    Check("root", _root, "warning", "`reliability pull`"),
]
