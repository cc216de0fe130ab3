"""Keeps calls from hanging on an app whose main thread a debugger holds.

Android asks that thread for the app's tree, and waits for it to finish each injected event.
"""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError

_LOOK_TIMEOUT_S = 5.0


@dataclass(frozen=True)
class Stall:
    package: str
    refusal: Callable[[], CommandError]


class CutShortError(Exception):
    """A call was under way when the app stopped, and its answer is no longer waited for."""

    def __init__(self, stall: Stall) -> None:
        self.stall = stall


class Stalls:
    def __init__(self, packages_on_screen: Callable[[Deadline], set[str]]) -> None:
        self._packages_on_screen = packages_on_screen
        self._by_holder: dict[str, Stall] = {}
        self._waiting: dict[socket.socket, list[Stall]] = {}

    def begin(self, holder: str, stall: Stall) -> None:
        is_new, self._by_holder[holder] = holder not in self._by_holder, stall
        if is_new and self._waiting:
            threading.Thread(target=self._cut_short, name="stall", daemon=True).start()

    def end(self, holder: str) -> None:
        self._by_holder.pop(holder, None)

    def refuse_if_held(self, is_meant: Callable[[str], bool]) -> None:
        for stall in list(self._by_holder.values()):
            if is_meant(stall.package):
                raise stall.refusal()

    @contextmanager
    def watching(self, stream: socket.socket, deadline: Deadline) -> Iterator[None]:
        """Surrounds an exchange. It refuses to begin while a held app is on the screen."""
        cut_by = self._waiting[stream] = []
        try:
            if self._by_holder:
                self.refuse_if_held(self._packages_on_screen(deadline).__contains__)
            try:
                yield
            except Exception as fault:
                # Our own refusal, as at the deadline, comes before anything is sent.
                if cut_by and not isinstance(fault, CommandError):
                    raise CutShortError(cut_by[0]) from None
                raise
        finally:
            del self._waiting[stream]

    def _cut_short(self) -> None:
        with suppress(CommandError):
            shown = self._packages_on_screen(Deadline.after(_LOOK_TIMEOUT_S))
            for stall in (each for each in list(self._by_holder.values()) if each.package in shown):
                for stream, cut_by in list(self._waiting.items()):
                    cut_by.append(stall)
                    # Only for reading, so that input which is being written still goes out whole.
                    with suppress(OSError):
                        stream.shutdown(socket.SHUT_RD)
