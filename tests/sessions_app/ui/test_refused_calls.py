"""Calls that some Androids refuse, or answer with a window of their own."""

import pytest

from tests.support.scenes import SHOP, calls


@pytest.mark.parametrize(
    ("command", "fields"),
    [("action tap", {"ref": "text:Shop"}), ("action swipe", {"direction": "up"}), ("action back", {})],
)
def test_a_refused_injection_is_an_answer_with_its_cause(session, phone, command, fields):
    phone.faults.may_not_inject = True

    answer = session(command, **fields)

    assert (answer.code, answer.exit_code) == ("ERR_ACTION_FAILED", 1)
    assert "nothing happened" in answer.error["message"]
    assert "Security settings" in answer.error["remediation"]
    assert phone.inputs == []


def test_typing_appends_without_the_clipboard_where_the_field_can_be_read(session, phone):
    phone.launch(SHOP, ".CheckoutActivity")
    phone.faults.no_input_manager_instance = True

    session.do("action type", ref="id:notes", text="Leave it")
    answer = session.do("action type", text=" by the door")

    assert (answer["text_result"], phone.field_value("notes")) == ("exact", "Leave it by the door")
    assert calls(phone, "setClipboard") == []


def test_typing_pastes_by_key_elsewhere_and_closes_the_preview(session, phone):
    phone.launch(SHOP)
    phone.faults.no_input_manager_instance = True
    phone.clipboard = "mine"

    session.do("action type", ref="id:password", text="c0rrect")
    session.do("action type", text=" horse")

    assert (phone.field_value("password"), phone.clipboard) == ("c0rrect horse", "mine")
    assert phone.elements("text_preview") == []


def test_the_clipboards_preview_does_not_pass_for_the_apps_text(session):
    session.do("action clipboard set", text="Order placed")

    assert session("expect text", text="Order placed", timeout_ms=1)["verdict"] == "failed"
