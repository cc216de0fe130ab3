"""Checks that the benchmark catches a tool which is fast only because it reads part of the tree."""

from agentweb.bench.plan import RULES
from agentweb.bench.referee import Referee
from agentweb.bench.rig import Rig
from agentweb.bench.screens import DEEP
from agentweb.bench.tools import ServerTool, Uiautomator2

SHALLOW, FULL = RULES


def run(rig: Rig) -> None:
    """The shallow dump is uiautomator2's default, which stops at a depth of 50."""
    device = rig.device()
    daemon = rig.start(rig.ours(device), device)
    referee = Referee(device, DEEP, daemon)
    referee.open()
    for rule in [rig.plan.rule] if rig.plan.rule else RULES:
        tool = Uiautomator2(device.wire) if rule == SHALLOW else ServerTool(daemon)
        cell = rig.cell(rule, DEEP, 2, tool.client, tool=tool.name)
        referee.snapshot(cell, tool.snapshot)
        referee.change_screen()
        referee.snapshot(cell, tool.snapshot)
        referee.admit(cell)
