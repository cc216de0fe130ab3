"""The display's size and rotation, which give a picture's pixels their meaning."""

import re
import threading
import time
from dataclasses import dataclass
from typing import NamedTuple

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.fleet.phone import Phone
from devices.parsers.windows import WindowState, parse_display_size

Position = tuple[int, int]

_READ_S = 10.0


class Geometry(NamedTuple):
    width: int
    height: int
    rotation: int

    def has_size_of(self, other: "Geometry") -> bool:
        """A half turn leaves the picture upright and each pixel in its place, so a touch is still good."""
        return (self.width, self.height) == (other.width, other.height)

    def holds(self, x: int, y: int) -> bool:
        return 0 <= x < self.width and 0 <= y < self.height

    def clamp(self, x: int, y: int) -> Position:
        return max(0, min(x, self.width - 1)), max(0, min(y, self.height - 1))

    def has_shape_of(self, width: int, height: int) -> bool:
        """An encoder rounds each side, so the two ratios are only close."""
        return abs(width * self.height - height * self.width) <= 0.04 * height * self.width


@dataclass(frozen=True)
class Display:
    geometry: Geometry
    windows: WindowState
    read_at: float

    def takes_secrets_at(self, x: int, y: int) -> bool:
        """On a keyboard or a PIN pad, where a finger landed says what was typed."""
        if self.windows.secure or self.windows.locked or self.windows.keyboard_visible is None:
            return True
        if (keyboard := self.windows.keyboard) is None:
            return False
        boxes = keyboard.touchable_region or ([keyboard.frame] if keyboard.frame else [])
        return not boxes or any(left <= x < right and top <= y < bottom for left, top, right, bottom in boxes)


def stale_frame() -> CommandError:
    return CommandError(
        Code.STALE_FRAME,
        "The touch was dropped: the display turned or was resized after the picture that it was made on.",
        "Touch again on the new picture.",
    )


def require_geometry(display: Display, seen: Geometry) -> None:
    if not display.geometry.has_size_of(seen):
        raise stale_frame()


class DisplayReader:
    """Asks the window manager, which needs no automation server, and keeps the newest answer."""

    def __init__(self, phone: Phone) -> None:
        self._phone = phone
        self._latest: Display | None = None
        self._lock = threading.Lock()

    @property
    def latest(self) -> Display:
        return self._latest or self.read()

    def read(self) -> Display:
        asked_at = time.monotonic()
        windows = self._phone.windows(Deadline.after(_READ_S))
        display = Display(self._geometry(windows), windows, asked_at)
        with self._lock:
            if self._latest is None or self._latest.read_at < asked_at:
                self._latest = display
        return display

    def _geometry(self, windows: WindowState) -> Geometry:
        if windows.size and all(windows.size):
            return Geometry(*windows.size, windows.rotation or 0)
        # Makers change the window manager's report, but not what `wm` prints.
        phone, deadline = self._phone, Deadline.after(_READ_S)
        size = parse_display_size(phone.link.shell("wm size", deadline).output)
        if size is None or not all(size):
            raise CommandError(
                Code.SCREEN_UNREADABLE,
                f"{phone.serial} does not say how large its display is.",
                "Wait for it to finish booting.",
            )
        if (rotation := windows.rotation) is None:
            viewport = re.search(r"orientation=([0-3])", phone.link.shell("dumpsys display", deadline).output)
            rotation = int(viewport[1]) if viewport else 0
        width, height = size[::-1] if rotation % 2 else size
        return Geometry(width, height, rotation)
