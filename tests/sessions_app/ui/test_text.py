"""Text arrives exactly, in the field that was meant, and the reply says what is known of it."""

import pytest

from tests.devices.virtual.hooks import on_call
from tests.support.scenes import SHOP, button, calls, scene, screen, view, window

HINTED = {"text": "Name", "hint": "Name", "clickable": True, "focusable": True}
POPUP = {"bounds": (0, 100, 1080, 900), "window_type": "popup", "window_focus": True}
AWKWARD = [
    "Grüße 中文 שלום",
    "#general",
    "~/notes",
    'it\'s "ok" $5 & more',
    "100%s",
    "two  spaces ",
    "<b>&amp;</b>",
    "one\ntwo",
    "back\\slash",
]


@pytest.fixture
def checkout(session, phone):
    phone.launch(SHOP, ".CheckoutActivity")
    return session


@pytest.mark.parametrize("command", ["action set-text", "action type"])
@pytest.mark.parametrize("text", AWKWARD)
def test_any_text_arrives_exactly(checkout, phone, command, text):
    answer = checkout.do(command, ref="id:notes", text=text)

    assert phone.field_value("notes") == text
    assert answer["text_result"] == "exact"


def test_emoji_arrive_and_are_called_unverifiable(checkout, phone):
    first = checkout.do("action set-text", ref="id:notes", text="Hi 👩‍💻")
    second = checkout.do("action type", text=" 🎉")

    assert phone.field_value("notes") == "Hi 👩‍💻 🎉"
    assert first["text_result"] == second["text_result"] == "unverifiable"


def test_a_password_arrives_and_is_called_unverifiable(session, phone):
    phone.launch(SHOP)

    first = session.do("action set-text", ref="id:password", text="c0rrect")
    second = session.do("action type", text=" horse")

    assert phone.field_value("password") == "c0rrect horse"
    assert first["text_result"] == second["text_result"] == "unverifiable"


@pytest.mark.parametrize(
    ("field", "text", "kept"), [("phone", "5550001234", "(555) 000-1234"), ("postcode", "1234567", "12345")]
)
def test_text_that_the_app_changes_is_reported_and_not_typed_again(checkout, phone, field, text, kept):
    answer = checkout.do("action set-text", ref=f"id:{field}", text=text)

    assert (answer["text_result"], answer["expected"], answer["actual"]) == ("changed", text, kept)
    assert kept in answer["warning"]
    assert [received.text for received in phone.inputs if received.kind == "text"] == [text]


def test_setting_a_reformatted_field_to_the_same_text_again_is_no_failure(checkout):
    checkout.do("action set-text", ref="id:phone", text="5550001234")

    assert checkout.do("action set-text", ref="id:phone", text="5550001234")["text_result"] == "changed"


@pytest.mark.parametrize("field", ["email", "password"])
def test_text_that_the_field_refuses_is_a_failure(session, phone, field):
    phone.launch(SHOP)
    phone.faults.refuse_set_text = True

    assert session("action set-text", ref=f"id:{field}", text="ada").code == "ERR_ACTION_FAILED"


def test_typing_adds_to_a_field_that_holds_the_words_of_its_hint(checkout, phone):
    checkout.do("action set-text", ref="id:full_name", text="Full name")
    assert checkout("expect state", ref="id:full_name", text="", timeout_ms=1)["verdict"] == "undetermined"

    answer = checkout.do("action type", text=" Jr")

    assert (phone.field_value("full_name"), answer["text_result"]) == ("Full name Jr", "exact")


def test_a_field_that_shows_its_hint_is_filled_without_the_clipboard(checkout, phone):
    checkout.do("action type", ref="id:full_name", text="Ada")
    assert phone.field_value("full_name") == "Ada"
    phone.show(screen(view((40, 200, 1040, 340), kind="android.widget.EditText", **HINTED)))
    checkout.do("action type", ref="role:textfield", text="Ada")

    assert "setClipboard" not in [request.name for request in phone.requests]


def test_a_sketch_does_not_make_a_placeholder_pass_for_a_value(session, phone):
    phone.show(screen(view((40, 200, 1040, 340), kind="android.widget.EditText", text="Paste the code")))

    answer = session("expect state", ref="role:textfield", text="Paste the code", timeout_ms=1)

    assert answer["verdict"] == "undetermined"


def test_a_paste_that_changes_nothing_is_a_failure(checkout):
    checkout.do("action set-text", ref="id:postcode", text="12345")

    assert checkout("action type", text="6").code == "ERR_ACTION_FAILED"


def test_only_the_named_field_changes_when_several_share_an_id(session, phone):
    def field(top, hint):
        kind = "android.widget.EditText"
        return view(
            (40, top, 1040, top + 140),
            kind=kind,
            resource_id="app:id/input",
            hint=hint,
            clickable=True,
            focusable=True,
        )

    phone.show(screen(field(200, "First"), field(400, "Second")))

    session.do("action set-text", ref=session.ref_of(label="Second"), text="here")

    assert [element.text for element in phone.elements("input")] == ["", "here"]


def test_text_is_not_sent_to_what_is_no_field(session, phone):
    phone.show(screen(button("Pay")))

    assert session("action set-text", ref="text:Pay", text="x").error["context"]["reason"] == "not_editable"
    assert session("action set-text", ref="coords:500,450", text="x").code == "ERR_BLOCKED_INPUT"
    assert session("action type", text="x", timeout_ms=0).code == "ERR_BLOCKED_INPUT"
    assert phone.inputs == []


