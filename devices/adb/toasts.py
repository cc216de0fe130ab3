"""A device's toasts. They are in no dump: the automation server hears each, and keeps the last."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agentweb.core.calls import Deadline
from devices.adb.internals import TOAST_LOG_LINE
from devices.parsers.windows import WindowState

# Android announces a toast a moment before its window is there, and shows a long one for 3.5 s.
_APPEARS_S, _LONGEST_S = 0.3, 4.0


@dataclass(frozen=True)
class Toast:
    number: int
    text: str
    heard_at: float
    # How many inputs the device had been sent by then.
    after_inputs: int


class Toasts:
    """A server that we launched logs each toast to us, so it is asked only when there is one."""

    def __init__(self, call: Callable[[str, list[Any], Deadline], Any]) -> None:
        self._call = call
        self._heard: deque[Toast] = deque(maxlen=20)
        self._collecting = threading.Lock()
        self._log_tail = b""
        self._logged: tuple[float, int] | None = None
        self._knows_age = False
        self.reads_log = False
        self.inputs = 0
        # Whether a server has been listening ever since the last input.
        self.none_missed = True

    @property
    def latest(self) -> int:
        return self._heard[-1].number if self._heard else 0

    def after(self, number: int) -> list[Toast]:
        return [toast for toast in list(self._heard) if toast.number > number]

    def since_input(self, count: int = 1) -> list[Toast]:
        """Those that followed one of the last `count` inputs."""
        return [toast for toast in list(self._heard) if toast.after_inputs > self.inputs - count]

    def showing(self, windows: WindowState | None) -> Toast | None:
        """Android shows one at a time."""
        if not self._heard:
            return None
        toast, has_window = self._heard[-1], windows.toast_visible if windows else None
        lasts_s = _LONGEST_S if has_window is None else _APPEARS_S
        return toast if has_window or time.monotonic() - toast.heard_at < lasts_s else None

    def note_input(self) -> None:
        self.inputs += 1
        self.none_missed = True

    def note_launch(self) -> None:
        self.reads_log = self._knows_age = True
        self.none_missed = not self.inputs

    def note_output(self, chunk: bytes) -> None:
        if TOAST_LOG_LINE in self._log_tail + chunk:
            self._logged = time.monotonic(), self.inputs
        self._log_tail = (self._log_tail + chunk)[1 - len(TOAST_LOG_LINE) :]

    @property
    def is_one_waiting(self) -> bool:
        return self._logged is not None

    def collect(self, deadline: Deadline) -> None:
        with self._collecting:
            logged = self._logged
            if text := self._call("getLastToast", [], deadline):
                self._call("clearLastToast", [], deadline)
                # What another tool's server holds when we first ask may be hours old.
                if self._knows_age:
                    when = logged or (time.monotonic(), self.inputs)
                    self._heard.append(Toast(self.latest + 1, text, *when))
            self._knows_age = True
            if self._logged is logged:
                self._logged = None
