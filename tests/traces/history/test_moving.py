"""What one installation writes, another reads."""

import json
import re
import sqlite3
import zipfile
from contextlib import closing

import pytest

from agentweb.core.permissions import Caller, Role
from tests.agentweb.operations.support import assert_holds, unpack_released_files
from tests.support.people import member
from tests.support.scenes import label, screen
from tests.support.server import eventually
from tests.traces.support import (
    detail,
    events_of,
    fail,
    finished_bundle,
    get,
    members,
    stored,
    unique,
    zipped,
)
from traces.history.archive import members as limits
from traces.history.archive import writing
from traces.history.archive.reading import opened_story
from traces.models import Step, Trace
from traces.recording.story import Story

OF_A_BUNDLE = "bundle_id kind title created_at device app crashes screenshot_file tree_file log_file missing"


@pytest.fixture(scope="module")
def elsewhere(start_rig):
    return start_rig().server


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    return folder, unpack_released_files(folder)


def exported(server, path, **fields):
    path.write_bytes(stored(server, server.call("trace export", **fields)["file"]))
    return str(path)


def essence(shown):
    return {
        "bundle": {field: shown["bundle"][field] for field in OF_A_BUNDLE.split()},
        "failure": {field: shown["failure"][field] for field in ("title", "failure_status", "count")},
        "comments": [(each["author"], each["text"], each["created_at"][:16]) for each in shown["comments"]],
    }


@pytest.mark.slow
def test_a_bundle_moves_with_its_review_and_opens_on_its_own_step(server, session, elsewhere, tmp_path):
    fail(session)
    for _ in range(20):
        session.do("app current")
    bundle_id = finished_bundle(server, fail(session)["url"])["bundle"]["bundle_id"]
    session.do("action home")
    colleague = member(server, "operator")
    for step, text in ((None, "At the failure 🛒"), (22, "Just before"), (1, "Long before")):
        colleague.call("failure comment", id=bundle_id, step=step, text=text)
    server.call("failure set", id=bundle_id, status="investigating", assignee=colleague.name)
    zip_path = exported(server, tmp_path / "b.zip", id=bundle_id, format="bundle")

    imported, again = (elsewhere.call("trace import", path=zip_path) for _ in range(2))

    shown = get(elsewhere, "failure show", id=imported["url"])
    assert essence(shown.json) == essence(get(server, "failure show", id=bundle_id).json)
    assert (shown["bundle"]["step"], [each["step"] for each in shown["comments"]]) == (20, [20, 19, 20])
    assert (colleague.name in imported["warning"], again["trace_id"]) == (True, imported["trace_id"])
    assert imported["failure_id"] in get(elsewhere, "failure list", status="investigating").text
    assert '<h2 class="clip">expect text' in elsewhere.request("GET", f"/bundles/{bundle_id}/").text
    for part in ("screenshot_file", "tree_file", "log_file"):
        assert stored(elsewhere, shown["bundle"][part]) == stored(server, shown["bundle"][part])

    elsewhere.call("failure comment", id=bundle_id, text="Found it")
    server.call("trace import", path=exported(elsewhere, tmp_path / "c.zip", id=bundle_id, format="bundle"))
    back = get(server, "failure show", id=bundle_id)
    assert [each["imported"] for each in back["comments"]] == [False, False, False, True]
    assert back["failure"]["count"] == 1


@pytest.mark.parametrize("kind", ["check", "crash"])
def test_a_bundle_of_the_first_release_opens_whole(kind, released, elsewhere):
    folder, answered = released
    elsewhere.call("user invite", name="lead")

    imported = elsewhere.call("trace import", path=str(folder / f"{kind}_debug.zip"))

    shown, before = get(elsewhere, "failure show", id=imported["url"]).json, answered[kind]
    assert essence(shown) == essence(before)
    assert (imported["outcome"], shown["bundle"]["step"]) == ("failed", before["bundle"]["step"])
    assert shown["failure"]["assignee"] == before["failure"]["assignee"]
    assert [each["step"] for each in shown["comments"]] == [each["step"] for each in before["comments"]]
    searched = get(elsewhere, "failure list", search="Friday", kind=kind)
    assert searched["total"] == (kind == "check")
    last_steps = [
        re.search("## Last steps\n\n(.*?)\n\n", each["summary"], re.S)[1] for each in (shown, before)
    ]
    assert last_steps[0] == last_steps[1]


def test_a_later_occurrence_joins_the_failure_that_was_imported(released, server, session, phone):
    imported = server.call("trace import", path=str(released[0] / "check_debug.zip"))
    phone.show(screen(label("No such animal")))
    assert (
        finished_bundle(server, fail(session, "Unicorn")["url"])["failure"]["failure_id"]
        == imported["failure_id"]
    )


def test_a_trace_archive_of_the_first_release_opens_whole(released, elsewhere):
    folder, answered = released

    trace_id = elsewhere.call("trace import", path=str(folder / "trace.aea-trace.zip"))["trace_id"]

    shown, tap = get(elsewhere, "trace show", id=trace_id).json, detail(elsewhere, trace_id, 2)
    assert_holds(shown, {field: answered["trace"][field] for field in ("label", "outcome", "steps")})
    assert_holds(tap, answered["tap"])
    assert stored(elsewhere, tap["before_frame_file"]).startswith(b"\xff\xd8")
    assert "Unicorn" in elsewhere.request("GET", f"/traces/{trace_id}/").text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "newer release"),
        ({"bundle_id": "../x"}, "bundle_id does not fit"),
        ({"comments": []}, "no manifest.json"),
        ({"screenshot_file": f"{'0' * 64}.png"}, "not what its hash says"),
    ],
)
def test_a_bad_bundle_is_refused_with_its_cause(change, cause, released, server, tmp_path):
    contents = members((released[0] / "crash_debug.zip").read_bytes())
    contents["bundle.json"] = json.dumps(json.loads(contents["bundle.json"]) | change)
    assert cause in server.call("trace import", path=zipped(tmp_path / "b.zip", contents)).error["message"]


