import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devices.adb.link import shell_line
from devices.adb.privileges import Access
from devices.parsers.app_tasks import parse_tasks
from devices.parsers.file_facts import parse_file_facts, stat_format
from devices.parsers.packages import Permission, parse_failure, parse_packages
from tests.support import needs

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
words = st.text(
    st.sampled_from("'\"\\$`!#~*?[]{}()<>|&;= \t\n\r-%a,") | st.characters(codec="utf-8", min_codepoint=1)
)


def capture(name):
    return (needs.captures() / "shell" / name).read_text(errors="replace")


@quick
@given(st.lists(words, min_size=1, max_size=8))
def test_a_real_sh_receives_each_word_unchanged_even_through_su(arguments):
    line = shell_line("printf", r"%s\0", *arguments)
    nested = Access("su 0").line(line).removeprefix("su 0 ")

    printed = subprocess.run(["sh", "-c", f"{line}; {nested}"], capture_output=True, check=True).stdout

    assert printed.decode().split("\0")[:-1] == arguments * 2


def test_file_facts_from_a_real_stat(tmp_path):
    if subprocess.run(["stat", "-c", "%n", "/"], capture_output=True).returncode:
        pytest.skip("This stat is BSD's.")
    (path := tmp_path / "a|b\n12|c ").write_bytes(b"abc")
    path.chmod(0o640)
    argv = ["stat", "-c", stat_format("f00d"), path, tmp_path / "absent", tmp_path]
    printed = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout

    (file, folder), complaints = parse_file_facts(printed, "f00d")

    assert (file.name, file.kind, file.size_bytes, file.mode) == (path.name, "file", 3, "640")
    assert (folder.kind, len(complaints)) == ("dir", 1)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_updated_system_app_is_read_as_updated(line_end):
    text = capture("dumpsys-package/updated-system-app-api35.txt").replace("\n", line_end)

    (app,) = parse_packages(text).values()

    assert (app.version_code, app.version_name, app.uid) == (76073630, "9.0 (943154005)", 10164)
    assert (app.splits, "UPDATED_SYSTEM_APP" in app.flags) == (("base", "config.xxhdpi"), True)
    states = [each.granted for each in app.permissions]
    assert [states.count(state) for state in (True, False, None)] == [15, 2, 8]
    assert Permission("android.permission.READ_CALENDAR", False, "runtime_permissions") in app.permissions
    assert not any("RECEIVE_ALERT_BROADCASTS" in each.permission for each in app.permissions)


def test_every_package_of_android_5_is_read():
    text = capture("dumpsys-package/all-packages-android5.txt")

    apps = parse_packages(text)

    assert set(apps) == set(re.findall(r"^  Package \[(.+)\]", text, re.MULTILINE))
    assert all(app.version_code is not None and app.code_path and app.uid for app in apps.values())
    assert [each.permission.rpartition(".")[2] for each in apps["com.android.customlocale2"].permissions] == [
        "CHANGE_CONFIGURATION",
        "WRITE_SETTINGS",
    ]
    lab = apps["course.labs.activitylab"]
    assert (lab.permissions, "DEBUGGABLE" in lab.flags) == ((), True)
    # Its grants are listed only under its shared user.
    maps = apps["com.google.android.apps.maps"]
    assert Permission("android.permission.NFC", True, "install_permissions") in maps.permissions


def test_another_users_grants_do_not_count():
    text = """\
Packages:
  Package [a.b] (1):
    requested permissions:
      p.ONE: restricted=true
    User 0: installed=true
      runtime permissions:
        p.ONE: granted=false, flags=[ ]
    User 10: installed=false
      runtime permissions:
        p.ONE: granted=true, flags=[ ]
"""
    app = parse_packages(text)["a.b"]
    assert (app.installed, app.permissions) == (True, (Permission("p.ONE", False, "runtime_permissions"),))


def test_each_captured_task_list_loses_no_activity():
    for path in (needs.captures() / "shell" / "dumpsys-activity-activities").iterdir():
        text = path.read_text()
        assert sum(map(len, parse_tasks(text).values())) == len(re.findall(r"Hist +#", text)) > 0, path.name


@quick
@given(
    st.lists(
        st.sampled_from(["Packages:\n", "  Package [a] (1):\n", "    runtime permissions:\n", "Failure ["])
        | words
    )
)
def test_a_package_is_never_invented(pieces):
    text = "".join(pieces)
    assert set(parse_packages(text)) <= {"a"}
    assert parse_failure(text) is None or "Failure [" in text
