"""scrcpy's control socket. The server confirms nothing but a change of the clipboard."""

import socket
import struct
import threading
from collections.abc import Callable
from contextlib import suppress

from agentweb.core.errors import Code, CommandError
from devices.adb.link import hang_up, outcome_unknown, read_exactly
from devices.mirror.display import Geometry, Position, stale_frame

_KEY, _TEXT, _TOUCH, _SCROLL, _SET_CLIPBOARD, _ROTATE, _RESET_VIDEO = 0, 1, 2, 3, 9, 11, 17
_CLIPBOARD_SET = 1
_DOWN, _UP, _CANCEL = 0, 1, 3
_FINGER = -2
_FULL_PRESSURE = 0xFFFF
_LONGEST_TEXT = 300
# The wheel's 16 bits span 16 notches each way, and a notch scrolls about a sixth of a phone's width.
_UNITS_PER_NOTCH = 2048
_NOTCHES_PER_WIDTH = 6.4
_TIMEOUT_S = 3.0

OnSend = Callable[[], None]


class Control:
    def __init__(self, stream: socket.socket, serial: str) -> None:
        stream.settimeout(_TIMEOUT_S)
        self._stream = stream
        self._serial = serial
        self._lock = threading.RLock()
        self._is_closed = False
        self._mapping: tuple[Geometry, int, int] | None = None
        self._finger: Position | None = None
        self._pastes = 0

    def map(self, geometry: Geometry, video_width: int, video_height: int) -> None:
        self._mapping = geometry, video_width, video_height

    def touch(self, action: int, at: Position, seen: Geometry, on_send: OnSend) -> None:
        with self._lock:
            self._send(self._touch_message(action, self._position(at, seen)), on_send)
            self._finger = None if action == _UP else at

    def cancel_touch(self) -> bool:
        """Says whether no finger is left on the screen."""
        with self._lock, suppress(CommandError):
            if self._finger and self._mapping:
                geometry = self._mapping[0]
                position = self._position(geometry.clamp(*self._finger), geometry)
                self._send(self._touch_message(_CANCEL, position))
                self._finger = None
        return self._finger is None

    def scroll(self, at: Position, by: Position, seen: Geometry, on_send: OnSend) -> None:
        units_per_pixel = _UNITS_PER_NOTCH * _NOTCHES_PER_WIDTH / min(seen.width, seen.height)
        across, down = (max(-0x8000, min(round(way * units_per_pixel), 0x7FFF)) for way in (-by[0], by[1]))
        self._send(
            bytes([_SCROLL]) + self._position(at, seen) + struct.pack(">hhi", across, down, 0), on_send
        )

    def press(self, key_code: int, meta_state: int, on_send: OnSend) -> None:
        events = (struct.pack(">BBiii", _KEY, action, key_code, 0, meta_state) for action in (_DOWN, _UP))
        self._send(b"".join(events), on_send)

    def type(self, text: str, on_send: OnSend) -> None:
        """The server silently skips what its key map lacks, so anything but plain ASCII is pasted."""
        encoded = text.encode()
        if text.isascii() and text.isprintable() and len(encoded) <= _LONGEST_TEXT:
            self._send(struct.pack(">BI", _TEXT, len(encoded)) + encoded, on_send)
            return
        self._pastes += 1
        self._send(struct.pack(">BQ?I", _SET_CLIPBOARD, self._pastes, True, len(encoded)) + encoded, on_send)
        # Or the next text could replace this one before it is pasted.
        expected = struct.pack(">BQ", _CLIPBOARD_SET, self._pastes)
        with suppress(OSError):
            if read_exactly(self._stream, len(expected)) == expected:
                return
        self.close()
        raise outcome_unknown(self._serial)

    def rotate(self, on_send: OnSend) -> None:
        self._send(bytes([_ROTATE]), on_send)

    def reset_video(self) -> None:
        with suppress(CommandError):
            self._send(bytes([_RESET_VIDEO]))

    def close(self, *, server_is_alive: bool = False) -> None:
        with self._lock:
            if server_is_alive:
                self.cancel_touch()
            self._is_closed = True
            hang_up(self._stream)

    def _position(self, at: Position, seen: Geometry) -> bytes:
        # The server drops, without a word, a touch that names another size than its video's.
        mapping = self._mapping
        if mapping is None or not mapping[0].has_size_of(seen):
            raise stale_frame()
        _, width, height = mapping
        x = min(round(at[0] * width / seen.width), width - 1)
        y = min(round(at[1] * height / seen.height), height - 1)
        return struct.pack(">iiHH", x, y, width, height)

    def _touch_message(self, action: int, position: bytes) -> bytes:
        pressure = 0 if action in (_UP, _CANCEL) else _FULL_PRESSURE
        return struct.pack(">BBq", _TOUCH, action, _FINGER) + position + struct.pack(">Hii", pressure, 0, 0)

    def _send(self, message: bytes, on_send: OnSend = lambda: None) -> None:
        with self._lock:
            if self._is_closed:
                raise CommandError(
                    Code.AUTOMATION_FAILED,
                    f"scrcpy's server on {self._serial} stopped before the input was sent.",
                    "Try again when the picture is back.",
                )
            on_send()
            try:
                self._stream.sendall(message)
            except OSError:
                # Half a message would garble every later one.
                self.close()
                raise outcome_unknown(self._serial) from None
