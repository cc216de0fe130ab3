"""A progress bar on standard error, when that is a terminal and the wait is long enough to notice."""

import os
import sys
import time

from agentweb.core.wording import printable

_QUIET_S = 0.25
_REDRAW_S = 0.1
_WIDTH = 20


class Progress:
    def __init__(self, label: str, total: int | None) -> None:
        self._label = printable(label)
        self.total, self._done = total, 0
        self._due = time.monotonic() + _QUIET_S if sys.stderr.isatty() else float("inf")
        self._drawn = False

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._drawn:
            self._draw("")

    def advance(self, byte_count: int) -> None:
        done = self._done = self._done + byte_count
        if self.total:
            self.show(f"of {self.total / 1e6:.1f} MB  {self._label}", min(1.0, done / self.total))
        else:
            self.show(f"{done / 1e6:.1f} MB  {self._label}", None)

    def show(self, text: str, share: float | None) -> None:
        if time.monotonic() < self._due:
            return
        self._due, self._drawn = time.monotonic() + _REDRAW_S, True
        bar = ("#" * round((share or 0) * _WIDTH)).ljust(_WIDTH, "-")
        self._draw(text if share is None else f"[{bar}] {share:4.0%} {text}")

    def _draw(self, line: str) -> None:
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        sys.stderr.write(f"\r{line[: columns - 1]}\x1b[K")
        sys.stderr.flush()
