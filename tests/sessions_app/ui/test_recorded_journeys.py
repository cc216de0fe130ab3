"""The loop on journeys that people recorded in real apps. `scripts/bench recordings` replays them all."""

import gzip

import pytest

from devices.screen import opened_field, read_screen
from tests.support import needs
from tests.support.recordings import Replay, read_journeys


@pytest.fixture
def folder():
    return needs.captures() / "recordings"


@pytest.mark.parametrize(
    ("name", "has"),
    [("expense3-908", "old ref"), ("a15-905", "type"), ("fs3-27", "buried target")],
    ids=["a drawer", "a bar that opens a field", "a photo grid"],
)
def test_every_touch_lands_and_every_check_is_right(session, phone, folder, tmp_path, name, has):
    outcomes = Replay(folder, session, phone, tmp_path).journey(read_journeys(folder)[name])

    assert [outcome for outcome in outcomes if outcome.result != "right"] == []
    assert has in {outcome.what for outcome in outcomes}


def test_a_disabled_compose_field_leads_to_the_field_that_it_opens(folder):
    """The virtual phone cannot replay this one, since there a disabled view ignores taps."""
    dumps = ((folder / "dumps" / f"waze-60-{step}.xml.gz").read_bytes() for step in (0, 1))
    before, after = (read_screen(gzip.decompress(dump)) for dump in dumps)
    (decoy,) = (node for node in before.nodes if node.editable)

    assert opened_field(before, decoy, after).value == "mcdonald's"
