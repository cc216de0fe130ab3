"""The control socket: big-endian messages, each led by its type."""

import contextlib
import struct
from collections.abc import Callable
from typing import Any

from ..adbd.transport import Stream
from ..pipes import Hangup
from ..records import Request
from ..system.android import Android
from ..system.keycodes import KEY_CODES
from ..system.keys import MAY_NOT_INJECT
from ..ui.geometry import Point
from .video import Encoder

DOWN, UP, MOVE, CANCEL = range(4)
ACK_CLIPBOARD = 1
# The wheel's 16 bits span 16 notches each way.
UNITS_PER_NOTCH = 0x8000 / 16


class Controller:
    def __init__(
        self, android: Android, stream: Stream, encoder: Encoder, log: Callable[[str], None]
    ) -> None:
        self._android = android
        self._stream = stream
        self._encoder = encoder
        self._log = log
        self._handlers = {
            0: self.inject_keycode,
            1: self.inject_text,
            2: self.inject_touch,
            3: self.inject_scroll,
            9: self.set_clipboard,
            11: self.rotate_device,
            17: self.reset_video,
        }

    def run(self) -> None:
        with contextlib.closing(self._stream), contextlib.suppress(Hangup):
            while handler := self._handlers.get(kind := self._read(">B")[0]):
                with self._android.records.serving(Request("scrcpy", handler.__name__)):
                    handler()
            self._android.records.unknown_commands.add(f"scrcpy control message {kind}")

    def inject_keycode(self) -> None:
        action, code, _repeat, meta = self._read(">Biii")
        if self._may_inject() and action == UP:
            self._android.keys.press(code, meta)

    def inject_text(self) -> None:
        text = self._read_text()
        # The key map has no other characters. The server skips them, with a line in its log.
        for character in text:
            if not character.isascii():
                self._log(f"WARN: Could not inject char u+{ord(character):04x}")
        if self._may_inject():
            self._android.keys.type("".join(filter(str.isascii, text)))

    def inject_touch(self) -> None:
        action, _pointer = self._read(">Bq")
        point = self._read_position()
        self._read(">Hii")
        if point is None or not self._may_inject():
            return
        touchscreen = self._android.touchscreen
        if action == CANCEL:
            touchscreen.cancel()
        elif action in (DOWN, UP, MOVE):
            (touchscreen.down, touchscreen.up, touchscreen.move)[action](*point)

    def inject_scroll(self) -> None:
        point = self._read_position()
        _sideways, upwards, _buttons = self._read(">hhi")
        if point and self._may_inject():
            self._android.touchscreen.wheel(*point, upwards / UNITS_PER_NOTCH)

    def set_clipboard(self) -> None:
        sequence, paste = self._read(">Q?")
        self._android.notices.copy(self._read_text())
        if paste and self._may_inject():
            self._android.keys.press(KEY_CODES["PASTE"])
        if sequence:
            self._stream.send(struct.pack(">BQ", ACK_CLIPBOARD, sequence))

    def rotate_device(self) -> None:
        self._android.rotate(1 - self._android.rotation % 2)

    def reset_video(self) -> None:
        self._encoder.restart()

    def _may_inject(self) -> bool:
        if self._android.faults.scrcpy_may_not_inject:
            self._log(f"ERROR: {MAY_NOT_INJECT}")
        return not self._android.faults.scrcpy_may_not_inject

    def _read_position(self) -> Point | None:
        x, y, width, height = self._read(">iiHH")
        return self._encoder.to_display(x, y, (width, height))

    def _read_text(self) -> str:
        return self._stream.incoming.read_exactly(self._read(">I")[0]).decode(errors="replace")

    def _read(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self._stream.incoming.read_exactly(struct.calcsize(layout)))
