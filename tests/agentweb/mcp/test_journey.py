"""Sign in, buy, crash, open the bundle and save a flow that passes: by the CLI, and by MCP."""

import pytest

from tests.support import journey
from tests.support.mcp import Agent
from tests.support.scenes import tapped

# A little over the figure in docs/performance.md.
MOST_BYTES = 5500


def assert_done_twice(phone, folder):
    """Once by the agent, and once by its flow, which ends before the crash."""
    taps = tapped(phone)
    assert [taps.count(words) for words in ("Sign in", "Place order", "Crash the app")] == [2, 2, 1]
    assert (phone.signed_in_as, len(phone.orders)) == (journey.EMAIL, 1)
    assert journey.PASSWORD not in (folder / "journey.aea").read_text()


@pytest.mark.slow
def test_by_the_cli(server, phone, tmp_path):
    transcript = journey.walk(journey.ByCli(server, tmp_path), in_batches=True)

    assert_done_twice(phone, tmp_path)
    assert transcript.bytes_received < MOST_BYTES


def test_by_mcp(server, phone, tmp_path):
    with Agent.over_stdio(server.env, cwd=tmp_path) as agent:
        transcript = journey.walk(journey.ByMcp(server, tmp_path, agent), in_batches=True)

    assert_done_twice(phone, tmp_path)
    assert transcript.bytes_received < MOST_BYTES
