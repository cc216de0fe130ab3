"""From the log's lines to a signature and a short stack."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devices.parsers.stacks import short_stack
from tests.devices.parsers.test_logcat import java_crash, logged, real, watching
from tests.devices.screen.dumps import needs_captures
from traces.failures import signatures

JDK = [
    "\tat jdk.internal.util.Preconditions.outOfBounds(Preconditions.java:64)",
    "\tat jdk.internal.util.Preconditions.outOfBoundsCheckIndex(Preconditions.java:70)",
    "\tat jdk.internal.util.Preconditions.checkIndex(Preconditions.java:266)",
    "\tat java.util.Objects.checkIndex(Objects.java:359)",
    "\tat java.util.ArrayList.get(ArrayList.java:434)",
]
LOOPER = [f"\tat android.os.Looper.loop{n}(Looper.java:{n})" for n in range(24)]
REACT = ["\tat com.facebook.react.modules.core.ExceptionsManagerModule.reportException(Unknown Source:75)"]


def read(lines):
    (crash,) = watching(lines).take(flush=True)
    return crash.as_json()


def out_of_bounds(where, top=JDK, index=3):
    thrown = f"java.lang.IndexOutOfBoundsException: Index {index}"
    return read(java_crash(thrown, *top, f"\tat {where}(Shop.kt:{index})", *LOOPER))


def script(message, *frames):
    thrown = f"com.facebook.react.common.JavascriptException: {message}"
    located = ["", "This error is located at:", "    at App (address at index.android.bundle:1:9), stack:"]
    return read(java_crash(thrown, *located, *frames, "", *REACT, *LOOPER))


def native(*lines, library="libshop.so (total+4)"):
    head = ["pid: 41, tid: 41, name: main  >>> org.shop <<<", "signal 6 (SIGABRT), code -1 (SI_QUEUE)"]
    libc = [f"  #0{n} pc 0{n}  /apex/com.android.runtime/lib64/bionic/libc.so (abort+{n})" for n in range(4)]
    frames = [*libc, f"  #04 pc 0a4  /data/app/~~a==/org.shop-b==/lib/arm64/{library}"]
    return read(logged("DEBUG", *head, *lines, "    x0  0000000000000000", "backtrace:", *frames, level="F"))


def dart(function, line):
    frames = ["#0      List.[] (dart:core-patch/growable_array.dart:264:36)"]
    return native(
        "Abort message: 'RangeError", *frames, f"#1      {function} (package:shop/a.dart:{line}:5)'"
    )


@pytest.mark.parametrize(
    ("crash", "same", "other"),
    [
        (
            out_of_bounds("org.shop.Cart.total"),
            out_of_bounds("org.shop.Cart.total", JDK[-1:], 7),
            out_of_bounds("org.shop.Orders.last"),
        ),
        (out_of_bounds("k2.a.b"), out_of_bounds("k2.a.b", index=9), out_of_bounds("k2.c.d")),
        (
            script("Error: no user ada", "loadUser@1:485277", "anonymous@1:7"),
            script("Error: no user bob", "loadUser@1:490001", "anonymous@1:9"),
            script("Error: no user ada", "payOrder@1:485277", "anonymous@1:7"),
        ),
        (
            script("TypeError: Cannot read property 'url' of undefined", "t@1:4", "anonymous@1:7"),
            script("TypeError: Cannot read property 'url' of undefined", "t@1:8", "anonymous@1:9"),
            script("TypeError: Cannot read property 'price' of undefined", "t@1:4", "anonymous@1:7"),
        ),
        (
            native("Abort message: 'bad slot 3 at 0x7f10'"),
            native("Abort message: 'bad slot 12 at 0x7e88'"),
            native("Abort message: 'out of handles'"),
        ),
        (native(), native(library="libshop.so (total+64)"), native(library="libshop.so (refund+4)")),
        (dart("Cart.total", 10), dart("Cart.total", 14), dart("Orders.last", 10)),
    ],
)
def test_crashes_are_grouped_by_the_apps_own_code(crash, same, other):
    assert signatures.of_crash(crash) == signatures.of_crash(same) != signatures.of_crash(other)


def test_a_short_stack_has_the_apps_frames_and_marks_each_cut():
    crash = out_of_bounds("org.shop.Cart.total")

    assert len(crash["stack"]) == 30
    assert short_stack(crash["stack"], "org.shop") == [
        JDK[0].strip(),
        "… 4 more lines",
        "at org.shop.Cart.total(Shop.kt:3)",
        "… 24 more lines",
    ]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*map(str.strip, JDK), "at a.B.c(B:1)", "Caused by: a.E", "f@1:2", "", "#0"]))
)
def test_a_short_stack_accounts_for_every_line(stack):
    short = short_stack(stack, None)

    assert sum(int(line.split()[1]) if line.startswith("…") else 1 for line in short) == len(stack)
    assert signatures.of_crash({"kind": "java", "package": None, "summary": "", "stack": stack})


@needs_captures
def test_real_crashes_are_told_apart_and_shortened():
    names = ("threadtime-fatal-exception-compose-app", "threadtime-native-crash", "time-format-emulator")
    crashes = [real(names[0])[0], *real(names[1]), real(names[2])[0]]

    assert len({signatures.of_crash(crash.as_json()) for crash in crashes}) == 4
    assert [len(crash.stack) for crash in crashes[:3]] == [676, 19, 7]
    assert all(len(short_stack(crash.stack, crash.package)) <= 10 for crash in crashes)
    assert "timed out in posting event" in short_stack(crashes[2].stack, None)[0]


@needs_captures
def test_a_real_crash_that_came_twice_is_one_failure():
    first, second = real("threadtime-fatal-exception-compose-app")

    assert first.pid != second.pid
    assert signatures.of_crash(first.as_json()) == signatures.of_crash(second.as_json())