def cut(content):
    return content[:-20]


def rewrite(server, name, change):
    """Changes a compressed file, which is a row unless it is large. Returns what it held."""
    if path := next(server.home.glob(f"files/*/{name}.gz"), None):
        path.write_bytes(change(content := path.read_bytes()))
        return content
    key = f"{name[:2]}/{name}.gz"
    with closing(sqlite3.connect(server.home / "agentweb.sqlite3", timeout=20)) as database, database:
        [[content]] = database.execute("SELECT content FROM traces_smallfile WHERE name = ?", [key])
        database.execute("UPDATE traces_smallfile SET content = ? WHERE name = ?", [change(content), key])
    return content


@pytest.mark.alone
def test_a_lost_file_is_listed_and_stops_nothing(server, session, phone, tmp_path):
    phone.show(screen(label(unique("Only here"))))
    trace_id = session.do("trace start")["trace_id"]
    session.do("ui snapshot")
    session.do("action tap", ref="^g1a1")
    bundle = finished_bundle(server, fail(session)["url"])["bundle"]
    frame, log = detail(server, trace_id, 2)["before_frame_file"], bundle["log_file"]
    gone = next(server.home.glob(f"files/*/{frame}"))
    whole = gone.read_bytes()
    gone.unlink()
    rows = {
        name: rewrite(server, name, how) for name, how in [(bundle["tree_file"], bytes.swapcase), (log, cut)]
    }
    try:
        stopped = session.do("trace stop")
        exports = {
            wanted: server.call("trace export", id=bundle["bundle_id"], format=wanted)
            for wanted in ("archive", "bundle", "html", "markdown")
        }
        page = server.request("GET", f"/bundles/{bundle['bundle_id']}/")
    finally:
        gone.write_bytes(whole)
        for name, content in rows.items():
            rewrite(server, name, lambda _, content=content: content)

    lost = sorted([frame, log, bundle["tree_file"]])
    assert (stopped["missing_files"], frame in stopped["warning"], page.status) == (lost, True, 200)
    assert [each["missing_files"] for each in exports.values()] == [lost] * 3 + [sorted({*lost} - {frame})]
    imported = server.call("trace import", path=stopped["path"])
    assert (imported["step_count"], imported["missing_files"]) == (3, lost)


def test_the_elements_of_snapshots_do_not_count_against_an_import(
    server, session, phone, tmp_path, monkeypatch
):
    phone.show(screen(*(label(f"Row {row}", (0, 100 + 20 * row, 900, 120 + 20 * row)) for row in range(100))))
    for _ in range(10):
        session.do("ui snapshot")
    path = exported(server, tmp_path / "t.zip", id=session.id, format="archive")
    size = zipfile.ZipFile(path).getinfo("events.ndjson").file_size
    monkeypatch.setattr(limits, "MAX_EVENTS_BYTES", size // 5)

    with opened_story(Caller(1, "owner", Role.ADMIN, is_local_owner=True), path) as story:
        assert [step.command for step in story.steps].count("ui snapshot") == 10


@pytest.mark.parametrize(("limit", "value"), [("MAX_EVENTS", 12), ("MAX_EVENTS_BYTES", 9000)])
def test_a_trace_past_a_limit_gives_its_last_steps_and_never_passes(
    limit, value, server, tmp_path, monkeypatch
):
    steps = [
        Step(number=number, command="action back", route="/actions/back", headline=f"step {number}")
        for number in range(1, 101)
    ]
    monkeypatch.setattr(limits, limit, value)
    with zipfile.ZipFile(path := tmp_path / "t.zip", "w") as packed:
        written = writing.write(packed, Story(Trace(), steps, exchanges=[]), {})

    with opened_story(Caller(1, "owner", Role.ADMIN, is_local_owner=True), str(path)) as story:
        assert (story.steps[-1].headline, len(story.steps) + written.steps_left_out) == ("step 100", 100)
    imported = server.call("trace import", path=str(path))
    assert (imported["outcome"], "did not fit" in imported["warning"]) == ("undetermined", True)


@pytest.mark.alone
def test_the_device_goes_on_while_an_archive_is_written(server, session, background):
    trace_id = session.do("trace start")["trace_id"]
    bundle = finished_bundle(server, fail(session)["url"])["bundle"]["bundle_id"]

    def set_complete(is_complete):
        with closing(sqlite3.connect(server.home / "agentweb.sqlite3", timeout=20)) as database, database:
            database.execute("UPDATE traces_bundle SET is_complete = ? WHERE key = ?", [is_complete, bundle])

    # The archive waits for that.
    set_complete(False)
    stopping = background(session.do, "trace stop")
    eventually(lambda: get(server, "trace show", id=trace_id)["trace_status"] == "stopped")

    session.do("action home")

    assert not stopping.done()
    set_complete(True)
    assert [event.get("path") for event in events_of(members(stored(server, stopping.result()["file"])))] == [
        None,
        "/expect/text",
        None,
    ]
