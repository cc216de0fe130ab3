"""Conditions, repeats, handlers and the rest of the language, by what the phone received."""

import json

import pytest

from sessions_app.flows import reports
from tests.sessions_app.flows.support import keys_pressed, passes, run, written
from tests.support.scenes import SHOP, button, label, screen, tapped
from tests.traces.support import get

BACK, HOME, RECENTS = 4, 3, 187
MISS = "wait text Unicorn timeout_ms=1"
# Longer than any wait that is meant to pass needs on a slow machine.
SURE = "timeout_ms=60000"


def states(steps):
    return [(step["verdict"], "  " * step["depth"] + step["statement"]) for step in steps]


@pytest.mark.slow
def test_a_journey_with_every_kind_of_block_on_a_phone_that_takes_time(server, session, phone, tmp_path):
    phone.take_time(7)
    flow = f"""setup
          device set wifi off
          file push note.txt
          launch {SHOP}
          on text "take pictures"
            tap text:"While using the app" {SURE}
          end
        end
        teardown
          file find /sdcard --name note.txt
          ui screenshot -o out/last.png
        end
        if exists id:guest {SURE}
          tap id:guest {SURE}
        else
          home
        end
        read PRODUCT id:name nth:2 {SURE}
        include add.aea WHAT=${{PRODUCT}}
        tap id:cart {SURE}
        wait exists id:increase {SURE}
        repeat 5 until exists id:quantity text:3
          tap id:increase {SURE}
        end
        expect count id:cart_item 1 --timeout-ms 60000
        launch {SHOP} activity=.AccountActivity
        tap id:scan {SURE}
        wait exists id:camera_status text:"Camera ready" {SURE}"""
    add = f"tap text:Add right-of:text:${{WHAT}} {SURE}"
    path = written(tmp_path, a_aea=flow, add_aea=add, note_txt="Ring twice")

    ran = server.cli("task", "run", path, "--json", cwd=tmp_path)

    reply = json.loads(ran.stdout)
    assert ran.returncode == 0, reply["error"]
    product = next(step["detail"] for step in reply["steps"] if step["operation"] == "read")
    assert phone.cart == {product.removeprefix("read "): 3} != {"Amber Mug": 3}
    assert (tapped(phone).count("While using the app"), keys_pressed(phone)) == (1, [])
    assert [line for state, line in states(reply["steps"]) if state != "passed"] == ["else", "  home"]
    assert any(
        "svc wifi disable" in each.name or "wifi-enabled disabled" in each.name for each in phone.requests
    )
    assert phone.wifi, "The flow puts back what it changed."
    assert reply["teardown"][0]["output"][0].count("note.txt") == 1
    assert (tmp_path / "out" / "last.png").read_bytes().startswith(b"\x89PNG")
    trace = get(server, "trace show", id=reply["trace_id"])
    assert (trace["outcome"], {step["outcome"] for step in trace["steps"]}) == ("passed", {"done", "skipped"})


def test_what_is_skipped_or_retried_shows_so_and_is_no_failure(server, session, phone):
    phone.show(
        screen(button("Load")), screen(button("Load again")), screen(label("Order 864209753 is ready"))
    )
    script = f"""optional tap text:Rate timeout_ms=0
        verify text Thanks
        optional
          {MISS}
          home
        end
        if not text Load timeout_ms=5000
          home
        else if gone text:Rate timeout_ms=5000
          retry 3
            tap role:button
            wait text ready timeout_ms=1
          end
        end
        read ORDER text-contains:Order match='Order (\\d+)'
        repeat 2
          action clipboard set "#${{ORDER}}"
        end"""

    ran = passes(session, script)

    assert (tapped(phone), keys_pressed(phone), phone.clipboard) == (["Load", "Load again"], [], "#864209753")
    status = get(server, "task status", run_id=ran["run_id"])
    assert "".join(step["state"][0] for step in status["steps"]) == "sspssssppprpppppppp"
    assert [state[0] for state, _ in states(ran["steps"])].count("s") == 5
    assert reports.run_lines(ran.json)[0].endswith("0 checks, 6 skipped, 1 retried")
    assert not [each for each in get(server, "failure list")["failures"] if ran["label"] in each["title"]]
    page = server.request("GET", f"/runs/{ran['run_id']}/").body.decode()
    assert (page.count('data-state="skipped"'), page.count('data-state="retried"')) == (6, 1)


@pytest.mark.slow
def test_a_teardown_runs_after_a_failure_and_settings_go_back(session, phone):
    phone.show(screen(label("Ready")))
    script = f"teardown\nrecents\n{MISS}\nend\ndevice set wifi off\nrepeat 2 while idle\nback\nend\nhome"

    ran = run(session, script)

    assert (ran["verdict"], keys_pressed(phone), phone.wifi) == ("failed", [BACK, BACK, RECENTS], True)
    assert "had not reached its end after 2 rounds" in ran.error["message"]
    assert "The teardown failed too" in ran["warning"]


def test_what_is_undetermined_takes_no_branch_and_is_not_optional(session, phone):
    phone.sleep()
    for opening in ("if exists id:a timeout_ms=1\nback\nelse\nhome\nend", f"optional {MISS}"):
        ran = run(session, f"{opening}\nrecents")
        assert (ran.exit_code, ran["verdict"], phone.inputs) == (3, "undetermined", [])


def test_only_a_miss_is_optional(session, phone):
    phone.show(screen(button("Add"), button("Add", (40, 600, 1040, 740))))
    ambiguous = run(session, "optional tap text:Add")
    checked = run(session, "optional tap text:Add nth:1\nverify text Added timeout_ms=1")
    unread = run(session, "optional read A id:none timeout_ms=1\nwait text ${A:-Add}\ntype ${A}")
    refused = run(session, "home\nexpect state id:a --is shiny")

    assert ambiguous.error["context"]["cause"] == "ERR_AMBIGUOUS_SELECTOR"
    assert (checked["verdict"], checked["failure"]["kind"]) == ("failed", "verifier")
    assert (unread["failure"]["index"], "A has not been read" in unread.error["message"]) == (3, True)
    assert (refused.code, refused.error["context"]["line"]) == ("ERR_TASK_SCRIPT_INVALID", 2)
    assert (tapped(phone), keys_pressed(phone)) == (["Add"], [])


def test_a_handler_comes_before_a_key_and_gives_up_on_what_stays(session, phone):
    phone.show(screen(button("Later")), screen(label("Ready")))
    handler = "on exists text:Later\ntap text:Later\nend\n"
    passes(session, handler + "key enter")
    assert [each.kind for each in phone.inputs] == ["tap", "key"]

    phone.show(screen(button("Later")))
    phone.clear_records()
    stuck = run(session, handler + "optional key enter")
    assert ("ran 5 times" in stuck.error["message"], [each.kind for each in phone.inputs]) == (
        True,
        ["tap"] * 5,
    )


def test_an_ad_flow_opens_an_app_by_its_name(session, phone):
    passes(session, 'open "Shop" --relaunch\npress label="Continue as guest" --settle', ".ad")
    assert phone.signed_in_as == "Guest"

    passes(session, 'open "Shop" shop://cart', ".ad")
    assert phone.foreground.endswith("CartActivity")

    # It is a word of the shop's package, and no app's name.
    assert 'No app is named "agentweb"' in run(session, "close agentweb", ".ad").error["message"]
    assert phone.foreground.startswith(SHOP)
