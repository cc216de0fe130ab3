"""`--settle`, and news of crashes."""

from tests.devices.virtual.hooks import on_call
from tests.support.scenes import SHOP, button, label, nested, screen, view
from tests.support.server import eventually


def test_one_call_acts_and_returns_fresh_refs_for_what_changed(session, phone):
    phone.launch("com.android.settings")
    session.do("ui snapshot")

    text = session.text("action tap", ref="id:wifi_switch", settle=True)

    assert "Wi-Fi" in text.partition("\n")[2]
    assert "Bluetooth" not in text
    switch_line = next(line for line in text.splitlines()[1:] if "switch" in line and "^g2a" in line)
    session.do("action tap", ref=next(word for word in switch_line.split() if word.startswith("^g2a")))
    assert phone.wifi


def test_without_an_earlier_snapshot_the_whole_screen_is_returned(session):
    answer = session.do("app launch", package=SHOP, settle=True)

    assert (answer["settled"], answer["changed"], answer["generation"]) == (True, True, 1)
    assert "Sign in" in answer.text


def test_an_effect_that_the_tree_cannot_show_is_not_denied(session, phone):
    phone.show(screen(button("Next page"), view((0, 600, 1080, 2200), kind="android.webkit.WebView")))

    answer = session.do("action tap", ref='text:"Next page"', settle=True)

    assert (answer["settled"], answer.json.get("changed")) == (True, None)


def test_no_effect_is_said_plainly(session, phone):
    phone.show(screen(button("Dud")))

    assert "no effect" in session.text("action tap", ref="text:Dud", settle=True)


def test_a_change_under_72_ancestors_is_an_effect(session, phone):
    phone.show(*(screen(button("Go"), nested(72, label(count))) for count in ("Count 0", "Count 1")))
    session.do("ui snapshot")

    answer = session.do("action tap", ref="text:Go", settle=True)

    assert answer["changed"] is True
    assert "Count 1" in answer.text


def test_no_effect_is_not_claimed_from_an_empty_tree(session, phone):
    phone.faults.spoil_dumps("one_node", 1000)

    answer = session.do("action back", settle=True, settle_timeout_ms=700)

    assert "changed" not in answer.json
    assert answer["settled"] is False


def test_a_screen_that_never_idles_is_returned_unsettled(session, phone):
    phone.launch(SHOP)
    phone.faults.never_idle = True

    answer = session.do("action tap", ref="id:guest", settle=True, settle_timeout_ms=400)

    assert answer["settled"] is False
    assert "Amber Mug" in answer.text


def test_an_action_stays_done_when_the_screen_cannot_be_read_afterwards(session, phone, monkeypatch):
    phone.show(screen(button("Pay")))
    on_call(monkeypatch, phone, "click", lambda: phone.faults.slow("dumpWindowHierarchy", before=60))

    answer = session("action tap", ref="text:Pay", settle=True, headers={"X-Timeout-Ms": "5000"})

    assert (answer.code, len(phone.inputs)) == (None, 1)
    assert answer["settled"] is False


def test_a_crash_is_in_the_settled_reply_with_the_top_of_its_stack(session, phone):
    phone.launch(SHOP, ".AccountActivity")

    answer = session.do("action tap", ref="id:crash", settle=True)

    (crash,) = answer["crashes"]
    assert (crash["kind"], crash["package"]) == ("java", SHOP)
    assert "IllegalStateException" in crash["summary"]
    assert any("AccountActivity.kt:58" in frame for frame in crash["stack"])
    assert "crashes" not in session.do("ui snapshot").json


def test_a_crash_is_otherwise_in_a_later_reply(session, phone):
    phone.launch(SHOP, ".AccountActivity")

    replies = [session.text("action tap", ref="id:crash")]
    eventually(lambda: "crashed" in "".join(replies) or replies.append(session.text("app current")))

    assert "".join(replies).count(f"{SHOP} crashed") == 1


def test_an_anr_is_reported(session, phone):
    session.do("app launch", package=SHOP)
    phone.faults.anr = SHOP

    (anr,) = eventually(lambda: session("ui snapshot").json.get("crashes"))

    assert (anr["kind"], anr["package"]) == ("anr", SHOP)


def test_a_crash_from_before_the_session_is_not_reported(rig, session, phone):
    phone.launch(SHOP, ".AccountActivity")
    session.do("action tap", ref="id:crash", settle=True)
    session.do("session stop")

    later = rig.server.open_session(rig.serial)

    assert "crashes" not in later.do("app launch", package=SHOP, settle=True).json


def test_a_native_crash_is_reported_with_its_backtrace(session, phone):
    session.do("app launch", package=SHOP)
    tombstone = [
        f"pid: 4242, tid: 4242, name: shop  >>> {SHOP} <<<",
        "signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0",
        "      #00 pc 0000000000001234  /data/app/lib/arm64/libshop.so (total+4)",
    ]
    phone.log("\n".join(tombstone), tag="DEBUG", level="F")

    (crash,) = eventually(lambda: session("app current").json.get("crashes"))

    assert (crash["kind"], crash["pid"]) == ("native", 4242)
    assert "libshop.so" in crash["stack"][0]
