"""A step by one line of the source, which may take the VM several."""

import threading
from typing import Any

from devices.debugger.naming import Names, Position
from devices.debugger.patterns import LIBRARIES
from devices.debugger.wire.codec import Location
from devices.debugger.wire.protocol import Depth


class Step:
    """The VM knows nothing of inlining, and R8 may spread one line over many of its own."""

    def __init__(self, names: Names, thread: int, depth: Depth, unentered: int) -> None:
        self.ended = threading.Event()
        self.stop: dict[str, Any] | None = None
        self._names = names
        self._thread = thread
        self._depth = depth
        self._frame_count = names.machine.frame_count(thread)
        self._from = names.machine.frames(thread, 1)[0].location if self._frame_count else None
        positions = names.at(self._from) if self._from else ()
        self._start = positions[min(unentered, len(positions) - 1) :]
        self._skips_libraries = depth is Depth.INTO and not (self._start and _is_library(self._start[0]))
        self.ask_vm()

    def ask_vm(self) -> None:
        # Leaving an inlined function means walking to its end.
        depth = Depth.OVER if self._depth is Depth.OUT and len(self._start) > 1 else self._depth
        self.request = self._names.machine.step(
            self._thread, depth, LIBRARIES if self._skips_libraries else ()
        )

    def arrival(self, location: Location) -> int | None:
        """None if the step goes on. Otherwise how many inlined calls begin there, and are not entered yet."""
        here = self._names.at(location)
        is_made_up = not here[0].line or "$$ExternalSynthetic" in here[0].class_name
        if self._depth is Depth.INTO and (is_made_up or (self._skips_libraries and _is_library(here[0]))):
            return None
        is_same_method = self._from is not None and location[:3] == self._from[:3]
        if not is_same_method or self._names.machine.frame_count(self._thread) != self._frame_count:
            return 0
        # How many positions share the frame where the step is to end.
        kept = len(self._start) - (self._depth is Depth.OUT)
        if self._depth is Depth.INTO or len(here) <= kept:
            return None if here == self._start else 0
        # Kotlin gives a calling line an instruction of its own, but R8 may begin it inside what it inlined.
        is_same_call = here[0].copy or here[len(here) - kept :] == self._start[len(self._start) - kept :]
        return None if is_same_call or not kept else len(here) - kept

    def end(self, stop: dict[str, Any] | None) -> None:
        self.stop = stop
        self.ended.set()


def _is_library(position: Position) -> bool:
    return position.class_name.startswith(LIBRARIES)
