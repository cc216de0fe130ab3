"""The floor makes the calls that agentweb makes, by the phone's own record."""

from collections import Counter

import pytest

from agentweb.bench.tools import Floor, ServerTool
from agentweb.bench.wire import Wire


@pytest.mark.parametrize("measure", ["snapshot", "tap", "tap_and_observe"])
def test_the_floor_makes_agentwebs_device_calls(open_screen, device, daemon, phone, measure):
    open_screen()
    ours, records = ServerTool(daemon), []
    for tool in (ours, Floor(Wire(device.adb, device.serial))):
        element = ours.snapshot().tree.find("counter")
        phone.faults.slow("dumpWindowHierarchy", before=0.1)
        phone.clear_records()
        device.take_round_trips()
        reading = getattr(tool, measure)(*[element] * (measure != "snapshot"))
        assert reading.sample.failure is None
        # agentweb ends each shell line with an echo of its status.
        records.append(Counter((call.name.partition("; echo ")[0], call.params) for call in phone.requests))
        phone.faults.clear()

    assert records[0] == records[1]
    assert device.take_round_trips() == records[1].total() > 0
