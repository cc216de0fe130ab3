"""Snapshots, queries and pictures."""

import io
import json
from pathlib import Path

import pytest
from PIL import Image, ImageChops

from tests.support.scenes import SHOP, button, label, screen, view


def picture_of(session, file):
    return Image.open(io.BytesIO(session.server.call("artifact get", file=file).body)).convert("RGB")


def test_a_snapshot_has_the_compatible_shape_and_asks_the_device_two_things_at_once(rig, session, phone):
    phone.launch(SHOP)

    snapshot = session.do("ui snapshot")

    assert sorted(request.kind for request in phone.requests) == ["rpc", "shell"]
    assert (snapshot["schema_version"], snapshot["session_id"], snapshot["generation"]) == (2, session.id, 1)
    assert snapshot["device"].items() >= {"serial": rig.serial, "sdk": 34, "is_virtual": True}.items()
    assert (
        snapshot["context"].items()
        >= {"package": SHOP, "activity": ".MainActivity", "ime_visible": False}.items()
    )
    sign_in = next(element for element in snapshot["elements"] if element["text"] == "Sign in")
    assert sign_in.keys() >= {
        "ref",
        "role",
        "label",
        "resource_id",
        "class",
        "bounds",
        "content_desc",
        "state",
    }
    assert (sign_in["role"], sign_in["state"]["clickable"]) == ("button", True)


def test_modes(session):
    compact, full, raw = (session.do("ui snapshot", mode=mode) for mode in ("compact", "full", "raw"))

    assert len(full["elements"]) > len(compact["elements"])
    assert len(session.do("ui snapshot", full=True)["elements"]) == len(full["elements"])
    assert (raw.headers["content-type"], raw.text[:5]) == ("application/xml", "<?xml")
    assert session.do("session info")["generation"] == 3
    assert session("ui snapshot", mode="tiny").code == "ERR_INVALID_MODE"


def test_bounds_are_in_the_text_only_when_asked_for(session, phone):
    phone.show(screen(button("Pay", (41, 403, 1037, 547))))

    assert "1037" not in session.text("ui snapshot")
    assert "1037" in session.text("ui snapshot", bounds=True)


def test_a_diff_starts_from_what_the_caller_last_saw(session, phone):
    phone.launch("com.android.settings")
    session.do("ui snapshot")
    session.do("action tap", ref="id:bluetooth_switch")
    session.do("ui find", ref="text:Wi-Fi")

    text = session.text("ui snapshot", diff=True)

    assert "Bluetooth" in text
    assert "Wi-Fi" not in text


def test_a_scope_shows_one_element_and_its_inside(session, phone):
    phone.show(screen(label("Outside"), view((0, 380, 1080, 600), button("Inside"), resource_id="card")))

    text = session.text("ui snapshot", scope="id:card")

    assert "Inside" in text
    assert "Outside" not in text


def test_an_empty_tree_is_read_again_and_then_marked(session, phone):
    phone.faults.spoil_dumps("one_node", 2)
    assert "incomplete" not in session.do("ui snapshot").json

    phone.faults.spoil_dumps("one_node", 1000)
    assert session("ui snapshot")["incomplete"]
    assert session("ui find", ref="text:Pay").code == "ERR_SCREEN_UNREADABLE"
    assert session("action tap", ref="text:Pay", timeout_ms=0).exit_code == 3


def test_illegal_characters_spoil_only_themselves(session, phone):
    phone.show(screen(label("a@b"), button("Pay")).replace("@", "&#0;\x1b&#55357;"))

    texts = [element["text"] for element in session.do("ui snapshot")["elements"]]

    assert "Pay" in texts
    assert any(text and text[0] + text[-1] == "ab" for text in texts)


