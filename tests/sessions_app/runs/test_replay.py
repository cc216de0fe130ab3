import json
import zipfile

import pytest

from tests.support.scenes import SHOP, button, label, screen, tapped
from tests.traces.support import crash, get, picture, shop_as_guest, unique


def rows(*names):
    return screen(
        *(
            button(name, (40, 400 + 200 * at, 1040, 560 + 200 * at), resource_id="row")
            for at, name in enumerate(names)
        )
    )


def test_a_dry_run_sends_nothing_and_a_run_finds_each_ref_again(rig, session, server, phone):
    stopped = shop_as_guest(session)
    session.do("session stop")
    phone.reset()

    listed = server.cli("trace", "replay", stopped["path"])
    assert "none of these 7 steps was run" in listed.stdout
    assert phone.inputs == []

    again = server.open_session(rig.serial)
    again.do("trace start")
    assert server.cli("trace", "replay", stopped["trace_id"], "--session", again.id).returncode == 0
    assert phone.cart == {"Ocean Lamp": 1}

    # What a replay recorded can be replayed too.
    second = again.do("trace stop")["path"]
    phone.reset()
    again.do("trace replay", path=second)
    assert phone.cart == {"Ocean Lamp": 1}


def test_a_ref_follows_its_row_or_the_replay_stops_and_shows_recorded_against_now(session, server, phone):
    phone.show(rows("Keep", "Archive", "Delete"))
    ref = session.ref_of(label="Archive")
    session.do("trace start")
    session.do("action tap", ref=ref)
    session.do("action back")
    path = session.do("trace stop")["path"]

    phone.reset()
    phone.show(rows("Delete", "Keep", "Archive"))
    session.do("trace replay", path=path)
    assert tapped(phone) == ["Archive"]

    phone.reset()
    phone.show(rows("Keep", "Delete"))
    ran = server.cli("trace", "replay", path, "-s", session.id, "--json")
    diverged = json.loads(ran.stdout)
    assert (ran.returncode, diverged["error"]["code"], phone.inputs) == (1, "ERR_REPLAY_DIVERGED", [])
    assert [step["result"] for step in diverged["steps"]] == ["diverged", "not-run"]
    assert diverged["divergence"]["recorded"]["message"] == 'tapped button "Archive"'
    assert diverged["divergence"]["now"]["error_code"] == "ERR_STALE_REF"
    assert [line for line in diverged["divergence"]["screen_diff"] if line[0] in "+-"] == [
        '-button "Archive"'
    ]


def test_a_check_that_needs_the_callers_files_leaves_a_replay_undetermined(session, server, phone, tmp_path):
    phone.show(rows("Keep"))
    session.do("trace start")
    checked = server.cli("expect", "screenshot", "rows", "--update", "-s", session.id, cwd=tmp_path)
    assert checked.returncode == 0, checked.stdout
    session.do("action tap", ref="text:Keep", timeout_ms=1000)
    path = session.do("trace stop")["path"]
    phone.reset()
    phone.show(rows("Keep"))

    replayed = session("trace replay", path=path)

    assert (replayed.exit_code, replayed.code) == (3, "ERR_REPLAY_INCOMPLETE")
    assert [step["result"] for step in replayed["steps"]] == ["skipped", "same"]
    assert tapped(phone) == ["Keep"]
    phone.show(rows("Delete"))
    assert session("trace replay", path=path).code == "ERR_REPLAY_DIVERGED"


def test_only_secrets_must_be_supplied_and_nothing_runs_without_them(session, phone):
    phone.launch(SHOP)
    session.do("trace start")
    session.do("action set-text", ref="id:email", text="quokka@")
    session.do("action type", text="burrow.test")
    session.do("action set-text", ref="id:password", text="first-pw-31")
    session.do("action key", key="enter")
    path = session.do("trace stop")["path"]
    phone.reset()
    phone.launch(SHOP)

    refused = session("trace replay", path=path)
    assert (refused.code, refused.error["context"]["steps"], phone.inputs) == ("ERR_TEXT_REQUIRED", [3], [])
    assert session("trace replay", path=path, secrets=["first-pw-31"]).code == "ERR_INVALID_REQUEST"

    replayed = session.do("trace replay", path=path, secrets=["3=second=pw-32"])
    assert "second=pw-32" not in replayed.text
    assert [received.text for received in phone.inputs if received.text][-1] == "second=pw-32"
    assert any(received.text == "quokka@" for received in phone.inputs)


