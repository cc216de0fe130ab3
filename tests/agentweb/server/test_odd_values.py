"""Text and numbers that Postgres would refuse as they are. `pytest --team` runs these against it."""

from tests.support.people import call
from tests.support.scenes import button, screen, tapped

ODD = "a\0b" + "é" * 600


def test_steps_with_odd_text_are_recorded(session, server, phone):
    phone.show(screen(button("Pay" * 300)))

    answers = [
        session("action tap", ref=f'text:"{ODD}"', timeout_ms=0),
        session("wait exists", selector={ODD: ODD}, timeout_ms=1),
        session("action clipboard set", text=ODD),
        session("action tap", ref="text-contains:PayPay"),
    ]

    assert [answer.json.get("warning") for answer in answers] == [None] * 4
    assert len(call(server, "trace show", id=session.id)["steps"]) == 5
    assert tapped(phone) == ["Pay" * 300]
    assert phone.clipboard == ODD


def test_odd_text_finds_nothing(server):
    assert call(server, "trace list", label=ODD[:100], session_id="\0")["traces"] == []
    assert server.call("artifact list", kind=ODD, serial=ODD)["artifacts"] == []
    assert call(server, "task status", run_id="\0").code == "ERR_RUN_NOT_FOUND"
    assert server.request("GET", "/flows/history/?name=%00").status in (200, 404)
