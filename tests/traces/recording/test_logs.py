import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentweb.core.errors import CommandError
from devices.logcat.log_filters import logcat_start
from tests.support.scenes import SHOP, calls
from tests.support.server import AGENTWEB, eventually
from tests.traces.support import crash, stored


def test_logs_are_filtered_by_level_age_and_app_even_once_it_has_died(session, server, phone):
    def log(**filters):
        return stored(server, session.do("artifact logs", **filters)["file"]).decode()

    phone.log("of the launcher", level="E")
    phone.launch(SHOP)
    phone.log("quiet shop line")
    crash(session, phone)
    phone.log("the very last")

    of_shop = log(package=SHOP)
    assert ("quiet shop line" in of_shop, "FATAL EXCEPTION" in of_shop, "of the launcher" in of_shop) == (
        True,
        True,
        False,
    )
    errors = log(level="Errors", log_type="e", since="5 minutes ago")
    assert ("of the launcher" in errors, "quiet shop line" in errors) == (True, False)
    assert log(since="1").count("\n") == 1
    assert log(since="2999-01-01T00:00:00Z") == ""


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"level": "loud"}, "ERR_INVALID_LOG_LEVEL"),
        ({"log_type": "loud"}, "ERR_INVALID_LOG_TYPE"),
        ({"level": "w", "log_type": "errors"}, "ERR_CONFLICTING_LOG_FILTERS"),
        ({"since": "1; reboot"}, "ERR_INVALID_LOGCAT_SINCE"),
        ({"follow": True, "cursor": "gone:3"}, "ERR_NOT_FOUND"),
    ],
)
def test_a_bad_filter_is_refused(fields, code, session):
    assert session("artifact logs", **fields).code == code


def test_following_prints_each_new_line_once_and_no_control_code(session, server, phone):
    phone.log("old")
    words = [AGENTWEB, "artifact", "logs", "--follow", "--package", SHOP]
    with subprocess.Popen(words, env=server.env, stdout=subprocess.PIPE, text=True) as following:
        try:
            eventually(
                lambda: any("-b" not in request.name for request in calls(phone, "logcat -v threadtime -T"))
            )
            phone.log("of the launcher")
            phone.launch(SHOP)
            printed = []
            for message in ("first \x1b[2J", "second"):
                phone.log(message, tag="Mine")
                while "Mine" not in (line := following.stdout.readline()):
                    printed.append(line)
                printed.append(line)
        finally:
            following.terminate()

    assert [line.partition(": ")[2] for line in printed if "Mine" in line] == [
        "first \\u001b[2J\n",
        "second\n",
    ]
    assert not any(line.endswith(("old\n", "of the launcher\n")) for line in printed)


def test_the_snapshot_that_is_saved_is_the_latest_one_given(session, server, phone):
    assert session("artifact save-snapshot").code == "ERR_NO_SNAPSHOT"
    session.do("ui snapshot")
    phone.launch(SHOP)

    assert b"Continue as guest" not in stored(server, session.do("artifact save-snapshot")["file"])
    assert session.do("artifact screenshot")["width"] == 1080


@pytest.mark.parametrize(
    ("since", "start"),
    [
        ("200", "200"),
        ("2h ago", "2800.000"),
        ("02-29 09:30:00", "02-29 09:30:00.000"),
        ("2026-12-25T09:30:00.5", "2026-12-25 09:30:00.500"),
        ("1970-01-01T02:00:00+01:00", "3600.000"),
    ],
)
def test_a_start_is_given_as_logcat_takes_it(since, start):
    assert logcat_start(since, lambda: 10_000) == start


@settings(max_examples=200, derandomize=True)
@given(st.text("0123456789-: .TZ+mhd;", max_size=26))
def test_any_start_is_plain_or_refused(since):
    try:
        start = logcat_start(since, lambda: 0)
    except CommandError:
        start = ""
    assert not start.strip("0123456789-: .")