def test_no_text_is_sent_when_the_field_does_not_take_the_focus(session, phone, monkeypatch):
    search = view(
        (40, 200, 1040, 340), kind="android.widget.EditText", resource_id="app:id/search", clickable=True
    )
    phone.show(screen(search))
    on_call(monkeypatch, phone, "click", lambda: phone.launch(SHOP, ".CheckoutActivity"))

    assert session("action set-text", ref="id:search", text="secret").code == "ERR_ACTION_FAILED"
    assert [received for received in phone.inputs if received.kind == "text"] == []


def test_a_blank_field_of_a_form_is_filled_with_a_look_before_and_one_after(checkout, phone):
    checkout.do("ui snapshot")
    phone.clear_records()

    checkout.do("action set-text", ref="id:full_name", text="Ada")

    assert phone.elements("full_name")[0].text == "Ada"
    asked = [each.name for each in phone.requests if each.name in ("click", "setText", "dumpWindowHierarchy")]
    assert asked[asked.index("click") :] == ["click", "setText", "dumpWindowHierarchy"]


def form(focused="", names=("city", "street"), **attributes):
    fields = (
        view(
            (40, top, 1040, top + 140),
            kind="android.widget.EditText",
            resource_id=f"app:id/{name}",
            clickable=True,
            focusable=True,
            focused=name == focused,
        )
        for top, name in zip((200, 400), names, strict=False)
    )
    return window(*fields, **attributes)


@pytest.mark.parametrize(
    ("after_the_tap", "filled"),
    [(scene(form(focused="street")), []), (scene(form("query", ["query"])), ["query"])],
    ids=["neighbour", "page"],
)
def test_a_field_of_a_form_that_passes_the_focus_on_gets_no_text(session, phone, after_the_tap, filled):
    phone.show(scene(form()), after_the_tap)

    reply = session("action set-text", ref="id:city", text="Oslo")

    typed = [received.element.resource_id for received in phone.inputs if received.kind == "text"]
    assert typed == [f"app:id/{name}" for name in filled]
    assert reply.code == (None if filled else "ERR_ACTION_FAILED")


def test_no_text_is_offered_to_a_field_whose_tap_opened_another_window(session, phone):
    phone.show(scene(form()), scene(form("query", ["query"], **POPUP), form("city")))

    reply = session.do("action set-text", ref="id:city", text="Oslo")

    assert "which the tap opened" in reply["did"]
    assert (len(calls(phone, "setText")), phone.elements("query")[0].text) == (1, "Oslo")


def test_a_field_at_a_point_is_filled(checkout, phone):
    x, y = phone.elements("full_name")[0].bounds.center

    checkout.do("action set-text", ref=f"coords:{x},{y}", text="Ada")

    assert phone.field_value("full_name") == "Ada"


def test_clear_empties_the_field(checkout, phone):
    checkout.do("action set-text", ref="id:full_name", text="Ada")

    assert checkout.do("action clear", ref="id:full_name")["text_result"] == "exact"
    assert phone.field_value("full_name") == ""


def test_typing_puts_the_clipboard_back_and_leaves_the_keyboard_alone(checkout, phone):
    phone.clipboard = "mine"

    checkout.do("action set-text", ref="id:notes", text="🎉")
    checkout.do("action type", text="Leave it by the door")

    assert phone.clipboard == "mine"
    assert [r.name for r in phone.requests if r.name.startswith(("ime", "settings", "pm", "input"))] == []


def test_the_clipboard_is_put_back_when_the_deadline_passes_mid_paste(checkout, phone):
    checkout.do("action set-text", ref="id:notes", text="🎉")
    phone.clipboard = "mine"
    phone.faults.slow("pressKeyCode", after=2)

    answer = checkout("action type", text="secret", headers={"X-Timeout-Ms": "1000"})

    assert answer.exit_code == 3
    assert phone.clipboard == "mine"


def test_the_keyboard_is_dismissed_only_when_it_shows(checkout, phone):
    checkout.do("action tap", ref="id:full_name")

    answers = [checkout.do("action keyboard dismiss")["was_shown"] for _ in range(2)]

    assert answers == [True, False]
    assert not phone.keyboard_shown
    assert phone.foreground.endswith("CheckoutActivity")


def test_a_keyboard_that_the_device_is_silent_about_is_not_called_hidden(checkout, phone):
    checkout.do("action tap", ref="id:full_name")
    phone.faults.answer("dumpsys window")

    assert checkout("action keyboard dismiss").code == "ERR_SCREEN_UNREADABLE"


@pytest.mark.parametrize(
    ("command", "fields", "sent"),
    [
        ("action back", {}, (4, 0)),
        ("action home", {}, (3, 0)),
        ("action recents", {}, (187, 0)),
        ("action key", {"key": "Enter"}, (66, 0)),
        ("action key", {"key": "KEYCODE_DPAD_DOWN"}, (20, 0)),
        ("action key", {"key": "ctrl+a"}, (29, 0x1000)),
        ("action key", {"key": "61"}, (61, 0)),
    ],
)
def test_keys(session, phone, command, fields, sent):
    session.do(command, **fields)

    assert [(received.key_code, received.meta) for received in phone.inputs] == [sent]


def test_a_key_that_may_be_part_of_a_password_is_not_named(session):
    said = [session.do("action key", key=key)["did"] for key in ("a", "shift+a", "29", "tab")]

    assert said == ["pressed a key"] * 3 + ["pressed tab"]


def test_an_unknown_key_gets_a_suggestion(session, phone):
    answer = session("action key", key="entr")

    assert answer.code == "ERR_INVALID_KEY"
    assert "enter" in answer.error["remediation"]
    assert phone.inputs == []
