"""The default path: scaled screenshots from the automation server."""

import base64
import io
import time

from PIL import Image

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.fleet.phone import Phone
from devices.mirror.display import DisplayReader, Geometry
from devices.mirror.source import MAX_SIDE, Frame, Publish

_QUALITY = 70
_LIVELY_INTERVAL_S = 1 / 30
_STILL_INTERVAL_S = 0.5
# After a change or an input, more changes are likely for this long.
_LIVELY_FOR_S = 1.0
# Long enough to start the automation server.
_CAPTURE_S = 35.0
_GIVE_UP_AFTER_S = 3.0


class JpegSource:
    def __init__(self, phone: Phone, display: DisplayReader, publish: Publish) -> None:
        self._phone = phone
        self._display = display
        self._publish = publish
        self._stopped = False
        self._deadline = Deadline.after(_CAPTURE_S)
        self._shown: tuple[str, Geometry] | None = None
        self._explained_at = time.monotonic()

    def run(self) -> None:
        stirred = self._phone.stirred
        lively_until = 0.0
        with self._phone.held():
            while not self._stopped:
                began = time.monotonic()
                was_stirred = stirred.is_set()
                stirred.clear()
                if self._capture() or was_stirred:
                    lively_until = time.monotonic() + _LIVELY_FOR_S
                time.sleep(max(0.0, began + _LIVELY_INTERVAL_S - time.monotonic()))
                if time.monotonic() > lively_until and not self._stopped:
                    stirred.wait(_STILL_INTERVAL_S)

    def stop(self) -> None:
        self._stopped = True
        self._deadline.cancel()
        self._phone.stirred.set()

    def request_key_frame(self) -> None:
        self._shown = None
        self._phone.stirred.set()

    def _capture(self) -> bool:
        """Says whether the screen changed."""
        # Taken first, so that a picture is never labelled with a rotation that came after it.
        geometry = self._display.latest.geometry
        scale = min(1.0, MAX_SIDE / max(geometry.width, geometry.height))
        self._deadline = Deadline.after(_CAPTURE_S)
        encoded = self._phone.automation.read("takeScreenshot", [scale, _QUALITY], self._deadline)
        if (encoded, geometry) == self._shown:
            self._explained_at = time.monotonic()
            return False
        jpeg, size = _decode(encoded)
        if size is None or not geometry.has_shape_of(*size):
            return self._explain_bad_picture(geometry)
        self._shown, self._explained_at = (encoded, geometry), time.monotonic()
        self._publish(Frame("jpeg", jpeg, geometry))
        return True

    def _explain_bad_picture(self, expected: Geometry) -> bool:
        display = self._display.read()
        if display.windows.secure or display.geometry != expected:
            self._explained_at = time.monotonic()
        elif time.monotonic() - self._explained_at > _GIVE_UP_AFTER_S:
            raise CommandError(
                Code.CAPTURE_BLOCKED,
                f"{self._phone.serial} returns no usable picture of its screen.",
                "Wake and unlock the device.",
            )
        return display.geometry != expected


def _decode(encoded: str | None) -> tuple[bytes, tuple[int, int] | None]:
    try:
        jpeg = base64.b64decode(encoded or "")
        return jpeg, Image.open(io.BytesIO(jpeg), formats=["JPEG"]).size
    except (ValueError, OSError, Image.DecompressionBombError):
        return b"", None
