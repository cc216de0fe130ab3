"""`dumpsys gfxinfo PACKAGE [framestats]`."""

import math
import re
from dataclasses import dataclass

_PROCESS = re.compile(r"^\*\* Graphics info for pid (\d{1,9}) \[(.*)\] \*\*", re.MULTILINE)
_PROFILE = re.compile(r"^---PROFILEDATA---\n(Flags,.*?)^---PROFILEDATA---", re.MULTILINE | re.DOTALL)
_ROW = re.compile(r"(?:-?\d{1,19},)+")
_SIXTY_HERTZ_NS = 16_666_667
# Each stage runs from its column to that of the next.
_STAGES = {
    "delay": "IntendedVsync",
    "input": "HandleInputStart",
    "animation": "AnimationStart",
    "layout": "PerformTraversalsStart",
    "draw": "DrawStart",
    "sync": "SyncQueued",
    "commands": "IssueDrawCommandsStart",
    "gpu": "SwapBuffers",
}


@dataclass(frozen=True)
class FrameSummary:
    """Since the process started, or its figures were reset."""

    total_frames: int
    janky_frames: int | None
    # These three are None before the first frame, for which Android prints 0% and a made-up percentile.
    janky_ratio: float | None
    # Such as "21.90%", as android-emu-agent gives it.
    janky_percent: str | None
    percentiles: dict[str, float] | None
    causes: dict[str, int]


@dataclass(frozen=True)
class Frame:
    # By the device's monotonic clock.
    started_ms: float
    duration_ms: float
    missed_deadline: bool
    slowest_stage: str


@dataclass(frozen=True)
class FrameStats:
    """Each window's last 120 frames or so."""

    count: int
    # Frames that Android marks as unusual, such as a window's first, and that are not counted.
    skipped: int
    missed_deadline: int
    percentiles: dict[str, float]
    frames: list[Frame]


@dataclass(frozen=True)
class Graphics:
    pid: int
    process: str
    summary: FrameSummary | None
    framestats: FrameStats | None


def parse_gfxinfo(text: str) -> list[Graphics]:
    _, *parts = _PROCESS.split(text.replace("\r", ""))
    return [
        Graphics(int(parts[at]), parts[at + 1], _summary(parts[at + 2]), _framestats(parts[at + 2]))
        for at in range(0, len(parts), 3)
    ]


def _summary(text: str) -> FrameSummary | None:
    # Each window repeats these lines for itself.
    text = re.split(r"^(?:Profile data in ms:|Window: )", text, maxsplit=1, flags=re.MULTILINE)[0]
    if not (total := re.search(r"^Total frames rendered: (\d{1,15})\n", text, re.MULTILINE)):
        return None
    frames = int(total[1])
    janky = re.search(r"^Janky frames: (\d{1,15}) ", text, re.MULTILINE)
    percentiles = re.findall(r"^(\d\d)th percentile: (\d{1,9})ms", text, re.MULTILINE)
    causes = re.findall(r"^Number ([A-Za-z ]+): (\d{1,15})\n", text, re.MULTILINE)
    return FrameSummary(
        total_frames=frames,
        janky_frames=int(janky[1]) if janky else None,
        janky_ratio=round(int(janky[1]) / frames, 4) if janky and frames else None,
        janky_percent=f"{int(janky[1]) / frames:.2%}" if janky and frames else None,
        percentiles={f"p{rank}_ms": float(ms) for rank, ms in percentiles}
        if frames and percentiles
        else None,
        causes={name.lower().replace(" ", "_"): int(count) for name, count in causes},
    )


def _framestats(text: str) -> FrameStats | None:
    rows: list[dict[str, int]] = []
    for block in _PROFILE.findall(text):
        header, *lines = block.split("\n")
        names = header.rstrip(",").split(",")
        values = (line.rstrip(",").split(",") for line in lines if _ROW.fullmatch(line))
        if {*_STAGES.values(), "FrameCompleted"} <= set(names):
            rows += (dict(zip(names, map(int, row), strict=True)) for row in values if len(row) == len(names))
    usual = (
        row for row in rows if not row["Flags"] and 0 < row["FrameCompleted"] - row["IntendedVsync"] < 1e12
    )
    frames = sorted(map(_frame, usual), key=lambda frame: frame.started_ms)
    if not frames:
        return None
    durations = sorted(frame.duration_ms for frame in frames)
    return FrameStats(
        count=len(frames),
        skipped=len(rows) - len(frames),
        missed_deadline=sum(frame.missed_deadline for frame in frames),
        percentiles={f"p{p}_ms": durations[math.ceil(len(frames) * p / 100) - 1] for p in (50, 90, 95, 99)},
        frames=frames,
    )


def _frame(row: dict[str, int]) -> Frame:
    started, ended = row["IntendedVsync"], row["FrameCompleted"]
    marks = [*(row[column] for column in _STAGES.values()), ended]
    stages = {name: marks[at + 1] - marks[at] for at, name in enumerate(_STAGES)}
    # Before Android 12 a frame does not say when it was due.
    due = row.get("FrameDeadline", started + _SIXTY_HERTZ_NS)
    slowest = max(stages, key=stages.__getitem__)
    return Frame(round(started / 1e6, 2), round((ended - started) / 1e6, 2), ended > due, slowest)
