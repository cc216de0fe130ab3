import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devices.parsers.logcat import MAX_KEPT_CRASHES, Crash, CrashWatcher, LogLine, parse_line
from tests.devices.screen.dumps import CAPTURES, needs_captures

NOON = "03-01 12:00:00.000"


def logged(tag: str, *messages: str, pid: int = 41, level: str = "E", time: str = NOON) -> list[str]:
    return [f"{time} {pid:5} {pid:5} {level} {tag:8}: {message}" for message in messages]


def java_crash(*stack: str, pid: int = 41) -> list[str]:
    header = ("FATAL EXCEPTION: main", f"Process: org.shop:sync, PID: {pid}")
    return logged("AndroidRuntime", *header, *stack, pid=pid)


def watching(lines: list[str]) -> CrashWatcher:
    watcher = CrashWatcher()
    for line in lines:
        watcher.feed(line)
    return watcher


def real(name: str) -> list[Crash]:
    text = (CAPTURES / "shell" / "logcat" / f"{name}.txt").read_text(errors="replace")
    return watching(text.split("\n")).take(flush=True)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (f"{NOON}  41  42 W My Tag  : a: b\r\n", LogLine(NOON, 41, 42, "W", "My Tag", "a: b")),
        (f"{NOON}  41  42 I a:b     :", LogLine(NOON, 41, 42, "I", "a:b", "")),
        (f"{NOON} u0_a12  41  42 D Tag: x", LogLine(NOON, 41, 42, "D", "Tag", "x")),
        (f"2026-{NOON} E/Tag(x)(  41): (1): y", LogLine(f"2026-{NOON}", 41, None, "E", "Tag(x)", "(1): y")),
        ("--------- beginning of crash", None),
    ],
)
def test_parses_a_line(line, expected):
    assert parse_line(line) == expected


def test_a_java_crash_keeps_every_frame_and_cause():
    frames = [f"\tat org.shop.Cart.step{n}(Cart.kt:{n})" for n in range(40)]
    causes = ["Caused by: Middle", "\tat b", "Caused by: Root", "\tat c", "\tSuppressed: Noise", "\t\tat d"]
    (crash,) = watching(java_crash("java.lang.Error: no", *frames, *causes)).take(flush=True)
    assert (crash.kind, crash.package, crash.pid, crash.summary) == (
        "java",
        "org.shop",
        41,
        "java.lang.Error: no",
    )
    assert crash.as_json()["stack"] == [*map(str.strip, frames + causes[:4])]


def test_a_report_is_pending_until_a_later_line_or_a_flush():
    watcher = watching(java_crash("Boom"))
    assert (watcher.pending, watcher.take()) == (True, [])
    watcher.feed(*logged("WindowManager", "idle", time="03-01 12:00:02.000"))
    assert (watcher.pending, len(watcher.take()), watcher.take(flush=True)) == (False, 1, [])


def test_interleaved_crashes_stay_apart():
    pairs = zip(java_crash("First", pid=1), java_crash("Second", pid=2), strict=True)
    crashes = watching([line for pair in pairs for line in pair]).take(flush=True)
    assert [(crash.pid, crash.summary) for crash in crashes] == [(1, "First"), (2, "Second")]


def test_a_logged_exception_is_not_a_crash():
    lines = logged("Shop", "FATAL EXCEPTION: main") + logged("AndroidRuntime", "java.lang.Error", "\tat a")
    assert watching(lines).take(flush=True) == []


SIGNAL = logged(
    "libc", "Fatal signal 6 (SIGABRT), code -1 in tid 41 (main), pid 41 (ample.long.shop)", level="F"
)
TOMBSTONE = logged(
    "DEBUG",
    "pid: 41, tid: 41, name: main  >>> org.sample.long.shop <<<",
    "Abort message: 'no'",
    "      #00 pc 01  /libc.so (abort+4) (BuildId: 5f)",
    pid=99,
    level="F",
)


def test_a_signal_and_its_tombstone_are_one_crash():
    (crash,) = watching(SIGNAL + TOMBSTONE).take(flush=True)
    assert (crash.package, crash.pid, crash.summary) == (
        "org.sample.long.shop",
        41,
        "signal 6 (SIGABRT), code -1",
    )
    assert crash.stack == ("Abort message: 'no'", "#00 pc 01  /libc.so (abort+4)")


def test_a_name_that_the_kernel_may_have_cut_is_not_given_as_the_package():
    (crash,) = watching(SIGNAL).take(flush=True)
    assert (crash.package, crash.process) == (None, "ample.long.shop")


def test_an_anr_that_two_services_report_counts_once():
    first = logged(
        "WindowManager", "ANR in Window{1 u0 org.shop/org.shop.Main}. Reason:Input timed out", level="I"
    )
    again = logged(
        "ActivityManager", "ANR in org.shop (org.shop/.Main)", "PID: 41", "Reason: Input timed out"
    )
    assert len(watching(first + again).take(flush=True)) == 1
    assert len(watching(first + again + again).take(flush=True)) == 2


def test_a_crash_loop_keeps_only_the_latest():
    crashes = watching([line for pid in range(1, 301) for line in java_crash("Boom", pid=pid)]).take(
        flush=True
    )
    assert (len(crashes), crashes[-1].pid) == (MAX_KEPT_CRASHES, 300)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text("at :#0()/<>\t\x00\u2028é"), st.sampled_from(["AndroidRuntime", "DEBUG", "libc"]))
def test_any_message_survives_parsing_and_loses_no_crash(message, tag):
    (line,) = logged(tag, message)
    assert parse_line(line).message == message
    assert watching([*java_crash("Boom"), line, message]).take(flush=True)[0].summary == "Boom"


@needs_captures
def test_real_java_crashes():
    first = real("threadtime-fatal-exception-compose-app")[0]
    assert (first.package, first.pid, len(first.stack)) == ("com.deepeye.musicpro.debug", 9329, 676)
    of_a_command = real("time-format-emulator")[0]
    assert (of_a_command.package, of_a_command.pid) == (None, 13770)
    assert "already registered" in of_a_command.summary


@needs_captures
def test_real_native_crashes():
    crash, abort = real("threadtime-native-crash")
    assert (abort.pid, abort.summary[:18]) == (8698, "signal 6 (SIGABRT)")
    assert (crash.kind, crash.pid, crash.process) == ("native", 763, "/vendor/bin/mm-qcamera-daemon")
    assert crash.stack[0] == "Cause: null pointer dereference"
    assert "isp_handler_control_streamon" in crash.stack[1]


@needs_captures
@pytest.mark.parametrize(
    ("name", "reason"), [("broadcast", "Broadcast of"), ("input-dispatch", "Input dispatching")]
)
def test_real_anrs(name, reason):
    (crash,) = real(f"threadtime-anr-{name}-api35")
    assert (crash.kind, crash.package) == ("anr", "com.example.composefixture")
    assert crash.summary.startswith(reason)
