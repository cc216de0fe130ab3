"""The parts of a run, in the order in which they run."""

from collections.abc import Callable
from typing import NamedTuple

from agentweb.bench.parts import (
    cold_start,
    deep_button,
    disk,
    footprint,
    growth,
    huge_screen,
    peers,
    realistic,
    remote,
    shapes,
    size,
    states,
    tokens,
)
from agentweb.bench.rig import Rig


class Part(NamedTuple):
    title: str
    run: Callable[[Rig], None]
    suits_any_device: bool


PARTS = {
    "deep-button": Part("The deep-button control", deep_button.run, False),
    "peers": Part("The host's overhead, beside the peers", peers.run, True),
    "realistic": Part("Journeys on a phone that takes time", realistic.run, False),
    "cold-start": Part("Cold start to the first snapshot", cold_start.run, True),
    "remote": Part("Over a network", remote.run, True),
    "idle": Part("The idle server", footprint.idle, True),
    "states": Part("States and screens", states.run, True),
    "growth": Part("Growth", growth.run, False),
    "soak": Part("A long run of new screens", footprint.soak, False),
    "huge-screen": Part("Memory after a huge screen", huge_screen.run, False),
    "shapes": Part("CPU time on awkward trees", shapes.run, False),
    "disk": Part("A step on disk", disk.run, False),
    "tokens": Part("The bytes that an agent reads", tokens.run, False),
    "size": Part("Package size", size.run, False),
}
