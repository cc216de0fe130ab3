"""`dumpsys gfxinfo`. The layout is Android 14's. Each input draws some frames, whose times are made up."""

import math
import random

from ...system.android import Android
from ...system.processes import Process
from ..call import Call, Unsupported, command
from .memory import app_process, uptime_line

INTERVAL_NS = 16_666_667
RING = 120
COLUMNS = (
    "Flags,FrameTimelineVsyncId,IntendedVsync,Vsync,InputEventId,HandleInputStart,AnimationStart,"
    "PerformTraversalsStart,DrawStart,FrameDeadline,FrameInterval,FrameStartTime,SyncQueued,SyncStart,"
    "IssueDrawCommandsStart,SwapBuffers,FrameCompleted,DequeueBufferDuration,QueueBufferDuration,"
    "GpuCompleted,SwapBuffersCompleted,DisplayPresentTime,CommandSubmissionCompleted,"
)


def _frames(android: Android, process: Process) -> list[tuple[int, int]]:
    vitals = android.health.vitals[process.pid]
    is_new = not vitals.drawn_until and android.activities.task_of(process.name)
    bursts = [(vitals.started, 8)] if is_new else []
    since = vitals.drawn_until or vitals.started
    inputs = (each for each in android.records.inputs.entries() if each.package == process.name)
    bursts += [(each.at, 40 if each.kind == "swipe" else 12) for each in inputs if each.at > since]
    for at, count in bursts:
        chance = random.Random(len(vitals.frames))
        start = max(int(at * 1e9), vitals.frames[-1][0] + INTERVAL_NS if vitals.frames else 0)
        for number in range(count):
            is_slow = number == 0 or chance.random() < 0.05
            milliseconds = chance.uniform(20, 48) if is_slow else chance.uniform(5, 12)
            vitals.frames.append((start + number * INTERVAL_NS, int(milliseconds * 1e6)))
        vitals.drawn_until = at
    return list(vitals.frames)


def _statistics(frames: list[tuple[int, int]], since_ns: int) -> list[str]:
    times = sorted(math.ceil(duration / 1e6) for _, duration in frames)
    janky = sum(duration > INTERVAL_NS for _, duration in frames)
    share = f"{janky} ({100 * janky / len(frames) if frames else 0:.2f}%)"
    # With no frames, Android prints its histogram's last bucket.
    ranks = {rank: times[len(times) * rank // 100] if times else 4950 for rank in (50, 90, 95, 99)}
    causes = {"Missed Vsync": 0, "High input latency": 0, "Slow UI thread": janky, "Slow bitmap uploads": 0}
    causes |= {"Slow issue draw commands": 0, "Frame deadline missed": janky}
    return [
        f"Stats since: {since_ns}ns",
        f"Total frames rendered: {len(frames)}",
        f"Janky frames: {share}",
        f"Janky frames (legacy): {share}",
        *(f"{rank}th percentile: {milliseconds}ms" for rank, milliseconds in ranks.items()),
        *(f"Number {cause}: {count}" for cause, count in causes.items()),
    ]


def _row(number: int, start: int, duration: int) -> str:
    def at(share: float) -> int:
        return start + int(duration * share)

    # As on a device, the values of FrameInterval and FrameStartTime are in each other's columns.
    cells = [int(number == 0), 1000 + number, start, start, 0, at(0.02), at(0.04), at(0.1), at(0.55)]
    cells += [start + INTERVAL_NS, at(0.01), INTERVAL_NS, at(0.65), at(0.66), at(0.7), at(0.85), at(1)]
    cells += [21_000, 190_000, at(1), at(0.9), 0, at(0.85)]
    return "".join(f"{cell}," for cell in cells)


@command("dumpsys gfxinfo")
def gfxinfo(call: Call) -> None:
    if not call.args or call.args[1:] not in ([], ["framestats"], ["reset"]):
        raise Unsupported("Only one process's frames are simulated")
    android = call.android
    with android.lock:
        if not (process := app_process(android, call.args[0])):
            call.print(f"No process found for: {call.args[0]}")
            return
        frames, vitals = _frames(android, process), android.health.vitals[process.pid]
        task = android.activities.task_of(process.name)
        window = f"{process.name}/{task.stack[-1].name}" if task else None
        if "reset" in call.args:
            vitals.frames.clear()
    statistics = _statistics(frames, int(vitals.started * 1e9))
    call.print("Applications Graphics Acceleration Info:", uptime_line(), "")
    call.print(f"** Graphics info for pid {process.pid} [{process.name}] **", "", *statistics, "")
    call.print("Pipeline=Skia (OpenGL)", "", "Profile data in ms:", "")
    if window:
        call.print(f"\t{window}/android.view.ViewRootImpl@5c1d2e7 (visibility=0)")
    if window and "framestats" in call.args:
        rows = [_row(number, *frame) for number, frame in list(enumerate(frames))[-RING:]]
        call.print(
            f"Window: {window}", *statistics, "", "---PROFILEDATA---", COLUMNS, *rows, "---PROFILEDATA---"
        )
    call.print("View hierarchy:", "", f"Total ViewRootImpl   : {int(bool(window))}")
