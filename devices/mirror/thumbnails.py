"""Small pictures by `screencap`, which needs no automation server and no turn in the lane."""

import io
import threading
import time
from dataclasses import dataclass, field

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.control.screenshots import take_screenshot
from devices.fleet.phone import Phone

_KEPT_S = 2.0
_CAPTURE_S = 15.0
_MAX_SIDE = 480


@dataclass
class _Kept:
    lock: threading.Lock = field(default_factory=threading.Lock)
    outcome: bytes | CommandError = b""
    until: float = 0.0


_kept: dict[Phone, _Kept] = {}


def thumbnail(phone: Phone) -> bytes:
    """Callers share one capture, and one failure."""
    phone.link.require_online()
    kept = _kept.setdefault(phone, _Kept())
    with kept.lock:
        if time.monotonic() >= kept.until:
            try:
                kept.outcome = _capture(phone)
            except CommandError as fault:
                kept.outcome = fault
            kept.until = time.monotonic() + _KEPT_S
        if isinstance(kept.outcome, CommandError):
            raise kept.outcome.with_traceback(None)
        return kept.outcome


def _capture(phone: Phone) -> bytes:
    image = take_screenshot(phone, Deadline.after(_CAPTURE_S)).image.convert("RGB")
    image.thumbnail((_MAX_SIDE, _MAX_SIDE))
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=75)
    return jpeg.getvalue()
