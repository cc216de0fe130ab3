"""Notes what one command sees of the screen. In a started trace it adds a frame before and after."""

import time
from contextlib import suppress

from agentweb.core.calls import Deadline, Listener
from agentweb.core.errors import CommandError
from agentweb.core.schema import Output
from agentweb.core.table import Where
from devices.fleet.calls import DeviceCall
from devices.fleet.phone import Observation
from sessions_app.session.incidents import FlowStep
from sessions_app.session.live import LiveSession
from traces.masking import secrets_of
from traces.recording import frames
from traces.recording.recorder import Observations

# A frame is worth only so much of a command's time.
_FRAME_S = 5.0
_STILL_FRESH_S = 0.02


def _watched_step(call: DeviceCall) -> FlowStep | None:
    """Once it has sent input a step cannot begin again, so it no longer gives way to a handler."""
    step: FlowStep | None = getattr(call, "flow_step", None)
    return step if step and step.triggers and not call.inputs_sent else None


class Observer(Listener[DeviceCall]):
    def __init__(self, session: LiveSession, deadline: Deadline) -> None:
        self.seen = Observations()
        self._session = session
        self._phone = session.phone
        self._deadline = deadline
        self._inputs_at_last_look = 0
        self._framed: Observation | None = None
        self._framed_at = 0.0

    def before_handler(self, call: DeviceCall) -> None:
        if self._takes_frames(call) and call.job.command.changes_device:
            self.frame_before()

    def before_input(self, call: DeviceCall) -> None:
        # A key or a swipe may need no look, and would reach the dialog that a flow has a handler for.
        if (step := _watched_step(call)) and call.job.command.name.startswith("action "):
            step.give_way((self.seen.before or call.observe()).screen)

    def after_handler(self, call: DeviceCall, output: Output) -> None:
        if self._takes_frames(call) and (call.inputs_sent or self.seen.after or call.job.command.is_check):
            self.frame_after(call.inputs_sent)

    def observe(self, call: DeviceCall) -> Observation:
        seen = (not call.inputs_sent and self.fresh_look()) or self._phone.observe(self._deadline)
        self._phone.automation.collect_toast(self._deadline)
        seen = self.saw(seen, inputs_sent=call.inputs_sent, may_act=call.job.command.changes_device)
        if seen.screen.windows and seen.screen.windows.package:
            self._session.packages.add(seen.screen.windows.package)
        if step := _watched_step(call):
            step.give_way(seen.screen)
        return seen

    def _takes_frames(self, call: DeviceCall) -> bool:
        return bool(self._session.recorder.started) and call.job.command.where is Where.LANE

    def frame_before(self) -> None:
        """Picture, then dump: nothing may come between the look that finds a target and the touch."""
        earlier = self._framed
        self._framed = self.seen.before_frame = None
        with suppress(CommandError):
            deadline = self._brief_deadline()
            picture = frames.grab_frame(self._phone, earlier.screen if earlier else None, deadline)
            self.seen.before = self._framed = self._phone.observe(deadline)
            self._framed_at = time.monotonic()
            self.seen.before_frame = self._masked(picture, [earlier, self._framed])

    def fresh_look(self) -> Observation | None:
        """The dump that went with the frame serves as the command's own first look."""
        is_fresh = time.monotonic() - self._framed_at < _STILL_FRESH_S
        self._framed_at = 0.0
        return self._framed if is_fresh else None

    def saw(self, seen: Observation, *, inputs_sent: int, may_act: bool) -> Observation:
        """Returns the newest look, which is a later one if the frame had to be taken again."""
        self._inputs_at_last_look = inputs_sent
        if inputs_sent or not may_act:
            self.seen.after = seen
            return seen
        self.seen.before = seen
        if self._framed and self._framed.screen.signature != seen.screen.signature:
            self._framed = seen
            self.frame_before()
            self._framed_at = 0.0
        return self.seen.before

    def frame_after(self, inputs_sent: int) -> None:
        with suppress(CommandError):
            deadline = self._brief_deadline()
            if self.seen.after is None or self._inputs_at_last_look != inputs_sent:
                self.seen.after = self._phone.observe(deadline)
            first = self.seen.after
            picture = frames.grab_frame(self._phone, first.screen, deadline)
            # What must be hidden may have moved meanwhile.
            later = self._phone.observe(deadline) if secrets_of(self._phone.device.pk).may_show else None
            self.seen.after_frame = self._masked(picture, [first, later])

    def _masked(self, picture: bytes | None, looks: list[Observation | None]) -> bytes | None:
        screens = [look.screen for look in looks if look]
        return picture and frames.blacked_out(picture, screens, secrets_of(self._phone.device.pk))

    def _brief_deadline(self) -> Deadline:
        return Deadline.after(min(_FRAME_S, self._deadline.remaining_s()))
