"""Converts a stored file to a picture or a text that is small enough for a model."""

import io
import math
from typing import NamedTuple

from agentweb.mcp.link import cannot_be_shown

# Models' APIs shrink a larger picture by themselves, and then its scale would be unknown.
_LONGEST_SIDE = 1280
_MOST_PIXELS = 1_100_000
_JPEG_QUALITY = 80
_MOST_TEXT_CHARACTERS = 20_000


class Scaled(NamedTuple):
    jpeg: bytes
    scale: str


def scaled(file: str, content: bytes) -> Scaled:
    """Shrinks a picture by a whole factor, so that its points are easy to convert to the screen's."""
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(content)).convert("RGB")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise cannot_be_shown(file, "not a picture that can be read") from None
    width, height = image.size
    factor = math.ceil(max(max(width, height) / _LONGEST_SIDE, math.sqrt(width * height / _MOST_PIXELS)))
    small, encoded = image.reduce(factor), io.BytesIO()
    small.save(encoded, "JPEG", quality=_JPEG_QUALITY)
    mapping = f"Multiply its x and y by {factor}" if factor > 1 else "Use its x and y as they are"
    scale = f"A {small.width}x{small.height} picture of {width}x{height} pixels. {mapping} for coords:X,Y."
    return Scaled(encoded.getvalue(), scale)


def as_text(file: str, content: bytes) -> str:
    """Decodes a file. A long one is cut to its end, where a log has its newest lines."""
    if b"\0" in content:
        raise cannot_be_shown(file, "neither text nor a picture")
    text = content.decode(errors="replace")
    if len(text) <= _MOST_TEXT_CHARACTERS:
        return text
    note = f"The last {_MOST_TEXT_CHARACTERS:,} of {len(text):,} characters:"
    return f"{note}\n{text[-_MOST_TEXT_CHARACTERS:]}"
