"""A thread's stack as it was written: inlined calls are frames, and coroutine plumbing is folded."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from devices.debugger.naming import Names, Position
from devices.debugger.vm.machine import Frame

_PLUMBING_METHODS = {
    ("kotlin.coroutines.jvm.internal.BaseContinuationImpl", "resumeWith"),
    ("kotlinx.coroutines.DispatchedTask", "run"),
}
_PLUMBING_CLASSES = (
    "kotlinx.coroutines.scheduling.",
    "kotlinx.coroutines.internal.LimitedDispatcher",
)
_FRAMES_AT_ONCE = 16


class Level(NamedTuple):
    frame: Frame
    # Which of the positions that share the frame this is.
    inline_depth: int
    position: Position
    is_inlined: bool


class Stack:
    def __init__(self, names: Names, thread: int, unentered: int = 0) -> None:
        self._names = names
        self._thread = thread
        self._unentered = unentered
        self._depth = names.machine.frame_count(thread)

    def levels(self) -> Iterator[Level]:
        """From the top. Only as many are read as are taken."""
        machine, done, skipped = self._names.machine, 0, self._unentered
        while done < self._depth:
            frames = machine.frames(self._thread, min(_FRAMES_AT_ONCE, self._depth - done), start=done)
            machine.types.prefetch_places(frame.location for frame in frames)
            done += _FRAMES_AT_ONCE
            for frame in frames:
                positions = self._names.at(frame.location)
                for depth in range(min(skipped, len(positions) - 1), len(positions)):
                    yield Level(frame, depth, positions[depth], depth < len(positions) - 1)
                skipped = 0

    def as_json(self, max_frames: int) -> dict[str, Any]:
        frames: list[dict[str, Any]] = []
        total, truncated = self._depth, False
        for index, level in enumerate(self.levels()):
            is_folded = index > 0 and _is_plumbing(level.position)
            if is_folded and frames[-1].get("filtered"):
                frames[-1]["count"] += 1
            elif truncated := len(frames) == max_frames:
                break
            elif is_folded:
                frames.append({"filtered": True, "count": 1, "reason": "coroutine_internal"})
            else:
                frames.append(_frame_json(index, level))
            total += level.is_inlined
        return {
            "frames": frames,
            "frame_count": total,
            "total_frames": total,
            "shown_frames": len(frames),
            "max_frames": max_frames,
            "truncated": truncated,
        }


def _is_plumbing(position: Position) -> bool:
    """Not `invokeSuspend`, which is the body of the app's own coroutine."""
    return position[:2] in _PLUMBING_METHODS or position.class_name.startswith(_PLUMBING_CLASSES)


def _frame_json(index: int, level: Level) -> dict[str, Any]:
    at = level.position
    shown: dict[str, Any] = {
        "index": index,
        "class": at.class_name,
        "method": at.method,
        "line": at.line or -1,
    }
    if at.source:
        shown["source"] = at.source
    if level.is_inlined:
        shown["inlined"] = True
    return shown
