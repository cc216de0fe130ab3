"""The loop on journeys that people recorded in real apps. `scripts/bench recordings` replays them all."""

import pytest

from tests.support import needs
from tests.support.recordings import Replay, read_journeys


@pytest.fixture
def folder():
    return needs.captures() / "recordings"


@pytest.mark.parametrize(
    ("name", "has"),
    [
        ("expense3-908", "old ref"),
        ("a15-905", "type"),
        ("fs3-27", "buried target"),
        ("waze-60", "type"),
        ("expense4-908", "tap"),
    ],
    ids=[
        "a drawer",
        "a bar that opens a field",
        "a photo grid",
        "a disabled field that opens another",
        "a popup",
    ],
)
def test_every_touch_lands_and_every_check_is_right(session, phone, folder, tmp_path, name, has):
    outcomes = Replay(folder, session, phone, tmp_path).journey(read_journeys(folder)[name])

    assert [outcome for outcome in outcomes if outcome.result != "right"] == []
    assert has in {outcome.what for outcome in outcomes}
