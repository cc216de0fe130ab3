"""Adds the words that only pixels show to a command's looks at the screen, where they are needed."""

import hashlib
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from PIL import Image

from agentweb.core.errors import Code, CommandError
from devices.control.screenshots import take_screenshot
from devices.fleet.calls import DeviceCall
from devices.fleet.phone import Observation
from devices.ocr import engine
from devices.screen import Screen
from devices.screen.additions import PICTURE
from devices.screen.painted import is_canvas, with_words
from devices.screen.pixels import Pixels
from sessions_app.flows.model import SELECTOR_FIELDS
from sessions_app.session import incidents
from sessions_app.session.codes import SessionCode
from sessions_app.session.generations import Generations
from traces.masking import secrets_of
from traces.recording.frames import hidden_areas
from traces.recording.recorder import Observations

_ASKS = re.compile(r"""(?:^|[\s(|])ocr:["']?true""", re.IGNORECASE)
# An app that is starting may expose nothing for a moment too.
_CANVAS_AFTER_S = 1.0


@dataclass
class LastReading:
    """Of a session. A screen that holds still is read once."""

    picture_hash: bytes = b""
    lines: list[engine.Line] = field(default_factory=list)
    canvas_since: float | None = None


class PaintedText:
    def __init__(
        self, call: DeviceCall, generations: Generations, last: LastReading, seen: Observations
    ) -> None:
        self._call, self._generations, self._last, self._recorded = call, generations, last, seen
        # Unless the command says, its targets decide.
        self.is_asked_for: bool | None = None

    def added_to(self, look: Callable[[], Observation]) -> Observation:
        seen = look()
        if self.is_asked_for is None:
            self.is_asked_for = self._targets_ask()
        if self.is_asked_for:
            require_ocr()
        elif not (self._has_stayed_a_canvas(seen.screen) and engine.is_installed()):
            return seen
        try:
            return seen if seen.screen.unreliable else self._read(seen, look)
        except CommandError as fault:
            if self.is_asked_for or fault.code is not Code.CAPTURE_BLOCKED:
                raise
            return seen

    def expect_canvas(self) -> None:
        """For a caller that has already given the tree its time."""
        self._last.canvas_since = time.monotonic() - _CANVAS_AFTER_S

    def _read(self, seen: Observation, look: Callable[[], Observation]) -> Observation:
        call, last = self._call, self._last
        picture = self._picture(seen.screen)
        picture_hash = hashlib.sha256(picture.tobytes()).digest()
        if picture_hash == last.picture_hash:
            lines = last.lines
        else:
            last.lines, last.picture_hash = engine.read_lines(picture), picture_hash
            # Reading takes long enough for the screen to change, and a touch may follow.
            seen = look()
            lines = engine.still_shown(last.lines, picture, self._picture(seen.screen))
        screen = seen.screen
        hidden = hidden_areas(screen, secrets_of(call.phone.device.pk))
        read = Observation.of(with_words(seen.dump, screen, lines, hidden), seen.window_text, seen)
        if screen.unreliable:
            return seen
        # The step keeps what its verdict or its touch rested on.
        if self._recorded.after is seen:
            self._recorded.after = read
        elif self._recorded.before is seen:
            self._recorded.before = read
        return replace(read, unrest=seen.unrest)

    def _picture(self, screen: Screen) -> Image.Image:
        """In the tree's pixels, which an override of the display's size makes different."""
        image = take_screenshot(self._call.phone, self._call.deadline).image
        is_scaled = image.size != (screen.width, screen.height) and Pixels.fits(image, screen.bounds)
        return image.resize((screen.width, screen.height)) if is_scaled else image

    def _has_stayed_a_canvas(self, screen: Screen) -> bool:
        last, now = self._last, time.monotonic()
        last.canvas_since = (last.canvas_since or now) if is_canvas(screen) else None
        return last.canvas_since is not None and now - last.canvas_since >= _CANVAS_AFTER_S

    def _targets_ask(self) -> bool:
        job = self._call.job
        if any(_ASKS.search(str(getattr(job.args, name, ""))) for name in SELECTOR_FIELDS):
            return True
        origins = ((self._generations.get(int(ref[1])), int(ref[2])) for ref in incidents.refs_in(job))
        nodes = (listing.node_at(number) for listing, number in origins if listing)
        return any(node and node.source == PICTURE for node in nodes)


def require_ocr() -> None:
    if not engine.is_installed():
        raise CommandError(SessionCode.OCR_UNAVAILABLE, "OCR is not installed.", engine.HOW_TO_INSTALL)
