"""The parts that can share the tests' server, at their smallest."""

from contextlib import ExitStack

import pytest

from agentweb.bench import machine, running, storing
from agentweb.bench.conditioner import Network
from agentweb.bench.goals import goals_of
from agentweb.bench.parts import PARTS, growth
from agentweb.bench.plan import Plan
from agentweb.bench.results import Result
from agentweb.bench.rig import Rig
from agentweb.bench.screens import FIXTURES
from agentweb.bench.summary import summary


@pytest.fixture
def rig_for(device, daemon):
    class Shared(Rig):
        def device(self, *_):
            return device

        def virtual_phones(self, *_):
            return [device]

        def ours(self, _):
            return daemon

        def start(self, *_):
            return daemon

    def made(part, **asked):
        result = Result(
            part=part, command="", started_at="", host=machine.host(), revision=machine.revision()
        )
        return Shared(Plan(**asked), None, result, cleanup)

    with ExitStack() as cleanup:
        yield made


def measured(rig):
    PARTS[rig.result.part].run(rig)
    assert all(cell.admitted for cell in rig.result.cells)
    assert rig.result.failed_samples() == 0
    assert "short run" in summary([rig.result])
    return rig.result


@pytest.mark.parametrize(
    ("rule", "exit_code", "failure"), [("invalid-shallow", 1, "partial_tree"), ("safe-full", 0, None)]
)
def test_the_deep_button_control(bench, rig_for, monkeypatch, tmp_path, rule, exit_code, failure):
    monkeypatch.setattr(running, "Rig", type(rig_for("deep-button")))
    ran = bench("deep-button", "--rule", rule)

    assert ran.returncode == exit_code, ran.stdout + ran.stderr
    ((cell,),) = (result.cells for result in storing.verify(tmp_path / "agentweb-bench"))
    assert [sample.failure for sample in cell.samples] == [failure] * 2


def test_a_kept_client_needs_one_round_trip(rig_for):
    result = measured(rig_for("remote", samples=1, networks=(Network(20),)))

    assert [cell.samples[0].traffic.round_trips for cell in result.cells] == [1, 1, 2]
    assert [goal.is_met for goal in goals_of(result)] == [True]


def test_idle_reads_the_servers_process(rig_for, daemon):
    cpu, memory = measured(rig_for("idle", seconds=1, screens=[FIXTURES["quiet"]])).figures

    assert cpu.unit == "% of a core"
    assert memory.value == pytest.approx(daemon.process.memory_info().rss / 1e6, rel=0.2)


def test_a_soak_shows_the_screens_that_it_reports(rig_for, phone):
    result = measured(rig_for("soak", commands=20))

    assert [series.sizes for series in result.series] == [list(range(2, 21, 2))] * 4
    assert phone.elements("counter")[0].text == "Taps: 20"


def test_growth_has_ten_times_the_tree(rig_for, open_screen, cell):
    rig = rig_for("growth")
    growth.tree(rig, open_screen(), cell, 1)

    small, middle, large = rig.result.series[0].sizes
    assert (middle - small, large - small) == (3 * 90, 9 * 90)
    assert all(rig.result.series[0].values)
