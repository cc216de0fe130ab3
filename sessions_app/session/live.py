"""What the worker remembers of an open session between its commands."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field

from agentweb.core.calls import Deadline, Listener
from agentweb.core.errors import CommandError
from agentweb.core.schema import CrashReport
from devices.adb.toasts import Toast
from devices.debugger.source.retrace import LoadedMapping
from devices.fleet.calls import DeviceCall
from devices.fleet.phone import Phone
from sessions_app.session import lifecycle, restoring
from sessions_app.session.crashes import SessionCrashes
from sessions_app.session.generations import Generations
from sessions_app.session.painted_text import LastReading
from sessions_app.session.printed_screens import PrintedScreens
from traces.recording.recorder import Recorder, recorder_of
from traces.recording.story import screen_lines

_LOOK_S, _LAST_LOOK_S = 5.0, 2.0


@dataclass
class LiveSession:
    id: str
    phone: Phone
    recorder: Recorder
    generations: Generations
    last_toast: int
    # The apps that this session has seen or launched.
    packages: set[str] = field(default_factory=set)
    # The app that a failed check is about, even when a dialog or the launcher has come to the front.
    launched: str = ""
    is_open: bool = True
    # These take part in each of its commands: the lease, and a debugger.
    listeners: dict[str, Listener[DeviceCall]] = field(default_factory=dict)
    # It gives an obfuscated app's crashes their original names, with or without a debugger.
    mapping: LoadedMapping | None = None
    # The batch or flow whose step last looked at the screen.
    last_look_for: str = ""
    last_reading: LastReading = field(default_factory=LastReading)
    printed: PrintedScreens = field(default_factory=PrintedScreens)
    _reporting: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self.crashes = SessionCrashes(self.phone, self.recorder, self.packages, self._retrace)

    @property
    def trace_id(self) -> int:
        return self.recorder.trace.pk

    def _retrace(self, report: CrashReport) -> CrashReport:
        return self.mapping.retrace(report) if self.mapping else report

    def take_new_toasts(self) -> list[Toast]:
        with self._reporting:
            new = self.phone.automation.toasts.after(self.last_toast)
            self.last_toast = new[-1].number if new else self.last_toast
        return new

    def screen_lines_now(self) -> list[str]:
        """The screen as masked lines of text, or none if it cannot be read."""
        try:
            screen = self.phone.observe(Deadline.after(_LOOK_S)).screen
        except CommandError:
            return []
        return list(map(self.recorder.secrets.mask, screen_lines(screen)))

    def close(self) -> None:
        for listener in list(self.listeners.values()):
            listener.close()
        self.listeners.clear()
        self.crashes.close()
        self.mapping = None
        lifecycle.close_session(self.id)
        self.is_open = False
        restoring.note_session_closed(self.phone, self.id)
        _live.pop(self.id, None)
        if not any(other.phone is self.phone for other in list(_live.values())):
            self._end_use_of_secrets()

    def _end_use_of_secrets(self) -> None:
        """A last look says whether one is left on the screen, for whoever sees the device next."""
        secrets = self.recorder.secrets
        if (secrets or secrets.may_show) and self.phone.automation.status.answers:
            with suppress(CommandError):
                self.phone.observe(Deadline.after(_LAST_LOOK_S))
        secrets.end_session()


_live: dict[str, LiveSession] = {}
_opening = threading.Lock()


def live_session(session_id: str, phone: Phone) -> LiveSession:
    with _opening:
        if session_id not in _live:
            recorder = recorder_of(lifecycle.find_open(session_id).trace_id)
            generations = Generations(session_id, recorder, phone)
            last_toast = phone.automation.toasts.latest
            _live[session_id] = LiveSession(session_id, phone, recorder, generations, last_toast)
        return _live[session_id]
