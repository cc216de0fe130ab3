"""An app's memory. The layout is Android 14's; the figures are made up, and follow what the app shows."""

import struct
import time

from ...system.android import Android
from ...system.processes import FIRST_APP_UID, Process
from ..call import Call, Failure, Unsupported, command

TRIM_LEVELS = {
    "RUNNING_MODERATE": 5,
    "RUNNING_LOW": 10,
    "RUNNING_CRITICAL": 15,
    "HIDDEN": 20,
    "BACKGROUND": 40,
    "MODERATE": 60,
    "COMPLETE": 80,
}
_HEAP_DUMP_SECONDS = 0.1


def app_process(android: Android, name_or_pid: str) -> Process | None:
    process = android.processes.get(int(name_or_pid)) if name_or_pid.isdecimal() else None
    process = process or android.processes.named(name_or_pid)
    return process if process and process.pid in android.health.vitals else None


def uptime_line() -> str:
    milliseconds = int(time.monotonic() * 1000)
    return f"Uptime: {milliseconds} Realtime: {milliseconds}"


def exception_in(verb: str, exception: str) -> Failure:
    frame = "\tat android.os.ShellCommand.exec(ShellCommand.java:38)"
    return Failure(f"\nException occurred while executing '{verb}':\njava.lang.{exception}\n{frame}", 255)


@command("dumpsys meminfo")
def meminfo(call: Call) -> None:
    options, names = call.options("", "local")
    if len(names) != 1:
        raise Unsupported("Only one process's memory is simulated")
    android = call.android
    with android.lock:
        if not (process := app_process(android, names[0])):
            call.print(f"No process found for: {names[0]}")
            return
        task = android.activities.task_of(process.name)
        activities = len(task.stack) if task else 0
        windows = (window for window in android.frame().windows if window.package == process.name)
        views = sum(1 for window in windows for _ in window.root.walk())
        trimmed = 40 * android.health.vitals[process.pid].trim_level
    java, native = 5200 + 1900 * activities + 14 * views, 11_400 + 2600 * activities + 31 * views - trimmed
    code, stack, other, system = 18_240, 980, 5120, 9300
    rows = {"Native Heap": native, "Dalvik Heap": java, "Stack": stack, ".apk mmap": code, "Unknown": other}
    total = sum(rows.values()) + system
    call.print("Applications Memory Usage (in Kilobytes):", uptime_line(), "")
    call.print(f"** MEMINFO in pid {process.pid} [{process.name}] **")

    def row(name: str, *cells: object) -> None:
        call.print(f"{name:>13}" + "".join(f"{cell:>9}" for cell in (*cells, "", "", "")[:8]))

    row("", "Pss", "Private", "Private", "SwapPss", "Rss", "Heap", "Heap", "Heap")
    row("", "Total", "Dirty", "Clean", "Dirty", "Total", "Size", "Alloc", "Free")
    row("", *["------"] * 8)
    for name, pss in (*rows.items(), ("TOTAL", total)):
        heap = (pss + 6000, pss + 2000, 4000) if name.endswith(("Heap", "TOTAL")) else ()
        row(name, pss, pss, 0, 0, pss * 2, *heap)
    call.print(" ", " App Summary", f"{'Pss(KB)':>30}{'Rss(KB)':>31}", f"{'------':>30}{'------':>31}")
    for name, pss in {
        "Java Heap": java,
        "Native Heap": native,
        "Code": code,
        "Stack": stack,
        "Graphics": 0,
    }.items():
        call.print(f"{name:>20}: {pss:8}{pss * 2:31}")
    call.print(f"{'Private Other':>20}: {other:8}", f"{'System':>20}: {system:8}")
    call.print(f"{'Unknown':>20}:{other * 2:40}", " ")
    call.print(f"{'TOTAL PSS':>20}: {total:8}{'TOTAL RSS':>21}: {total * 2:8}{'TOTAL SWAP PSS':>21}: {0:8}")
    if "local" in options:
        return
    call.print(" ", " Objects", f"{'Views':>20}: {views:8}{'ViewRootImpl':>21}: {activities:8}")
    call.print(f"{'AppContexts':>20}: {activities + 4:8}{'Activities':>21}: {activities:8}", " ")


@command("am send-trim-memory")
def send_trim_memory(call: Call) -> None:
    name, word = [*call.args, "", ""][:2]
    if (level := TRIM_LEVELS.get(word, int(word) if word.isdecimal() else None)) is None:
        raise Failure(f"Error: Unknown level option: {word}", 255)
    android, refusal = call.android, None
    with android.lock:
        if not (process := app_process(android, name)):
            refusal = f"Unknown process: {name}"
        elif android.health.vitals[process.pid].trim_level >= level:
            refusal = "Unable to set a higher trim level than current level"
        elif level >= TRIM_LEVELS["HIDDEN"] and android.activities.top.package == process.name:
            refusal = "Unable to set a background trim level on a foreground process"
        else:
            android.health.vitals[process.pid].trim_level = level
    if refusal:
        raise exception_in("send-trim-memory", f"IllegalArgumentException: {refusal}")


@command("am dumpheap")
def dump_heap(call: Call) -> None:
    """The file is a well-formed HPROF of an empty heap."""
    if len(call.args) != 2:
        raise Unsupported("Only `am dumpheap PROCESS FILE` is simulated", 255)
    android, (name, path) = call.android, call.args
    try:
        call.files.write(path, b"")
    except OSError:
        raise Failure(
            f"Error: Unable to open file: {path}\nConsider using a file under /data/local/tmp/", 255
        ) from None
    call.print(f"File: {path}")
    process = app_process(android, name)
    if not process or process.uid < FIRST_APP_UID:
        raise exception_in("dumpheap", f"IllegalArgumentException: Unknown process: {name}")
    package = android.packages.get(process.name)
    # Only a debug build of Android gives root through adbd or its own `su`.
    if not (package and package.debuggable) and android.root not in ("adbd", "aosp"):
        raise exception_in("dumpheap", f"SecurityException: Process not debuggable: {process.name}")
    call.print("Waiting for dump to finish...")
    call.sleep(_HEAP_DUMP_SECONDS * android.faults.recording_pace)
    header = b"JAVA PROFILE 1.0.3\0" + struct.pack(">IQ", 4, int(time.time() * 1000))
    records = ((0x01, struct.pack(">I", 1) + name.encode()), (0x1C, b""), (0x2C, b""))
    body = b"".join(struct.pack(">BII", tag, 0, len(data)) + data for tag, data in records)
    if call.files.find(path) and android.processes.get(process.pid):
        call.files.write(path, header + body)
