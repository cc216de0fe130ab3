"""The two main colours of a piece of a picture, and their contrast."""

from typing import NamedTuple, cast

from PIL import Image

Rgb = tuple[int, int, int]

# A photograph has more, and no two of them describe it.
_MOST_COLOURS = 4096


class Colours(NamedTuple):
    ground: Rgb
    ink: Rgb


def main_colours(piece: Image.Image) -> Colours | None:
    """Splits the colours at their mean luminance, and takes the commonest on each side."""
    counted = cast(list[tuple[int, Rgb]] | None, piece.getcolors(_MOST_COLOURS))
    if not counted:
        return None
    light = {colour: luminance(colour) for _, colour in counted}
    mean = sum(light.values()) / len(light)
    ground = max(counted)[1]
    others = [each for each in counted if (light[each[1]] < mean) != (light[ground] < mean)]
    return Colours(ground, max(others)[1] if others else ground)


_LINEAR = [v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in (n / 255 for n in range(256))]


def luminance(colour: Rgb) -> float:
    """As WCAG defines it."""
    return 0.2126 * _LINEAR[colour[0]] + 0.7152 * _LINEAR[colour[1]] + 0.0722 * _LINEAR[colour[2]]


def contrast(one: Rgb, other: Rgb) -> float:
    darker, lighter = sorted(map(luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def as_hex(colour: Rgb) -> str:
    return f"#{bytes(colour).hex()}"
