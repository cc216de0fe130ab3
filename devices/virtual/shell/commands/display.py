"""`wm` and `screencap`."""

import re

from ...system.android import Android
from ...system.configuration import FORCED_DENSITY, Configuration
from ...ui import raster, theme
from ..call import Call, Failure, Unsupported, command

LIT_DISPLAY = "4619827259835644672"
COVER_DISPLAY = "4619827551948147201"
COVER_SIZE = (1080, 2092)
SEVERAL_DISPLAYS = (
    "[Warning] Multiple displays were found, but no display id was specified! Defaulting to the first "
    "display found, however this default is not guaranteed to be consistent across captures.\n"
    'A display id should be specified.\nSee "dumpsys SurfaceFlinger --display-id" for valid display IDs.'
)


def physical_displays(android: Android) -> list[str]:
    """On a foldable the first can be the one that is off."""
    return [COVER_DISPLAY, LIT_DISPLAY] if android.faults.two_displays else [LIT_DISPLAY]


@command("wm")
def window_manager(call: Call) -> None:
    android = call.android
    match call.args:
        case ["size"]:
            call.print("Physical size: {}x{}".format(*android.physical_size))
            if android.faults.size_override:
                call.print("Override size: {}x{}".format(*android.natural_size))
        case ["size", "reset"]:
            android.faults.size_override = None
        case ["size", size]:
            if not (sides := re.fullmatch(r"(\d+)x(\d+)", size)):
                raise Failure(f"Error: bad size {size}", 255)
            # Android clamps an override to between 200 pixels and three times the panel.
            width, height = (
                max(200, min(int(sides[i + 1]), 3 * android.faults.physical_size[i])) for i in (0, 1)
            )
            android.faults.size_override = (
                None if (width, height) == android.faults.physical_size else (width, height)
            )
        case ["dismiss-keyguard"]:
            with android.changing():
                android.keyguard.dismiss()
        case ["density"]:
            call.print(f"Physical density: {theme.DENSITY}")
            if (density := Configuration.of(android).density) != theme.DENSITY:
                call.print(f"Override density: {density}")
        case ["density", word]:
            if word != "reset" and not re.fullmatch(r"-?\d{1,9}", word):
                exception = f'java.lang.NumberFormatException: For input string: "{word}"'
                raise Failure(f"Error: bad number {exception}", 255)
            if word != "reset" and int(word) < 72:
                raise Failure("Error: density must be >= 72", 255)
            with android.changing():
                android.settings["secure"][FORCED_DENSITY] = (
                    "" if word in ("reset", str(theme.DENSITY)) else word
                )
        case _:
            raise Unsupported(f"Unknown command: {' '.join(call.args)}", 255)


@command("screencap")
def screencap(call: Call) -> int:
    options, paths = call.options("pd:")
    if "p" not in options and not (paths and paths[0].endswith(".png")):
        raise Unsupported("screencap: raw output is not simulated; use -p")
    displays = physical_displays(call.android)
    if "d" not in options and len(displays) > 1:
        call.warn(SEVERAL_DISPLAYS)
    display = options.get("d", displays[0])
    if display not in displays:
        raise Failure("Failed to take screenshot. Status: -2\nCapturing failed.")
    png = call.android.capture() if display == LIT_DISPLAY else raster.encode((), COVER_SIZE)
    if png is None:
        return 1
    if not paths:
        call.stdout.write(png)
        return 0
    try:
        call.android.files.write(paths[0], png)
    except OSError as error:
        raise Failure(f"Error opening file: {paths[0]} ({error.strerror})") from None
    return 0
