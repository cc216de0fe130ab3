"""A control on the harness: a look that is fast because it is shallow must be caught."""

from agentweb.bench.plan import RULES
from agentweb.bench.referee import Referee
from agentweb.bench.rig import Rig
from agentweb.bench.screens import DEEP
from agentweb.bench.tools import Served, Stock

SHALLOW, FULL = RULES


def run(rig: Rig) -> None:
    """The shallow look is uiautomator2's own, which stops at a depth of 50."""
    device = rig.device()
    daemon = rig.start(rig.ours(device), device)
    referee = Referee(device, DEEP, daemon)
    referee.open()
    for rule in [rig.plan.rule] if rig.plan.rule else RULES:
        tool = Stock(device.wire) if rule == SHALLOW else Served(daemon)
        cell = rig.cell(rule, DEEP, 2, tool.client, tool=tool.name)
        referee.snapshot(cell, tool.snapshot)
        referee.stir()
        referee.snapshot(cell, tool.snapshot)
        referee.admit(cell)