def test_find_lists_matches_and_never_acts(session, phone):
    phone.launch(SHOP, ".CatalogActivity")

    found = session.do("ui find", ref="text:Add")

    assert found["count"] == len(phone.elements("add")) > 1
    assert session.do("ui find", ref="text:Unicorn")["count"] == 0
    assert phone.inputs == []
    session.do("action tap", ref=found["matches"][1]["ref"])
    session.do("action tap", ref=found["matches"][1]["selector"])
    assert phone.cart == {"Ocean Lamp": 2}


def test_get_reads_the_live_element(session, phone):
    phone.launch("com.android.settings")
    ref = session.ref_of(resource_id="com.android.settings:id/wifi_switch")
    session.do("action tap", ref=ref)

    assert session.text("ui get", ref=ref, attribute="checked") == "false\n"
    assert "checked" in session("ui get", ref=ref, attribute="colour").error["remediation"]


@pytest.mark.parametrize("two_displays", [False, True])
def test_a_screenshot_is_the_lit_display(rig, session, phone, two_displays):
    expected = Image.open(io.BytesIO(phone.screenshot())).convert("RGB")
    phone.faults.two_displays = two_displays

    answer = session.do("ui screenshot")

    assert ImageChops.difference(Image.open(answer["path"]).convert("RGB"), expected).getbbox() is None
    assert (answer["serial"], answer["virtual"]) == (rig.serial, True)


def test_a_screenshot_needs_no_session_and_no_automation(rig, server, phone):
    answer = server.call("ui screenshot", serial=rig.serial)

    assert picture_of(rig, answer["file"]).size == (1080, 2400)
    assert not phone.automation_running


@pytest.mark.parametrize("capture", ["empty", "black"])
def test_a_secure_window_is_named_and_can_still_be_used(session, phone, capture):
    phone.launch(SHOP)
    phone.faults.secure_window = capture

    answer = session("ui screenshot")

    assert (answer.code, answer.exit_code) == ("ERR_CAPTURE_BLOCKED", 3)
    session.do("action tap", ref="id:guest")


def test_grounding_draws_no_ref_that_is_hidden(session, phone):
    phone.show(screen(button("Pay", (40, 800, 1040, 1000)), button("Undo", (0, 700, 1080, 1100))))
    hidden, shown = (
        e["ref"] for e in sorted(session.do("ui snapshot")["elements"], key=lambda e: e["label"])
    )

    assert session.do("ui ground")["selected_refs"] == [shown]
    named = session.do("ui ground", refs=[hidden])

    assert "not drawn" in named["warning"]
    plain = picture_of(session, session.do("ui screenshot")["file"])
    assert ImageChops.difference(picture_of(session, named["screenshot_file"]), plain).getbbox() is None


def test_grounding_draws_the_chosen_refs(session, phone):
    assert session("ui ground").code == "ERR_SNAPSHOT_REQUIRED"
    phone.show(screen(label("Title"), button("Pay", (40, 800, 1040, 1000))))
    ref = session.ref_of(text="Pay")

    grounded = session.do("ui ground", refs=[ref])

    assert grounded["elements"][0]["center"] == {"x": 540, "y": 900}
    assert json.loads(Path(grounded["path"]).read_text())["selected_refs"] == [ref]
    plain = picture_of(session, session.do("ui screenshot")["file"])
    drawn = ImageChops.difference(picture_of(session, grounded["screenshot_file"]), plain).getbbox()
    assert drawn == pytest.approx((40, 800, 1040, 1000), abs=2)
    assert session("ui ground", refs=["^g7a1"]).code == "ERR_VISUAL_REF_NOT_FOUND"
    phone.show(screen(button("Other")))
    assert "changed since" in session.do("ui ground")["warning"]


@pytest.mark.parametrize("name", ["secrets.json", "..%2Fsecrets.json", f"{'0' * 64}.png"])
def test_only_stored_files_can_be_downloaded(server, name):
    answer = server.call("artifact get", file=name)

    assert answer.code in ("ERR_FILE_NOT_FOUND", "ERR_UNKNOWN_ROUTE")
