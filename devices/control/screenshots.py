"""Lossless pictures of the screen, by `screencap`. They need no automation server."""

import io
import re
from dataclasses import dataclass

from PIL import Image

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.adb.link import shell_line
from devices.fleet.phone import Phone
from devices.parsers.windows import WINDOW_QUERY, parse_windows

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_END = b"IEND\xaeB`\x82"
_DISPLAY_ID = re.compile(r"^Display (\d+)", re.MULTILINE)


@dataclass(frozen=True)
class Picture:
    png: bytes
    image: Image.Image

    @property
    def is_black(self) -> bool:
        return self.image.convert("RGB").getbbox() is None


def png_of(image: Image.Image) -> bytes:
    encoded = io.BytesIO()
    image.save(encoded, "PNG", compress_level=3)
    return encoded.getvalue()


def take_screenshot(phone: Phone, deadline: Deadline) -> Picture:
    with phone.link.start_shell(WINDOW_QUERY, deadline) as started:
        printed = phone.link.read_bytes("screencap -p", deadline)
        windows = parse_windows(phone.link.finish_shell(started, deadline).output)
    if windows.secure:
        raise CommandError(
            Code.CAPTURE_BLOCKED,
            f"{windows.package or 'The app'} blocks screen capture with a secure window.",
            "Use `agentweb ui snapshot`, which still works, or a build without FLAG_SECURE.",
        )
    picture = _decode(printed)
    # With several displays, screencap prints a warning first and may pick one that is off.
    if picture is None or not printed.startswith(_PNG_SIGNATURE):
        picture = _of_lit_display(phone, deadline) or picture
    if picture is None:
        raise CommandError(
            Code.CAPTURE_BLOCKED,
            f"{phone.serial} returned no picture of its screen.",
            "Wake and unlock the device. A secure window also blocks capture.",
            output=printed[:200].decode(errors="replace"),
        )
    return picture


def _of_lit_display(phone: Phone, deadline: Deadline) -> Picture | None:
    for display_id in _DISPLAY_ID.findall(
        phone.link.shell("dumpsys SurfaceFlinger --display-id", deadline).output
    ):
        picture = _decode(phone.link.read_bytes(shell_line("screencap", "-p", "-d", display_id), deadline))
        if picture and not picture.is_black:
            return picture
    return None


def _decode(printed: bytes) -> Picture | None:
    start, end = printed.find(_PNG_SIGNATURE), printed.rfind(_PNG_END)
    if start < 0 or end < start:
        return None
    png = printed[start : end + len(_PNG_END)]
    try:
        image = Image.open(io.BytesIO(png))
        image.load()
    except (OSError, SyntaxError, Image.DecompressionBombError):
        return None
    return Picture(png, image)
