import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentweb.core.errors import CommandError
from devices.adb.keycodes import parse_key
from devices.adb.link import shell_line
from devices.parsers.activities import parse_resolved_component, parse_start
from devices.parsers.device_list import Listed, parse_device_list
from devices.parsers.processes import automation_clients, parse_processes, pids_of
from devices.parsers.properties import parse_properties
from tests.support import needs

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)
names = st.from_regex(r"[a-z][a-z0-9._-]{0,20}", fullmatch=True)

PS = """\
USER           PID  PPID        VSZ    RSS WCHAN            ADDR S NAME
u0_a190       4101   370   14567890  91234 0                   0 S org.sample.garden
u0_a190       4150   370   14567890  91234 0                   0 S org.sample.garden:sync
u0_a191       4200   370   14567890  91234 0                   0 S org.sample.gardener
u0_a192       4300   370   14567890  91234 0                   0 S io.appium.uiautomator2.server
"""


@pytest.mark.parametrize(
    ("line", "listed"),
    [
        (
            "emulator-5554          device product:p model:m device:d transport_id:3",
            ("emulator-5554", "device", 3),
        ),
        ("R58M             unauthorized usb:1-2 transport_id:12\r", ("R58M", "unauthorized", 12)),
        (
            "adb-X (2)._adb-tls-connect._tcp offline transport_id:4",
            ("adb-X (2)._adb-tls-connect._tcp", "offline", 4),
        ),
        (
            "0123 no permissions (user is not in a group); see [x] usb:1 transport_id:1",
            ("0123", "no permissions", 1),
        ),
    ],
)
def test_device_list(line, listed):
    chatter = "* daemon started successfully\nList of devices attached\n"

    assert parse_device_list(f"{chatter}{line}\ncut off dev") == [Listed(*listed)]


@quick
@given(st.lists(st.tuples(names, st.sampled_from(["device", "offline", "recovery"]), st.integers(1, 10**6))))
def test_any_device_list_is_read_back(entries):
    text = "".join(
        f"{serial:<22} {state} device:x transport_id:{number}\n" for serial, state, number in entries
    )

    assert parse_device_list(text) == [Listed(*entry) for entry in entries]


@quick
@given(st.dictionaries(names, st.text(st.characters(codec="utf-8", exclude_characters="]"))))
def test_any_properties_are_read_back(properties):
    assert (
        parse_properties("".join(f"[{name}]: [{value}]\n" for name, value in properties.items()))
        == properties
    )


def test_real_properties():
    text = (needs.captures() / "shell/getprop/motorola-api33-ro-build.txt").read_text()

    assert parse_properties(text)["ro.build.version.sdk"] == "33"


@pytest.mark.parametrize(
    ("name", "total_ms", "fails"),
    [
        ("cold-settings-api35", 575, False),
        ("old-thistime-no-waittime", 844, False),
        ("missing-activity-api35", None, True),
    ],
)
def test_real_starts(name, total_ms, fails):
    started = parse_start((needs.captures() / f"shell/am-start/{name}.txt").read_text())

    assert (started.total_ms, started.error is not None) == (total_ms, fails)


def test_a_refused_start_is_an_error_and_a_resumed_one_is_not():
    refused = "Exception occurred while executing 'start':\njava.lang.SecurityException: Permission Denial: x"
    resumed = "Warning: Activity not started, its current task has been brought to the front\nStatus: ok"

    assert parse_start(refused).error == "Permission Denial: x"
    assert parse_start(resumed).error is None


def test_resolved_components():
    assert parse_resolved_component("priority=0 match=0x108000\r\na.b/.Main$Alias\r\n") == "a.b/.Main$Alias"
    assert parse_resolved_component("No activity found\n") is None


def test_processes():
    assert pids_of("org.sample.garden", PS) == {4101, 4150}
    assert automation_clients(PS) == ["io.appium.uiautomator2.server (pid 4300)"]


@quick
@given(st.text())
def test_nothing_is_found_that_the_text_does_not_hold(text):
    found = [
        *parse_processes(text).values(),
        *parse_properties(text),
        *(d.serial for d in parse_device_list(text)),
    ]

    assert all(
        each in text for each in [*found, parse_start(text).error or "", parse_resolved_component(text) or ""]
    )


@quick
@given(st.text())
def test_a_key_is_a_code_or_a_clear_error(text):
    try:
        outcome = parse_key(text)[0] > 0
    except CommandError as error:
        outcome = error.code.name == "INVALID_KEY"
    assert outcome


@quick
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")), min_size=1, max_size=4))
def test_a_real_shell_receives_each_word_unchanged(words):
    printed = subprocess.run(["sh", "-c", shell_line("printf", r"%s\0", *words)], capture_output=True).stdout

    assert printed.decode().split("\0")[:-1] == words
