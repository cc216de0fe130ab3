"""What keeps the work linear must give the answers of the plain way."""

import random

import pytest

from agentweb.bench.shapes import dump_of
from agentweb.core.errors import CommandError
from devices.screen import find_all, geometry, parse_target, read_screen
from devices.screen.geometry import Grid, Rect
from devices.screen.structure import collection_of


def test_a_crowded_grid_finds_what_a_scan_finds(monkeypatch):
    chance = random.Random(1)

    def box():
        left, top = chance.randrange(-50, 1000), chance.randrange(-50, 300)
        return Rect(left, top, left + chance.choice([0, 5, 40, 900]), top + chance.choice([5, 40, 900]))

    grid = Grid(Rect(0, 0, 1000, 1000), [(chance.randrange(500), box(), at) for at in range(1500)])
    questions = [(box(), chance.randrange(500)) for _ in range(200)]

    indexed = [list(grid.at(*question)) for question in questions]
    monkeypatch.setattr(geometry, "_CROWD", 10**9)

    assert indexed == [list(grid.at(*question)) for question in questions]
    assert sum(map(len, indexed)) > 5000


@pytest.mark.parametrize("shape", ["deep layouts", "deep scrollers", "chains of buttons", "a list"])
def test_remembered_ancestors_are_those_that_a_climb_finds(shape):
    nodes = read_screen(dump_of(shape, 300, "9:41")).nodes

    for node in random.Random(2).sample(nodes, len(nodes)):
        assert collection_of(node) is next((each for each in node.ancestors() if each.is_collection), None)
        assert node.controls_inside == sum(inner.tappable for inner in node.subtree()[1:])


def test_thousands_of_anchors_are_refused_and_one_is_not():
    screen = read_screen(dump_of("a grid", 1500, "9:41"))

    def found(selector):
        return find_all(screen, parse_target(selector).alternatives[0])

    with pytest.raises(CommandError, match="too many on a screen this large"):
        found("role:button below:role:button")
    assert found("role:button below:(role:button nth:-1)") == []
    assert found('role:button right-of:text:"Item 700" nth:1')[0].text == "Item 701"
