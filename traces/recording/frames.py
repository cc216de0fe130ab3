"""Pictures that are going to be stored. A password field, or text that repeats a secret, is blacked out."""

import base64
import io
import re
from collections.abc import Iterable
from contextlib import suppress

from PIL import Image

from agentweb.core.calls import Deadline
from devices.fleet.phone import Phone
from devices.screen import Screen
from devices.screen.geometry import Rect
from traces.masking import Masker
from traces.masking.secrets import words_of

_FRAME_SIDE, _FRAME_QUALITY = 1280, 75
# For a trace, which keeps one for each step. It takes half the bytes, and small text is still legible.
_SMALL_SIDE, _SMALL_QUALITY = 960, 50
_USUAL_LONG_SIDE = 2400
_PIN_KEY = re.compile(r":id/key\d$")


def grab_frame(
    phone: Phone, screen: Screen | None, deadline: Deadline, *, is_small: bool = False
) -> bytes | None:
    """A scaled JPEG, which is several times quicker than `screencap`. A secure window gives none."""
    long_side = max(screen.width, screen.height, 1) if screen else _USUAL_LONG_SIDE
    side, quality = (_SMALL_SIDE, _SMALL_QUALITY) if is_small else (_FRAME_SIDE, _FRAME_QUALITY)
    encoded = phone.automation.read("takeScreenshot", [min(1.0, side / long_side), quality], deadline)
    with suppress(ValueError):
        return base64.b64decode(encoded or "") or None
    return None


def blacked_out(picture: bytes, screens: Iterable[Screen], secrets: Masker) -> bytes | None:
    """`screens` were read around the picture. Without any that fits it, nothing says where a secret is."""
    try:
        image = Image.open(io.BytesIO(picture), formats=["JPEG", "PNG"])
        fitting = [screen for screen in screens if not screen.is_empty and _has_shape_of(screen, image)]
        boxes = [
            [round(edge * image.width / screen.width) for edge in area]
            for screen in fitting
            for area in hidden_areas(screen, secrets)
        ]
        if not boxes:
            return picture if fitting or not secrets.may_show else None
        painted = image.convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    for left, top, right, bottom in boxes:
        painted.paste("black", (left, top, right + 1, bottom + 1))
    encoded = io.BytesIO()
    painted.save(encoded, image.format, quality=_FRAME_QUALITY, compress_level=3)
    return encoded.getvalue()


def hidden_areas(screen: Screen, secrets: Masker) -> list[Rect]:
    hidden = [node for node in screen.nodes if node.password or (secrets and secrets.is_in(words_of(node)))]
    areas = [node.bounds for node in hidden]
    # A keyboard shows the last key and suggests the rest, and no tree has a toast's text.
    field = screen.focused_field
    kinds = ["INPUT_METHOD"] * bool(field and field.value and field in hidden) + ["TOAST"] * secrets.may_show
    if screen.windows and screen.windows.locked:
        # The key that was tapped last is still lit.
        areas += [node.bounds for node in screen.nodes if _PIN_KEY.search(node.resource_id)]
    return [area for area in areas + window_areas(screen, kinds) if area.width > 0 < area.height]


def window_areas(screen: Screen, kinds: list[str]) -> list[Rect]:
    return [
        Rect(*box)
        for window in (screen.windows.windows if screen.windows else ())
        if window.visible and window.type in kinds
        for box in window.touchable_region or filter(None, [window.frame])
    ]


def _has_shape_of(screen: Screen, image: Image.Image) -> bool:
    """Just after a rotation, the tree and the picture may lie different ways."""
    return screen.width > 0 and (screen.width > screen.height) == (image.width > image.height)