def test_until_failure_stops_at_the_failure_and_a_failure_that_is_gone_is_a_divergence(session, phone):
    word = unique("Saved")
    phone.show(screen(button("Save")))
    session.do("trace start")
    session("expect text", text=word, timeout_ms=1)
    session.do("action tap", ref="text:Save")
    path = session.do("trace stop")["path"]
    phone.clear_records()

    assert "1 of them by failing again" in session.text("trace replay", path=path, until_failure=True)
    assert phone.inputs == []

    phone.show(screen(label(word)))
    diverged = session("trace replay", path=path)["divergence"]
    assert (diverged["recorded"]["outcome"], diverged["now"]["outcome"]) == ("failed", "done")

    phone.faults.spoil_dumps("empty", count=1000)
    assert session("trace replay", path=path).exit_code == 3


def test_a_key_is_not_sent_to_another_screen_and_a_crash_is_reproduced(session, phone):
    phone.launch(SHOP, ".AccountActivity")
    session.do("trace start")
    session.do("action back")
    back = session.do("trace stop")["path"]
    session.do("trace start")
    crash(session, phone)
    crashing = session.do("trace stop")["path"]
    phone.reset()

    assert "AccountActivity" in session("trace replay", path=back)["divergence"]["now"]["message"]
    assert phone.inputs == []
    phone.launch(SHOP, ".AccountActivity")
    again = session("trace replay", path=crashing)
    assert (again.code, again.exit_code) == ("ERR_FAILED_AGAIN", 1)
    assert "/bundles/" in again["url"]
    phone.launch(SHOP, ".AccountActivity")
    assert session("trace replay", path=crashing, expect_failure=True).exit_code == 0
    phone.launch(SHOP, ".AccountActivity")
    assert session("trace replay", path=back, expect_failure=True).code == "ERR_NOTHING_FAILED"


def test_a_failing_trace_is_compared_with_the_last_passing_one_of_its_label(session, server):
    name = unique("lamp")
    failing = shop_as_guest(session, name, product="Amber Mug")["trace_id"]
    assert "has passed" in get(server, "trace compare", id=failing).error["message"]
    passing = shop_as_guest(session, name)["trace_id"]

    compared = get(server, "trace compare", id=failing)

    assert (compared["baseline_id"], compared["step"]["request"]["ref"]) == (passing, "id:cart")
    changes = [line for line in compared["tree_diff"] if line[0] in "+-"]
    assert any(line[0] == "-" and "Ocean Lamp" in line for line in changes)
    assert any(line[0] == "+" and "Amber Mug" in line for line in changes)
    marked = picture(server, compared["file"])
    is_marked = [max(pixel) - min(pixel) > 80 for pixel in marked.resize((54, 120)).get_flattened_data()]
    assert 0 < sum(is_marked) < len(is_marked) / 5
    assert get(server, "trace compare", id=passing, against=passing)["differs"] is False


@pytest.mark.alone
def test_a_ref_that_another_release_numbered_otherwise_still_means_its_element(session, phone, tmp_path):
    phone.show(rows("Keep", "Archive", "Delete"))
    ref, neighbour = (session.ref_of(label=name) for name in ("Archive", "Keep"))
    session.do("trace start")
    session.do("action tap", ref=ref)
    stopped = session.do("trace stop")
    # As the older release wrote it: one number lower.
    older = f"{ref.rpartition('a')[0]}a{neighbour.rpartition('a')[2]}"
    copy = tmp_path / "older.zip"
    with zipfile.ZipFile(stopped["path"]) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(ref.encode(), older.encode()))

    phone.clear_records()
    session.do("trace replay", path=str(copy))
    assert tapped(phone) == ["Archive"]


def test_a_restart_a_kill_and_an_extra_are_run_again(session, phone):
    session.do("trace start")
    session.do("app restart", package=SHOP, extras=["user=ada"])
    session.do("app kill", package=SHOP, come_back=True)
    path = session.do("trace stop")["path"]
    phone.reset()

    replayed = session.do("trace replay", path=path, secrets=[f"1={unique('user=ada')}"])

    assert [step["result"] for step in replayed["steps"]] == ["same", "same"]
    assert phone.foreground.startswith(SHOP)
