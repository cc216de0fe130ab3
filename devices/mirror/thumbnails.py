"""Small pictures by `screencap`, which needs no automation server and no turn in the lane."""

import io
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from PIL import Image

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.control.screenshots import take_screenshot
from devices.fleet.phone import Phone

SMALL_SIDE, LARGE_SIDE = 480, 1280
# A large one stands in for the mirror.
KEPT_S = {SMALL_SIDE: 2.0, LARGE_SIDE: 0.5}
_CAPTURE_S = 15.0


@dataclass
class _Kept:
    lock: threading.Lock = field(default_factory=threading.Lock)
    outcome: bytes | CommandError = b""
    until: float = 0.0


_kept: dict[Hashable, _Kept] = {}


def shared(phone: Phone, kind: Hashable, side: int, take: Callable[[Phone], Image.Image]) -> bytes:
    """Those who ask for the same kind share one capture, and one failure."""
    phone.link.require_online()
    kept = _kept.setdefault((phone, kind, side), _Kept())
    with kept.lock:
        if time.monotonic() >= kept.until:
            try:
                kept.outcome = _jpeg(take(phone), side)
            except CommandError as fault:
                kept.outcome = fault
            kept.until = time.monotonic() + KEPT_S[side]
        if isinstance(kept.outcome, CommandError):
            raise kept.outcome.with_traceback(None)
        return kept.outcome


def capture(phone: Phone) -> Image.Image:
    return take_screenshot(phone, Deadline.after(_CAPTURE_S)).image.convert("RGB")


def _jpeg(image: Image.Image, side: int) -> bytes:
    image.thumbnail((side, side))
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=75)
    return jpeg.getvalue()
