"""Importing these modules declares their commands, in the order that the help lists them."""

from . import snapshots, screenshots, taps, text, strokes, keys, checks, artifacts, logs  # noqa: F401, I001
from . import motions, sliders, overlays  # noqa: F401
