"""The display as H.264. A frame is encoded only when the screen has changed."""

import re
import struct
import time
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Self

from ..system.android import Android
from ..ui.geometry import Point, Size
from ..ui.shapes import Scene

if TYPE_CHECKING:
    from av import VideoCodecContext

CONFIG_FLAG, KEY_FRAME_FLAG = 1 << 63, 1 << 62
# What the server tells its encoder to expect, and so what the key frame interval is counted in.
NOMINAL_FPS = 60
# The scenes, the display's size and its rotation.
Picture = tuple[tuple[Scene, Scene], Size, int]
_BT601 = 6
_PARAMETER_SETS = (7, 8)


@dataclass(frozen=True)
class VideoOptions:
    max_size: int
    max_fps: float
    bit_rate: int
    key_frame_seconds: int

    @classmethod
    def of(cls, options: dict[str, str]) -> Self:
        interval = re.search(r"i-frame-interval(?::int)?=(\d+)", options.get("video_codec_options", ""))
        return cls(
            max_size=int(options.get("max_size", 0)) & ~7,
            max_fps=min(float(options.get("max_fps", 0)) or NOMINAL_FPS, NOMINAL_FPS),
            bit_rate=int(options.get("video_bit_rate", 8_000_000)),
            key_frame_seconds=int(interval[1]) if interval else 10,
        )

    def video_size(self, display: Size) -> Size:
        """Both sides are multiples of 8: the longer is rounded down, the shorter to the nearest."""
        longer, shorter = max(display), min(display)
        if self.max_size and longer > self.max_size:
            longer, shorter = self.max_size, shorter * self.max_size // longer
        longer &= ~7
        shorter = min((shorter + 4) & ~7, longer)
        return (longer, shorter) if display[0] > display[1] else (shorter, longer)


class Encoder:
    def __init__(self, android: Android, options: VideoOptions) -> None:
        self._android = android
        self._options = options
        self._stopped = False
        self._must_restart = False
        self._sizes: tuple[Size, Size] | None = None

    def stop(self) -> None:
        with self._android.changed:
            self._stopped = True
            self._android.changed.notify_all()

    def restart(self) -> None:
        with self._android.changed:
            self._must_restart = True
            self._android.changed.notify_all()

    def to_display(self, x: int, y: int, claimed_size: Size) -> Point | None:
        """None for a position on a video of another size than the current one."""
        if self._sizes is None or claimed_size != self._sizes[0]:
            return None
        video, display = self._sizes
        return x * display[0] // video[0], y * display[1] // video[1]

    def run(self, send: Callable[[bytes], None]) -> None:
        from .surface import Surface

        began = time.monotonic()
        shown: Picture | None = None
        while picture := self._next_picture(shown):
            due = time.monotonic() + 1 / self._options.max_fps
            (still, moving), display, _rotation = picture
            size = self._options.video_size(display)
            if is_first := shown is None or shown[1:] != picture[1:] or self._must_restart:
                self._must_restart = False
                codec, surface = self._open(size), Surface(display, size)
                self._sizes = size, display
            if shown is None:
                send(b"h264" + struct.pack(">II", *size))
            shown = picture
            for packet in codec.encode(surface.show(still, moving)):
                config, data = _split(bytes(packet)) if packet.is_keyframe else (b"", bytes(packet))
                if is_first:
                    send(_packet(CONFIG_FLAG, config))
                microseconds = round((time.monotonic() - began) * 1e6)
                send(_packet(microseconds | (KEY_FRAME_FLAG if packet.is_keyframe else 0), data))
            time.sleep(max(0.0, due - time.monotonic()))

    def _next_picture(self, shown: Picture | None) -> Picture | None:
        android = self._android
        with android.changed:
            while not self._stopped:
                frame = android.observe()
                picture = android.scenes(frame), frame.size, frame.rotation
                if picture != shown or self._must_restart:
                    return picture
                android.changed.wait(android.seconds_to_next_picture())
        return None

    def _open(self, size: Size) -> "VideoCodecContext":
        import av

        codec = av.CodecContext.create("libx264", "w")
        codec.width, codec.height = size
        codec.pix_fmt = "yuv420p"
        codec.colorspace = _BT601
        codec.time_base = Fraction(1, NOMINAL_FPS)
        codec.framerate = Fraction(NOMINAL_FPS)
        codec.bit_rate = self._options.bit_rate
        codec.gop_size = max(1, self._options.key_frame_seconds * NOMINAL_FPS)
        codec.thread_count = 1
        codec.options = {"preset": "ultrafast", "tune": "zerolatency"}
        return codec


def _split(key_frame: bytes) -> tuple[bytes, bytes]:
    """x264 repeats the parameter sets in each key frame. Android sends them once, by themselves."""
    config, data = b"", b""
    for unit in re.split(b"\0?\0\0\1", key_frame)[1:]:
        if unit[0] & 0x1F in _PARAMETER_SETS:
            config += b"\0\0\0\1" + unit
        else:
            data += b"\0\0\0\1" + unit
    return config, data


def _packet(flags: int, data: bytes) -> bytes:
    return struct.pack(">QI", flags, len(data)) + data
