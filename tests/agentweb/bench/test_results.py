"""What is written, judged and verified."""

import hashlib
import json
import re

import pytest

from agentweb.bench import machine, storing
from agentweb.bench.folder import MARK, claimed
from agentweb.bench.goals import goals_of, is_flat, is_linear
from agentweb.bench.parts import PARTS
from agentweb.bench.results import Cell, DeviceFacts, Result, Sample, Series
from agentweb.bench.summary import summary
from agentweb.core.errors import CommandError
from tests.support.server import SPECS

HOST, REVISION = machine.host(), machine.revision()


def result_of(part, **fields):
    device = DeviceFacts(
        serial="127.0.0.1:1", model="Virtual Phone", sdk="34", virtual=True, latency="instant"
    )
    known = {
        "command": "agentweb bench",
        "started_at": "",
        "host": HOST,
        "revision": REVISION,
        "device": device,
    }
    return Result(part=part, **known | fields)


def unpadded(results):
    return re.sub(" +", " ", summary(results))


def cold_starts(ours_ms, theirs_ms):
    cells = [
        Cell(
            measure="Cold start to first snapshot",
            tool=tool,
            client="fresh CLI",
            state="cold",
            screen="list",
            planned=len(times),
            admitted=True,
            samples=[Sample(wall_ms=ms) for ms in times],
        )
        for tool, times in (("agentweb", ours_ms), ("android-emu-agent", theirs_ms))
        if times
    ]
    return result_of("cold-start", cells=cells)


def test_the_schema_is_that_of_the_models():
    """When this fails, released results need the old file kept, and a new version beside it."""
    kept = json.loads(storing.SCHEMA.read_bytes())
    assert kept == {"$schema": kept["$schema"], **Result.model_json_schema(mode="serialization")}


def test_the_help_names_every_part():
    assert all(part in SPECS["bench"]["arguments"][0]["help"] for part in PARTS)


def test_a_goal_is_judged_by_medians_and_never_met_with_a_failure_or_without_the_peer():
    assert [goal.is_met for goal in goals_of(cold_starts([1, 2, 900], [3, 3, 3]))] == [True]
    assert [goal.is_met for goal in goals_of(cold_starts([1, 4, 4], [3, 3, 900]))] == [False]
    assert [goal.is_met for goal in goals_of(cold_starts([1], []))] == [None]

    result = cold_starts([0.5, 2, 2], [3, 3, 3])
    result.cells[0].samples[0].fail("timeout", "It | hung\n<b>")
    assert [goal.is_met for goal in goals_of(result)] == [False]
    text = unpadded([result])
    assert "| agentweb | 2 | – | 0 | 0 | 3, 1 failed |" in text
    assert "1 `timeout`. It \\| hung \\<b\\>" in text


def test_the_summary_labels_a_virtual_phone_a_short_run_and_a_cell_that_was_not_admitted():
    result = cold_starts([2], [3])
    assert "short run" not in summary([result])
    result.is_short, result.cells[1].admitted = True, False
    text = unpadded([result])

    assert "no figure is the speed of a real device" in text
    assert "1 not judged. A short run gives only a first impression, as here of `cold-start`." in text
    assert "| android-emu-agent | not admitted |" in text


def test_no_goal_is_set_for_the_users_device():
    result = cold_starts([2], [3])
    result.device = DeviceFacts(serial="R5", model="Tern", sdk="35", virtual=False, latency=None)
    assert goals_of(result) == []
    assert "virtual" not in summary([result])


@pytest.mark.parametrize(
    ("cost", "linear"), [(lambda n: 10 + 3 * n, True), (lambda n: 9, True), (lambda n: 20 + n * n / 2, False)]
)
def test_a_fixed_cost_does_not_hide_a_curve(cost, linear):
    sizes = [1, 4, 10]
    assert cost(10) < 10 * cost(1)
    assert is_linear(Series(name="", unit="ms", counting="", sizes=sizes, values=map(cost, sizes))) == linear


def test_a_leak_is_not_flat_and_a_cache_that_fills_early_is():
    def memory(values):
        return Series(name="", unit="MB", counting="", sizes=range(10), values=values)

    assert is_flat(memory([100, 120, 121, 120, 121, 122, 121, 122, 121, 122]))
    assert not is_flat(memory([120 + 0.5 * tenth for tenth in range(10)]))


@pytest.fixture
def folder(tmp_path):
    storing.store(tmp_path, cold_starts([2, 2], [3, 3]))
    storing.store(tmp_path, result_of("size", device=None))
    return tmp_path


def rehashed(folder, change):
    path, hashes = folder / "cold-start.json", folder / "SHA256SUMS"
    before = hashlib.sha256(path.read_bytes()).hexdigest()
    document = json.loads(path.read_bytes())
    change(document)
    path.write_text(json.dumps(document))
    hashes.write_text(hashes.read_text().replace(before, hashlib.sha256(path.read_bytes()).hexdigest()))


def test_parts_gather_in_one_folder_that_verifies(folder):
    assert [result.part for result in storing.verify(folder)] == ["cold-start", "size"]
    assert "## Cold start" in (text := (folder / "summary.md").read_text())
    assert "## Package size" in text


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda f: (f / "summary.md").write_text("Faster!"), "summary.md has changed"),
        (lambda f: (f / "size.json").write_text("{}"), "size.json has changed"),
        (lambda f: (f / "size.json").unlink(), "size.json is missing"),
        (lambda f: (f / "peers.json").write_text("{}"), "peers.json is not listed"),
        (lambda f: (f / "SHA256SUMS").write_text(f"{'0' * 64}  ../secret"), "not a hash and a file's name"),
        (lambda f: rehashed(f, lambda d: d["host"].pop("cpu")), "does not fit the schema at $.host"),
        (lambda f: rehashed(f, lambda d: d.update(schema_version=2)), "does not know"),
        (lambda f: rehashed(f, lambda d: d["cells"][0]["samples"].pop()), "lacks samples or admission"),
        (lambda f: rehashed(f, lambda d: d["cells"][0].update(admitted=False)), "lacks samples or admission"),
    ],
)
def test_verify_names_what_is_wrong(folder, spoil, says):
    spoil(folder)
    with pytest.raises(CommandError) as refusal:
        storing.verify(folder)
    assert says in refusal.value.message


def test_only_a_marked_folder_is_cleared(tmp_path):
    theirs = tmp_path / "theirs"
    (theirs / "state").mkdir(parents=True)
    with pytest.raises(CommandError, match="did not make it"), claimed(theirs):
        pass

    with claimed(tmp_path / "ours") as ours:
        with pytest.raises(CommandError, match="Another benchmark"), claimed(ours.path):
            pass
        ours.state.symlink_to(theirs)
        for path in (theirs, ours.state, ours.path, ours.path / ".." / "theirs"):
            with pytest.raises(CommandError, match="marked as its own"):
                ours.clear(path)
        ours.state.unlink()
        (ours.state / "home").mkdir(parents=True)
        ours.clear(ours.state / "home")
        (ours.path / MARK).unlink()
        with pytest.raises(CommandError, match="marked as its own"):
            ours.clear(ours.state)

    assert list(ours.state.iterdir()) == []
    assert [path.name for path in theirs.iterdir()] == ["state"]
