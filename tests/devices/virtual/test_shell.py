import contextlib
import shlex
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devices.virtual.shell.syntax import ShellSyntaxError, Simple, parse
from tests.devices.virtual.driver import Driver

QUICK = settings(derandomize=True, max_examples=300, deadline=None, database=None)
AWKWARD = st.text(st.sampled_from(list("ab '\"\\$`#~;|&()<>*?!{}=\n\t2é👩")))
FRAGMENTS = [
    "echo",
    "a",
    "if",
    "then",
    "else",
    "fi",
    "for",
    "in",
    "do",
    "done",
    "$(",
    "${",
    "x=",
    "2>&1",
    "&&",
]


def literal_arguments(source: str) -> list[str]:
    [(_, command)] = parse(source).steps
    assert isinstance(command, Simple)
    assert all(piece.kind == "text" for word in command.words for piece in word)
    return ["".join(piece.value for piece in word) for word in command.words[1:]]


@QUICK
@given(st.lists(AWKWARD | st.text()))
def test_single_quoted_arguments_arrive_exactly(arguments: list[str]) -> None:
    assert literal_arguments(shlex.join(["run", *arguments])) == arguments


@QUICK
@given(AWKWARD)
def test_double_quoted_arguments_arrive_exactly(text: str) -> None:
    escaped = "".join(f"\\{char}" if char in '$`"\\' else char for char in text)
    assert literal_arguments(f'run "{escaped}"') == [text]


@QUICK
@given(st.lists(st.sampled_from(FRAGMENTS) | AWKWARD, max_size=8).map(" ".join))
def test_any_input_is_a_syntax_error_or_parses_alike_when_indented(source: str) -> None:
    with contextlib.suppress(ShellSyntaxError):
        assert parse(source) == parse(f"  {source}")


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("echo a   b #general", "a b"),
        ("echo a#b '~' \"it's $5\"", "a#b ~ it's"),
        ("echo ~/notes", "//notes"),
        ("false; echo $?; true && echo y || echo n; false && echo y || echo n", "1\ny\nn"),
        ("x='a  b'; printf '<%s>' $x \"$x\" $none ''", "<a><b><a  b><>"),
        ("echo $(echo $(getprop ro.build.version.sdk)) `echo ')'`", "34 )"),
        ("x=1; (x=2; exit 4); echo $? $x; { x=3; }; echo $x", "4 1\n3"),
        ("for n in 1 2; do if [ $n = 1 ]; then echo one; else echo $n; fi; done", "one\n2"),
        (
            "echo a > /sdcard/f.txt; echo b >> /sdcard/f.txt; wc -l < /sdcard/f.txt; ls /sdcard/*.txt",
            "2\n/sdcard/f.txt",
        ),
        ("ls /none 2>/dev/null; ls /none 2>&1 | grep -c 'No such'", "1"),
        ("printf 'ab\\nc|d\\nc\\n' | grep 'c|d'", "c|d"),
        ("printf 'ab\\ncd\\nef\\n' | grep -E 'a|e' | tail -1", "ef"),
        ("printf 'ab\\ncd\\n' | grep 'a\\|d' | head -n 1", "ab"),
        ("echo job & wait; sh -c 'echo inner'", "job\ninner"),
        ("echo 'open", "/system/bin/sh: no closing quote"),
    ],
)
def test_shell_language(driver: Driver, line: str, output: str) -> None:
    assert driver.shell(line) == output


def test_an_unknown_command_fails_as_on_a_device_and_is_recorded(driver: Driver) -> None:
    result = driver.device.shell2("python3 -V")
    assert (result.returncode, result.output) == (127, "/system/bin/sh: python3: inaccessible or not found\n")
    driver.shell("dumpsys nonsense; ls --color; pm frobnicate")
    assert driver.phone.unknown_commands == ["python3 -V", "dumpsys nonsense", "ls --color", "pm frobnicate"]


def test_su_is_absent_without_counting_as_unknown(driver: Driver) -> None:
    assert driver.status("su -c id") == 127
    assert driver.phone.unknown_commands == []


def test_the_host_file_system_is_out_of_reach(driver: Driver, tmp_path: Path) -> None:
    (tmp_path / "secret").write_text("host")
    assert "No such file" in driver.shell(f"cat {tmp_path}/secret")
    driver.shell(f"echo x > {tmp_path}/new; rm {tmp_path}/secret; touch /sdcard/../../{tmp_path}/new")
    assert [path.name for path in tmp_path.iterdir()] == ["secret"]


def test_files_can_be_copied_moved_and_removed(driver: Driver) -> None:
    driver.shell(
        "mkdir -p /sdcard/a/b; echo 1 > /sdcard/a/x; cp /sdcard/a/x /sdcard/a/b; mv /sdcard/a/x /sdcard/a/y"
    )
    assert driver.shell("ls /storage/emulated/0/a; cat /sdcard/a/b/x") == "b\ny\n1"
    assert driver.shell("rm /sdcard/a") == "rm: /sdcard/a: Is a directory"
    assert driver.status("rm -r /sdcard/a && test ! -e /sdcard/a/b/x") == 0


def test_requests_are_recorded_with_their_times(driver: Driver) -> None:
    driver.u2.click(10, 20)
    driver.shell("wm size")
    click, size = driver.phone.requests[-2:]
    assert (click.kind, click.name, click.params) == ("rpc", "click", (10, 20))
    assert (size.kind, size.name) == ("shell", "wm size")
    assert click.ended is not None
    assert click.started <= click.ended <= size.started
