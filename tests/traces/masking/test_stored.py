"""What is stored of a secret, one way of leaking at a time."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from agentweb.core.wording import MASK
from tests.sessions_app.mirror.support import PORTRAIT, device_id, mirror_steps
from tests.support.people import member
from tests.support.scenes import SHOP, button, label, screen, tapped, view
from tests.support.server import eventually
from tests.traces.masking.searching import leaks, on_disk
from tests.traces.support import (
    detail,
    events_of,
    fail,
    finished_bundle,
    framed,
    get,
    members,
    picture,
    stored,
    unique,
    zipped,
)

ECHO = (40, 200, 1040, 300)


def exported(session):
    return stored(
        session.server, session.server.call("trace export", id=session.id, format="archive")["file"]
    )


def logged(session, words):
    def read():
        return stored(session.server, session.do("artifact logs")["file"]).decode()

    return eventually(lambda: words in (log := read()) and log)


def test_the_caller_sees_a_secret_and_taps_it_while_its_frames_are_black(session, server, phone):
    trace_id = session.do("trace start")["trace_id"]
    session.do("app launch", package=SHOP)
    field = phone.elements("password")[0].bounds.center
    session.do("action set-text", ref="id:password", text="Zq7<&'marker-pw", settle=True)
    frame = picture(server, framed(server, trace_id, 2)["after_frame_file"])
    phone.show(screen(button("ZQ7<&'MARKER-PW")))
    ref = session.ref_of(label="ZQ7<&'MARKER-PW")
    for _ in range(5):
        session.do("ui snapshot", diff=True)
    session.do("action tap", ref=ref)

    for point in (field, (540, 2000)):  # the second is on the keyboard
        assert max(frame.getpixel([round(at * frame.width / 1080) for at in point])) < 16
    assert leaks({"archive": exported(session)}, "Zq7<&'marker-pw") == {}


@pytest.mark.slow
def test_a_masked_ref_outlasts_its_huge_screen_and_a_search_sees_into_stored_trees(rig, session, phone):
    secret, plain = "Hv4-huge-8Tq", "Kd9-plain-2Wz"
    session.do("app launch", package=SHOP)
    session.do("action set-text", ref="id:password", text=secret)
    refs = []
    for page in range(3):
        filler = view((0, 600, 9, 609), hint=f"{page}" * 600_000)
        phone.show(screen(button(secret), filler, view((0, 700, 9, 709), hint=plain)))
        refs.append(session.ref_of(label=secret))

    session.do("action tap", ref=refs[0])

    stored_now = on_disk(rig)
    assert (tapped(phone)[-1], leaks(stored_now, secret)) == (secret, {})
    assert "backup" in leaks(stored_now, plain)


def test_a_short_secret_is_masked_in_the_next_session_until_it_is_gone(rig, session, server, phone):
    session.do("app launch", package=SHOP)
    session.do("action set-text", ref="id:email", text="739", secret=True)
    field = phone.elements("email")[0].bounds
    session.do("session stop")

    later = server.open_session(rig.serial)
    shot = later.do("ui screenshot")["file"]
    later.do("ui snapshot")
    phone.show(screen(label("Paid")))
    later.do("session stop")
    last = server.open_session(rig.serial)
    last.do("ui snapshot")
    phone.show(screen(label("739 reviews")))
    last.do("ui snapshot")

    assert picture(server, shot).crop(tuple(field)).getbbox() is None
    assert not any(b'"739"' in content for content in members(exported(later)).values())
    assert any(b'text="739 reviews"' in content for content in members(exported(last)).values())


def test_a_short_secret_that_is_gone_is_still_masked_in_a_crash(rig, session, server, phone):
    session.do("app launch", package=SHOP)
    session.do("action set-text", ref="id:email", text="q7z", secret=True)
    phone.show(screen(label("Paid")))
    session.do("session stop")
    later = server.open_session(rig.serial)
    later.do("ui snapshot")
    later.do("app reset", package=SHOP)
    later.do("app launch", package=SHOP)

    thrown = "dev.agentweb.shop.CodeRefused: q7z was refused"
    phone.log(f"FATAL EXCEPTION: main\nProcess: {SHOP}, PID: 1\n{thrown}", "AndroidRuntime", "E")
    told = eventually(lambda: "crashes" in (answer := later.do("app current")).json and answer)

    shown = finished_bundle(server, told["url"])
    assert shown["bundle"]["crashes"][0]["summary"] == thrown.replace("q7z", MASK)
    assert shown["failure"]["title"] == thrown.replace("q7z", MASK)
    replies = [event.get("response") for event in events_of(members(exported(later)))]
    assert "q7z" not in json.dumps(replies)


@pytest.mark.slow
def test_a_short_secret_that_is_gone_is_masked_in_a_crash_of_no_step_or_of_a_run(rig, session, server, phone):
    session.do("app launch", package=SHOP)
    session.do("action set-text", ref="id:email", text="k4w", secret=True)
    phone.show(screen(label("Paid")))
    session.do("session stop")
    later = server.open_session(rig.serial)
    later.do("ui snapshot")
    later.do("trace start")
    later.do("app reset", package=SHOP)
    later.do("app launch", package=SHOP)
    later.do("trace stop")
    thrown = "dev.agentweb.shop.CodeRefused: k4w was refused"
    report = f"FATAL EXCEPTION: main\nProcess: {SHOP}, PID: 1\n{thrown}"

    phone.log(report, "AndroidRuntime", "E")
    eventually(lambda: "crashes" in later.do("app current").json)
    with ThreadPoolExecutor() as threads:
        running = threads.submit(
            later, "task script run", script="action home\nwait text Go timeout_ms=60000"
        )
        eventually(
            lambda: server.rows(
                "select 1 from traces_step where command = 'action home' and trace_id = "
                "(select min(id) from traces_trace where session_key = ?)",
                later.id,
            )
        )
        phone.log(report.replace("PID: 1", "PID: 2"), "AndroidRuntime", "E")
        eventually(
            lambda: (
                len(
                    server.rows(
                        "select 1 from traces_bundle b join traces_trace t on t.id = b.trace_id "
                        "where session_key = ?",
                        later.id,
                    )
                )
                == 2
            )
        )
        phone.show(screen(label("Go")))
    ran = running.result()

    shown = {
        "headlines": json.dumps(
            [step["headline"] for step in get(server, "trace show", id=later.id)["steps"]]
        ),
        "reply": ran.text,
        "run": server.request("GET", urlsplit(ran["url"]).path).text,
    }
    assert [name for name, text in shown.items() if "k4w was" in text or "CodeRefused" not in text] == []


def test_plain_text_in_a_password_field_is_masked_though_nobody_typed_it(session, phone):
    phone.show(screen(view(ECHO, kind="android.widget.EditText", text="web-view-pw-31", password=True)))
    session.do("ui snapshot")
    session.do("ui get", ref="role:textfield")

    assert leaks({"archive": exported(session)}, "web-view-pw-31") == {}


def test_what_a_person_copied_is_a_secret_once_it_is_pasted_into_a_password_field(session, phone):
    session.do("app launch", package=SHOP)
    session.do("action tap", ref="id:password", settle=True)
    phone.clipboard = "from-a-manager-5"
    session.do("action key", key="ctrl+v")
    phone.log(f"pasted {phone.field_value('password')}.")

    assert f"pasted {MASK}." in logged(session, "pasted ")


@pytest.mark.parametrize(
    ("filled", "keys", "pin"),
    [
        ("", "4 8 2 6 5 del", "4826"),
        ("", "5 9 3 1 1 del del 7", "5937"),
        ("", "6 1 9 4 0 del volume_up del del", "6194"),
        ("", "7 2 0 5 volume_up 8", "7205"),
        ("83517", "del", "8351"),
        ("90466", "del del 2", "9042"),
    ],
)
def test_a_pin_that_is_corrected_key_by_key_is_masked(session, phone, filled, keys, pin):
    """Any other input, here a volume key, may have submitted what the field held."""
    session.do("app launch", package=SHOP)
    session.do("action tap", ref="id:password", settle=True)
    if filled:
        session.do("action set-text", ref="id:password", text=filled)
    for key in keys.split():
        session.do("action key", key=key)
    phone.log(f"entered {pin}.")

    assert f"entered {MASK}." in logged(session, "entered ")


def test_a_pin_that_is_entered_in_parts_is_masked_whole(session, phone):
    session.do("app launch", package=SHOP)
    session.do("action set-text", ref="id:password", text="37")
    session.do("action type", text="51")
    phone.log(f"joined {phone.field_value('password')}.")

    assert f"joined {MASK}." in logged(session, "joined ")


def test_deleting_a_password_does_not_make_a_secret_of_each_beginning(session, phone):
    session.do("app launch", package=SHOP)
    session.do("action set-text", ref="id:password", text="walnut-52")
    for _ in "walnut-52":
        session.do("action key", key="del")
    phone.log("deleted walnut-52, not a walnut or a w.")

    assert f"deleted {MASK}, not a walnut or a w." in logged(session, "deleted ")


def test_a_password_that_a_person_corrects_in_the_mirror_is_masked(rig, session, server, phone):
    session.do("app launch", package=SHOP)
    session.do("action tap", ref="id:password", settle=True)
    device = device_id(rig)
    for command, fields in [
        ("type", {"text": "personal-9"}),
        ("key", {"key": "del"}),
        ("type", {"text": "41"}),
    ]:
        assert server.call(f"mirror {command}", device_id=device, **fields).code is None
    phone.log(f"corrected {phone.field_value('password')}.")

    assert phone.field_value("password") == "personal-41"
    assert f"corrected {MASK}." in logged(session, "corrected ")


def test_a_bundles_log_has_only_its_session_and_none_of_the_automation_servers_lines(rig, server, phone):
    phone.log("what somebody else did")
    phone.clipboard = "the host's clipboard"
    session = server.open_session(rig.serial)
    session.do("app launch", package=SHOP)
    phone.log("what this session did")
    session.do("action clipboard set", text="an-ordinary-note")
    session.do("action set-text", ref="id:email", text="an-ordinary-note")
    session.do("action key", key="7")
    phone.show(screen(button("Shown"), view(ECHO, text="Skipped", visible_to_user=False)))

    log = stored(server, finished_bundle(server, fail(session)["url"])["bundle"]["log_file"]).decode()
    last = stored(server, session.do("artifact logs", since="3")["file"]).decode()

    assert any("an-ordinary-note" in entry.message for entry in phone.android.log.after(0)[0])
    assert "what this session did" in log
    tags = {"UIAutomatorStub", "UiObject", "QueryController", "AccessibilityNodeInfoDumper", "UiDevice"}
    assert tags <= {entry.tag for entry in phone.android.log.after(0)[0]}
    assert [word for word in ("somebody else", "uidumper", "an-ordinary-note", *tags) if word in log] == []
    assert "what somebody else did" in logged(session, "what this session did")
    assert len(last.splitlines()) == 3


def test_a_touch_keeps_its_place_and_a_flow_its_option(rig, session, server, phone):
    session.do("app launch", package=SHOP)
    touched = server.call("mirror touch", device_id=device_id(rig), x=500, y=300, **PORTRAIT)
    ran = session("task script run", script="set-text id:nowhere x secret=true timeout_ms=0")

    assert json.loads(mirror_steps(session)[0]["request"]).items() >= {"x": 500, "y": 300}.items()
    assert "secret=true" in ran.error["message"]
    if not rig.team:
        assert logged_request(server, touched).items() >= {"x": 500, "y": 300}.items()


def logged_request(server, reply):
    def lines():
        return [each for path in server.home.rglob("requests*") for each in path.read_text().splitlines()]

    found = eventually(lambda: [line for line in lines() if reply["diagnostic_id"] in line])
    return json.loads(found[0])["request"]


def test_a_pin_that_is_tapped_on_the_lock_screen_is_not_kept(rig, session, server, phone):
    phone.sleep(pin="73")
    session.do("action key", key="wakeup")
    session.do("action key", key="menu")

    replies = [session.do("action tap", ref=key) for key in ("id:key7", "text:3", "id:key_enter")]

    assert not phone.locked
    steps = server.rows("select * from traces_step where command = 'action tap' order by id desc limit 3")
    for step in steps:
        assert json.loads(step["request"]) == {"ref": MASK}
        assert json.loads(step["touches"]) == []
        assert step["headline"] == "tapped the lock screen or a password's keyboard"
        assert not json.loads(step["reply"]).keys() & {"selector", "points"}
    assert len(steps) == 3
    if not rig.team:
        assert [logged_request(server, reply)["ref"] for reply in replies] == [MASK] * 3


def test_a_pins_key_is_not_named_when_its_tap_fails(session, server, phone):
    phone.sleep(pin="73")
    session.do("action key", key="wakeup")

    # The keypad is not open yet.
    refused = [session("action tap", ref=key, timeout_ms=0) for key in ("id:key7", "text:7", 'text:"7"')]
    other = session("action tap", ref="text:Shop", timeout_ms=0)

    steps = server.rows("select * from traces_step where command = 'action tap' order by id desc limit 4")
    assert [json.loads(step["request"])["ref"] for step in steps] == ["text:Shop", MASK, MASK, MASK]
    assert not any("7" in json.dumps(each.error) for each in refused)
    assert "locked" in other.error["message"]
    assert tapped(phone) == []


def test_a_viewers_comment_is_masked_alike_for_a_right_and_a_wrong_guess(session, server):
    viewer = member(server, "viewer")
    session("action type", text="Tangerine-4410", secret=True, timeout_ms=0)

    def said(who, text):
        return who.call("failure comment", id=session.id, step=1, text=text)["comment"]["text"]

    assert said(viewer, "Is it Tangerine-4410?") == said(viewer, "Is it Clementine-777?") == f"Is it {MASK}?"
    assert said(server, "Tangerine-4410, not Clementine-777") == f"{MASK}, not Clementine-777"


def test_an_import_is_masked_with_what_was_typed_here(session, server, phone, tmp_path):
    secret = unique("Imported")
    trace_id = session.do("trace start", label=f"as {secret}")["trace_id"]
    phone.show(screen(label(f"Hello {secret}", ECHO)))
    phone.log(f"hello {secret}")
    session.do("expect text", text=secret)
    finished_bundle(server, fail(session, f"Bye {secret}")["url"])
    session.do("trace stop")
    archive = stored(server, server.call("trace export", id=trace_id, format="archive")["file"])
    assert leaks({"before": archive}, secret)
    session("action type", text=secret, secret=True, timeout_ms=0)

    imported = server.call("trace import", path=zipped(tmp_path / "a.zip", members(archive)))["trace_id"]

    again = stored(server, server.call("trace export", id=imported, format="archive")["file"])
    assert leaks({"after": again}, secret[2:]) == {}
    frame = picture(server, detail(server, imported, 1)["after_frame_file"])
    assert max(frame.getpixel([round(at * frame.width / 1080) for at in (540, 250)])) < 16


def test_a_comment_is_masked_while_the_worker_that_knows_the_secret_is_away(start_rig, request):
    if not request.config.option.team:
        pytest.skip("Working alone, the worker is never away.")
    rig = start_rig()
    session = rig.server.open_session(rig.serial)
    session("action type", text="Tangerine-4410", secret=True, timeout_ms=0)
    rig.team.workers[0].stop()

    added = rig.server.call("failure comment", id=session.id, step=1, text="It was Tangerine-4410 again")

    assert added["comment"]["text"] == f"It was {MASK} again"
    rig.team.close()


def test_a_tap_on_a_passwords_keyboard_is_not_kept_and_one_beside_it_is(session):
    session.do("app launch", package=SHOP)
    session.do("action tap", ref="id:password", settle=True)

    on_a_key = session.do("action tap", ref="coords:540,1900", force=True)
    beside = session.do("action tap", ref="id:email")

    assert "1900" not in on_a_key["did"]
    assert "points" not in on_a_key.json
    assert beside["selector"] == "id:email"
