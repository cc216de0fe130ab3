"""Line icons on a 24-unit grid.

An icon is a list of strokes. Each is a verb and its numbers: `line` and `fill` take points, `ring` and
`dot` a centre and radius, `arc` also two angles, `frame` and `slab` two corners and a radius.
"""

import math
from functools import lru_cache

from PIL import Image, ImageDraw

GRID = 24
PEN = 1.9
OVERSAMPLE = 4


def _spokes(count: int, *radii: float) -> str:
    """The closed outline of a gear or a star."""
    corners = count * len(radii)
    points = []
    for corner in range(corners + 1):
        angle, radius = 2 * math.pi * corner / corners, radii[corner % len(radii)]
        points.append(f"{12 + radius * math.sin(angle):.2f} {12 - radius * math.cos(angle):.2f}")
    return " ".join(points)


ICONS = {
    "arrow_back": "line 20 12 4.5 12; line 11.5 5 4.5 12 11.5 19",
    "arrow_forward": "line 4 12 19.5 12; line 12.5 5 19.5 12 12.5 19",
    "backspace": "line 8 5 22 5 22 19 8 19 2 12 8 5; line 11.5 9 17.5 15; line 17.5 9 11.5 15",
    "bag": "frame 4.5 7.5 19.5 21 2; arc 12 7 3.6 180 360; line 8.4 7 8.4 11; line 15.6 7 15.6 11",
    "battery": "slab 7 4 17 22 1.6; slab 10 2 14 5 0.6",
    "bluetooth": "line 6.5 7.5 17 16.5 12 21 12 3 17 7.5 6.5 16.5",
    "book": "frame 5 3 19 21 2; line 9 3 9 21; line 12.5 8 15.5 8",
    "bottle": "frame 7.5 8 16.5 22 3; frame 10 2.5 14 8 1; line 7.5 13 16.5 13",
    "camera": "frame 2.5 7 21.5 20 2.5; line 8 7 9.5 4 14.5 4 16 7; ring 12 13.5 3.4",
    "cart": "line 2 3.5 5 3.5 8 15.5 18.5 15.5 21 7 6 7; dot 9 20 1.8; dot 17.5 20 1.8",
    "check": "line 4.5 12.5 9.5 17.5 19.5 7",
    "clock": "ring 12 12 9; line 12 7 12 12 15.5 14.5",
    "close": "line 6 6 18 18; line 18 6 6 18",
    "enter": "line 20 6 20 13 4.5 13; line 9 8.5 4.5 13 9 17.5",
    "gear": f"line {_spokes(8, 9.6, 9.6, 7.2, 7.2)}; ring 12 12 3",
    "headphones": "arc 12 12 8.5 180 360; frame 3.5 13 8 20.5 1.5; frame 16 13 20.5 20.5 1.5; "
    "line 3.5 12 3.5 15; line 20.5 12 20.5 15",
    "info": "ring 12 12 9; line 12 11.5 12 16.5; dot 12 7.8 1.2",
    "lamp": "line 8.5 3 15.5 3 19 13 5 13 8.5 3; line 12 13 12 21; line 8 21 16 21",
    "minus": "line 6 12 18 12",
    "mug": "frame 4 7 16.5 20 3; arc 16.5 13 4 270 450; line 8 2.5 8 4; line 12.5 2.5 12.5 4",
    "nav_back": "fill 18 4 18 20 4.5 12",
    "nav_home": "dot 12 12 8",
    "nav_recents": "slab 5 5 19 19 1.6",
    "person": "ring 12 8 4; arc 12 22 7.5 190 350; line 4.6 20.8 19.4 20.8",
    "plane": "fill 12 2 13.5 3.5 13.5 9 21.5 14 21.5 16 13.5 13.5 13.5 19 15.5 20.5 15.5 22 12 21 8.5 22 "
    "8.5 20.5 10.5 19 10.5 13.5 2.5 16 2.5 14 10.5 9 10.5 3.5",
    "plant": "line 6.5 14 17.5 14 16 21.5 8 21.5 6.5 14; line 12 14 12 9; "
    "line 12 10 7.5 9 5.5 4.5 10 5.5 12 10; line 12 9 13.5 4.5 18.5 2.5 17 7.5 12 9",
    "plus": "line 6 12 18 12; line 12 6 12 18",
    "shift": "line 12 3.5 20.5 12.5 15.5 12.5 15.5 19.5 8.5 19.5 8.5 12.5 3.5 12.5 12 3.5",
    "signal": "fill 21 3 21 21 3 21",
    "star": f"fill {_spokes(5, 10.5, 4.8)}",
    "umbrella": "arc 12 12.5 9.5 180 360; line 2.5 12.5 21.5 12.5; line 12 12.5 12 19; arc 9.8 19 2.2 0 180",
    "wifi": "arc 12 19 14 225 315; arc 12 19 9 225 315; dot 12 17.5 2.2",
    "wifi_full": "fill 12 21 0.5 7.2 3.5 5.2 7.5 3.6 12 3 16.5 3.6 20.5 5.2 23.5 7.2",
}


def _arc_points(x: float, y: float, radius: float, start: float, end: float) -> list[float]:
    angles = (math.radians(start + (end - start) * step / 48) for step in range(49))
    return [value for a in angles for value in (x + radius * math.cos(a), y + radius * math.sin(a))]


@lru_cache(maxsize=256)
def icon_mask(name: str, side: int) -> Image.Image:
    unit = side * OVERSAMPLE / GRID
    half_pen = PEN * unit / 2
    mask = Image.new("L", (side * OVERSAMPLE, side * OVERSAMPLE))
    draw = ImageDraw.Draw(mask)
    for stroke in ICONS[name].split(";"):
        verb, *words = stroke.split()
        numbers = [float(word) for word in words]
        if verb == "arc":
            verb, numbers = "line", _arc_points(*numbers)
        at = [number * unit for number in numbers]
        grow, pen = (half_pen, round(2 * half_pen)) if verb in ("ring", "frame") else (0, 0)
        fill = None if pen else 255
        if verb == "line":
            draw.line(at, 255, round(2 * half_pen))
            for corner in zip(at[::2], at[1::2], strict=True):
                draw.circle(corner, half_pen, 255)
        elif verb == "fill":
            draw.polygon(at, 255)
        elif verb in ("ring", "dot"):
            draw.circle(at[:2], at[2] + grow, fill, 255, pen)
        else:
            box = (at[0] - grow, at[1] - grow, at[2] + grow, at[3] + grow)
            draw.rounded_rectangle(box, at[4] + grow, fill, 255, pen)
    return mask.reduce(OVERSAMPLE)
