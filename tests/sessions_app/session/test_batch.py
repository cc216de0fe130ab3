import pytest

from tests.support.scenes import SHOP, label, screen, tapped

LAUNCH = {"command": "app launch", "package": SHOP}
GUEST = {"command": "action tap", "ref": "id:guest"}


def test_commands_run_in_order(session, phone):
    answer = session.do("batch", commands=[LAUNCH, GUEST, {"command": "expect text", "text": "Products"}])

    assert answer["completed"] == 3
    assert answer["results"][2]["verdict"] == "passed"
    assert phone.signed_in_as == "Guest"


def test_an_action_in_a_batch_is_printed_without_its_time(session):
    copy = {"command": "action clipboard set", "text": "a note"}

    lines = session("batch", commands=[copy, {"command": "action home"}], as_text=True).text.splitlines()

    assert lines == ["[1] ✓ set the clipboard", "[2] ✓ pressed home"]
    assert session.text("action home").startswith("✓ Done (")


def test_with_settle_only_the_last_action_shows_the_screen(session):
    answer = session.do("batch", commands=[LAUNCH, GUEST, {"command": "app current"}], settle=True)

    assert ["diff" in result for result in answer["results"]] == [False, True, False]
    assert "Amber Mug" in str(answer["results"][1]["diff"])


def test_it_stops_at_the_first_failure(session, phone):
    miss = {"command": "expect text", "text": "Unicorn", "timeout_ms": 50}

    answer = session("batch", commands=[LAUNCH, miss, GUEST])

    assert (answer.code, answer.exit_code, answer["completed"]) == ("ERR_EXPECTATION_FAILED", 1, 1)
    assert len(answer["results"]) == 2
    assert tapped(phone) == []


def test_an_undetermined_check_keeps_its_exit_code(session, phone):
    phone.faults.spoil_dumps("empty", 1000)

    assert (
        session("batch", commands=[{"command": "expect gone", "ref": "text:X", "timeout_ms": 50}]).exit_code
        == 3
    )


@pytest.mark.parametrize(
    "bad",
    [{"command": "action poke"}, {"command": "action tap"}, {}, {"command": "batch", "commands": [GUEST]}],
)
def test_nothing_runs_if_any_command_is_invalid(session, phone, bad):
    answer = session("batch", commands=[LAUNCH, bad])

    assert answer.code == "ERR_INVALID_REQUEST"
    assert "Command 2" in answer.error["message"]
    assert phone.requests == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_cli_reads_lines_as_people_save_them(session, server, phone, encoding):
    lines = f"# Sign in\r\napp launch {SHOP}\r\n\r\nagentweb action set-text id:email 'zoë #1'\r\n"

    ran = server.cli("batch", "-", input=lines.encode(encoding), text=False)

    assert ran.returncode == 0, ran.stderr
    assert phone.field_value("email") == "zoë #1"


@pytest.mark.parametrize(
    ("line", "cause"), [("action tap text:“Sign in”", "Curly"), ("action tap 'x", "quotation")]
)
def test_the_cli_names_a_bad_line(session, server, phone, line, cause):
    ran = server.cli("batch", "action back", line)

    assert ran.returncode == 2
    assert "Line 2" in ran.stderr
    assert cause in ran.stderr
    assert phone.inputs == []


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        ("batch", {"commands": [{"command": "expect text", "text": "Saved", "timeout_ms": 1}]}),
        ("task script run", {"script": "expect text Saved timeout_ms=1"}),
    ],
)
def test_a_first_step_never_goes_by_the_look_of_an_earlier_command(session, phone, command, fields):
    # A slow look counts as fresh for longest.
    phone.faults.slow("dumpWindowHierarchy", 0.15)
    phone.show(screen(label("Saved")))
    session.do("expect text", text="Saved")
    phone.show(screen(label("Lost")))

    answer = session(command, **fields)

    assert (answer.exit_code, '"verdict":"failed"' in answer.text) == (1, True)
