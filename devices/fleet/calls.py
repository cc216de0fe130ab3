"""A command's hold on a device: its turn in the lane, the lease, and the count of what it sent."""

import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from agentweb.core.calls import Call, Job, Listener
from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Output
from agentweb.core.table import Where
from devices.adb.keycodes import KEY_CODES
from devices.adb.link import ShellResult, outcome_unknown
from devices.adb.stalls import CutShortError
from devices.fleet import leases
from devices.fleet.inventory import fleet
from devices.fleet.phone import Observation, Phone
from devices.logcat.crashes import Sender

POLL_S = 0.05
# A start that takes longer may be stuck, and a whole look says why.
_START_WATCHED_S = 2.0

# These calls return only when the app's main thread has dealt with them.
_TOUCHES = ("click", "swipe", "swipePoints", "drag", "gesture", "injectInputEvent")
_WAIT_ON_THE_APP = frozenset([*_TOUCHES, "pressKeyCode", "setText"])
_SYSTEM_KEYS = frozenset(KEY_CODES[name] for name in ("home", "recents", "power", "sleep", "wakeup"))


class DeviceCall(Call):
    after_input_note = " Some input had already reached the device."

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.inputs_sent = 0
        self.last_input_at = 0.0
        # Whether a debugger stopped the app before it had finished with the last input.
        self.input_is_unfinished = False
        self.as_sender: Sender | None = None
        self._waits_until = 0.0
        self._listeners.append(_InputGuard())
        self._turn = self.phone.lane.join(job.deadline) if job.command.where is Where.LANE else None

    @cached_property
    def phone(self) -> Phone:
        return fleet.phone(self.job.route.serial)

    @contextmanager
    def turn(self) -> Iterator[None]:
        try:
            if self._turn:
                self._turn.take()
            yield
        finally:
            if self._turn:
                self._turn.leave()

    def pause(self, seconds: float) -> None:
        """Sleeps without holding the lane."""
        if self._turn:
            self._turn.yield_for(seconds)
        else:
            self.deadline.sleep(seconds)
        self.admit()

    def polls(self, timeout_s: float) -> Iterator[int]:
        """Yields at once, then after each pause. The last attempt begins when the time is up."""
        until = time.monotonic() + timeout_s
        for attempt in itertools.count():
            yield attempt
            if (left_s := until - time.monotonic()) <= 0:
                return
            self.pause(min(POLL_S, left_s))

    @contextmanager
    def waiting(self, timeout_s: float) -> Iterator[None]:
        """For so long, a look may first wait for an activity to start."""
        outer = self._waits_until
        self._waits_until = max(outer, time.monotonic() + timeout_s)
        try:
            yield
        finally:
            self._waits_until = outer

    def await_start(self) -> None:
        """Reads only the windows meanwhile: a dump would show the old page, and outlast the start."""
        phone, until = self.phone, min(self._waits_until, time.monotonic() + _START_WATCHED_S)
        while phone.motion.may_be_starting and (began := time.monotonic()) < until:
            phone.motion.note_windows(phone.windows(self.deadline), time.monotonic())
            phone.automation.collect_toast(self.deadline, if_logged=True)
            if phone.motion.may_be_starting:
                self.pause(max(0.0, began + POLL_S - time.monotonic()))

    def observe(self) -> Observation:
        return self.phone.observe(self.deadline)

    def shell(self, line: str) -> ShellResult:
        """A shell command that changes nothing."""
        return self.phone.link.shell(line, self.deadline)

    def send(self, method: str, *params: Any) -> Any:
        """Input through the automation server."""
        is_for_system = method == "pressKeyCode" and params[0] in _SYSTEM_KEYS
        stalls = self.phone.stalls if method in _WAIT_ON_THE_APP and not is_for_system else None
        self._prepare_input()
        sent_before = self.inputs_sent
        try:
            return self.phone.automation.send(method, list(params), self.deadline, self._count_input, stalls)
        except CutShortError:
            self.input_is_unfinished = True
            return True
        finally:
            # Input whose answer was lost may have set the screen moving too.
            if self.inputs_sent > sent_before:
                self._note_end_of_input()

    def send_shell(self, line: str) -> ShellResult:
        """A shell command that changes the device."""
        if line.startswith("am start -W"):
            # It would wait for a frame that the app cannot draw.
            self.phone.stalls.refuse_if_held(lambda package: f"{package}/" in line)
        self._prepare_input()
        started = self.phone.link.start_shell(line, self.deadline)
        self._count_input()
        try:
            return self.phone.link.finish_shell(started, self.deadline)
        except CommandError:
            raise outcome_unknown(self.phone.serial) from None
        finally:
            self._note_end_of_input()

    def send_text_to_page(self, text: str) -> bool:
        """Replaces the text of a WebView's focused field. False if nothing was sent."""

        @contextmanager
        def sending() -> Iterator[None]:
            self.deadline.check()
            self._count_input()
            try:
                yield
            except Exception:
                raise outcome_unknown(self.phone.serial) from None
            finally:
                self._note_end_of_input()

        self._prepare_input()
        return self.phone.webviews.set_text(text, sending(), self.deadline)

    def _prepare_input(self) -> None:
        # Or an earlier toast would pass for this input's.
        self.phone.automation.collect_toast(self.deadline)
        self._announce_input()

    def _announce_input(self) -> None:
        for listener in self.listeners():
            listener.before_input(self)
        self.as_sender = self.as_sender or self.phone.crashes.note_input(self.job.diagnostic_id)

    def _note_end_of_input(self) -> None:
        self.last_input_at = time.monotonic()
        self.phone.expect_motion()

    def _count_input(self) -> None:
        if not self.inputs_sent:
            self.phone.note_screen_before_input()
        self.inputs_sent += 1
        self.phone.last_input_at = time.monotonic()
        self.phone.automation.toasts.note_input()
        self.phone.stirred.set()


class _InputGuard(Listener[DeviceCall]):
    """Keeps input from a device that somebody else holds, and tells a failed command if any was sent."""

    def admit(self, call: DeviceCall) -> None:
        if call.job.command.changes_device:
            leases.require_access(call.phone.device.pk, call.caller)

    def conclude(self, call: DeviceCall, output: Output) -> None:
        if output.error and call.job.command.changes_device:
            output.error.context["input_sent"] = call.inputs_sent > 0
            if call.inputs_sent and output.error.kind not in (Code.OUTCOME_UNKNOWN, Code.ACTION_FAILED):
                output.error.remediation += call.after_input_note

    def answered(self, call: DeviceCall, body: bytes) -> None:
        if call.as_sender:
            call.phone.crashes.note_end(call.as_sender)
