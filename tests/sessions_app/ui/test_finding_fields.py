"""Typing at something that is not itself the field."""

import pytest

from tests.support.scenes import button, label, screen, tapped, view

BAR = view((40, 600, 1040, 740), label("Search songs", (80, 620, 600, 720)), clickable=True)


def field(name, bounds=(40, 200, 1040, 340), **attributes):
    kind = "android.widget.EditText"
    return view(bounds, kind=kind, resource_id=f"app:id/{name}", hint=name, clickable=True, **attributes)


def code_page(bounds, *, focused):
    boxes = [(40 + 250 * at, 800, 290 + 250 * at, 1000) for at in range(4)]
    cells = (view(box, resource_id=f"app:id/cell{at}", clickable=True) for at, box in enumerate(boxes))
    row = (40, 800, 1040, 1000)
    return screen(view(row, field("code", bounds, focused=focused), view(row, *cells)))


def texts(phone):
    return [received.text for received in phone.inputs if received.kind == "text"]


@pytest.mark.parametrize(
    ("target", "bounds"),
    [
        ("id:code", (40, 800, 1040, 1000)),
        ("id:cell2", (40, 800, 1040, 1000)),
        ("id:cell2", (40, 800, 41, 801)),
    ],
)
@pytest.mark.parametrize("focused", [True, False])
def test_a_code_goes_into_the_field_under_its_cells(session, phone, target, bounds, focused):
    phone.show(code_page(bounds, focused=focused), code_page(bounds, focused=True))

    answer = session.do("action set-text", ref=target, text="4821")

    assert (phone.field_value("code"), answer["text_result"]) == ("4821", "exact")
    assert len(tapped(phone)) == (not focused)


@pytest.mark.parametrize("command", ["action set-text", "action type"])
@pytest.mark.parametrize("opener", [BAR, field("decoy", (40, 600, 1040, 740), text="Search songs")])
def test_a_search_bar_is_tapped_and_the_field_that_it_opens_is_filled(session, phone, command, opener):
    phone.show(screen(opener), screen(field("query", focused=True)))

    answer = session.do(command, ref="text:Search songs", text="blue")

    assert (phone.field_value("query"), len(tapped(phone))) == ("blue", 1)
    assert '"query", which the tap opened' in answer["did"]


@pytest.mark.parametrize(
    "after",
    [screen(field("name", focused=True), BAR), screen(field("pin", focused=True, password=True))],
    ids=["the focus stays", "a password is asked for"],
)
def test_text_never_goes_to_a_field_that_only_happens_to_have_the_focus(session, phone, after):
    phone.show(screen(field("name", focused=True), BAR), after)

    answer = session("action set-text", ref="text:Search songs", text="blue")

    assert (answer.code, answer.error["context"]["input_sent"]) == ("ERR_ACTION_FAILED", True)
    assert texts(phone) == []


@pytest.mark.parametrize(
    "control",
    [
        button("Delete"),
        view((0, 900, 1080, 1040), label("Delete", (40, 920, 300, 1020)), clickable=True),
        view(
            (0, 900, 1080, 1040), text="Delete", resource_id="app:id/search", clickable=True, checkable=True
        ),
    ],
    ids=["button", "menu item", "switch"],
)
def test_typing_does_not_press_what_looks_like_no_field(session, phone, control):
    phone.show(screen(control))

    answer = session("action set-text", ref="text:Delete", text="x")

    assert (answer.error["context"]["reason"], phone.inputs) == ("not_editable", [])
