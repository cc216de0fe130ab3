"""Notes what one command sees of the screen. In a started trace it adds a frame before and after."""

import time
from contextlib import suppress

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.fleet.phone import Observation, Phone
from traces.masking import secrets_of
from traces.recording import frames
from traces.recording.recorder import Witnessed

# A frame is worth only so much of a command's time.
_FRAME_S = 5.0
_STILL_FRESH_S = 0.02


class Witness:
    def __init__(self, phone: Phone, deadline: Deadline) -> None:
        self.seen = Witnessed()
        self._phone = phone
        self._deadline = deadline
        self._inputs_at_last_look = 0
        self._framed: Observation | None = None
        self._framed_at = 0.0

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
            later = self._phone.observe(deadline) if secrets_of(self._phone.device.pk) else None
            self.seen.after_frame = self._masked(picture, [first, later])

    def _masked(self, picture: bytes | None, looks: list[Observation | None]) -> bytes | None:
        screens = [look.screen for look in looks if look]
        return picture and frames.blacked_out(picture, screens, secrets_of(self._phone.device.pk))

    def _brief_deadline(self) -> Deadline:
        return Deadline.after(min(_FRAME_S, self._deadline.remaining_s()))
