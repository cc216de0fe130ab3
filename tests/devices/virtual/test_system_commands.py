import io
import re
import struct
import zipfile
from pathlib import Path

import pytest

from tests.devices.virtual.driver import SHOP, Driver


def apk(path: Path, manifest: bytes) -> str:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as contents:
        contents.writestr("AndroidManifest.xml", manifest)
    path.write_bytes(archive.getvalue())
    return str(path)


def binary_manifest(package: str, version_code: int, encoding: str) -> bytes:
    def pooled(text: str) -> bytes:
        utf8 = bytes([len(text)] * 2) + text.encode() + b"\0"
        return utf8 if encoding == "utf-8" else struct.pack("<H", len(text)) + f"{text}\0".encode("utf-16-le")

    strings = [pooled(text) for text in ("manifest", "package", "versionCode", package)]
    offsets = struct.pack("<4I", *(sum(map(len, strings[:end])) for end in range(4)))
    body = offsets + b"".join(strings)
    pool = struct.pack("<HH6I", 1, 28, 28 + len(body), 4, 0, 0x100 * (encoding == "utf-8"), 44, 0) + body
    attributes = struct.pack("<iIiHxBI", -1, 1, 3, 8, 3, 3) + struct.pack(
        "<iIiHxBI", -1, 2, -1, 8, 16, version_code
    )
    element = struct.pack("<HHIIiiI6H", 0x102, 16, 76, 1, -1, -1, 0, 20, 20, 2, 0, 0, 0) + attributes
    return struct.pack("<HHI", 3, 8, 8 + len(pool) + len(element)) + pool + element


def adb(driver: Driver, *args: str) -> str:
    result = driver.server.run("-s", driver.serial, *args)
    return (result.stdout + result.stderr).decode()


def test_an_app_is_resolved_started_and_stopped(driver: Driver) -> None:
    resolved = driver.shell(
        f"cmd package resolve-activity --brief -c android.intent.category.LAUNCHER {SHOP}"
    )
    component = resolved.splitlines()[-1]
    assert "LaunchState: COLD" in driver.shell(f"am start -W -n {component}")
    current = driver.device.app_current()
    assert (current.package, str(current.pid)) == (SHOP, driver.shell(f"pidof {SHOP}"))
    assert "Warning: Activity not started" in driver.shell(f"am start -n {component}")
    assert "Operation not permitted" in driver.shell(f"kill {current.pid}")

    driver.shell(f"am force-stop {SHOP}")
    assert SHOP not in driver.shell("ps -A")
    assert "Launcher" in driver.phone.foreground


def test_a_missing_activity_is_an_error(driver: Driver) -> None:
    assert driver.shell(f"am start -n {SHOP}/.Nope").splitlines()[1:] == [
        "Error type 3",
        f"Error: Activity class {{{SHOP}/{SHOP}.Nope}} does not exist.",
    ]


def test_a_link_opens_its_product(driver: Driver) -> None:
    driver.shell("am start -a android.intent.action.VIEW -d shop://product/2")
    assert "Ocean Lamp" in driver.texts()


def test_focus_lines_are_only_in_the_displays_section(driver: Driver) -> None:
    driver.phone.launch("com.android.settings")
    assert "mCurrentFocus" not in driver.shell("dumpsys window windows")
    for command in ("dumpsys window displays", "dumpsys window"):
        assert re.search(r"mCurrentFocus=Window\{\w+ u0 com.android.settings/", driver.shell(command))


def test_every_field_of_a_window_is_one_that_android_14_prints(driver: Driver) -> None:
    capture = Path(__file__).parents[4] / "shared/captures/shell/dumpsys-window/windows-settings-api34.txt"
    if not capture.exists():
        pytest.skip("the captures of real devices are not beside this checkout")
    driver.phone.launch(SHOP)
    driver.tap("email")

    def fields(text: str) -> set[str]:
        return set(re.findall(r"(\w+)=", text))

    assert fields(driver.shell("dumpsys window windows")) - fields(capture.read_text()) == set()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_apk_is_installed_under_the_name_in_its_manifest(
    driver: Driver, tmp_path: Path, encoding: str
) -> None:
    path = apk(tmp_path / "app.apk", binary_manifest("org.sample.notes", 42, encoding))
    assert "Success" in adb(driver, "install", path)
    assert "versionCode=42" in driver.shell("dumpsys package org.sample.notes")
    installed = driver.shell("pm path org.sample.notes").removeprefix("package:")
    assert driver.device.sync.read_bytes(installed) == Path(path).read_bytes()

    older = apk(tmp_path / "old.apk", binary_manifest("org.sample.notes", 41, encoding))
    assert "INSTALL_FAILED_VERSION_DOWNGRADE" in adb(driver, "install", "-r", older)
    assert "Success" in adb(driver, "uninstall", "org.sample.notes")
    assert driver.shell("pm list packages -3") == f"package:{SHOP}"
    assert driver.phone.unknown_commands == []


def test_a_split_app_installs_only_as_a_set(driver: Driver, tmp_path: Path) -> None:
    base = apk(
        tmp_path / "base.apk", b'<manifest package="org.sample.maps" android:requiredSplitTypes="abi"/>'
    )
    split = apk(tmp_path / "abi.apk", b'<manifest package="org.sample.maps" split="config.arm64_v8a"/>')
    assert "INSTALL_FAILED_MISSING_SPLIT" in adb(driver, "install", base)
    assert "Success" in adb(driver, "install-multiple", base, split)
    assert driver.shell("pm path org.sample.maps").endswith("/split_config.arm64_v8a.apk")


def test_an_install_can_report_success_and_change_nothing(driver: Driver, tmp_path: Path) -> None:
    update = apk(tmp_path / "shop.apk", f'<manifest package="{SHOP}" android:versionCode="2"/>'.encode())
    driver.phone.faults.silent_install_failure = True
    assert "Success" in adb(driver, "install", "-r", update)
    assert "versionCode=1 " in driver.shell(f"dumpsys package {SHOP}")

    driver.phone.faults.silent_install_failure = False
    adb(driver, "install", "-r", update)
    assert "versionCode=2 " in driver.shell(f"dumpsys package {SHOP}")
    driver.u2.app_start(SHOP)
    assert driver.phone.foreground == f"{SHOP}/.MainActivity"


def test_logcat_filters_and_formats(driver: Driver) -> None:
    phone = driver.phone
    driver.shell("logcat -c")
    phone.log("from the launcher", "One", "W")
    phone.launch(SHOP)
    phone.log("detail", "Two", "D")
    phone.log("first\nsecond", "Two", "E")
    pid = driver.shell(f"pidof {SHOP}")

    def messages(options: str) -> list[str]:
        return driver.shell(f"logcat -b main -v raw {options}").splitlines()

    assert messages("-d -s One") == ["from the launcher"]
    assert messages("-d Two:I '*:S'") == messages("-t 1") == ["first", "second"]
    assert (
        messages(f"-d --pid={pid}")
        == messages(f"-t '01-01 00:00:00.000' --pid {pid}")
        == ["detail", "first", "second"]
    )
    assert messages("-t 99999999999.0") == []
    stamp = r"\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}"
    assert re.match(
        rf"-+ beginning of main\n{stamp} {pid:>5} {pid:>5} E Two     : first", driver.shell("logcat -t 1")
    )
    assert re.match(rf"{stamp} E/Two     \({pid:>5}\): first", driver.shell("logcat -b main -v time -t 1"))


def test_logcat_follows_through_a_pipe(driver: Driver) -> None:
    driver.phone.log("wanted before")
    with driver.device.shell("logcat -v raw -T 1 | grep wanted", stream=True) as stream:
        stream.conn.settimeout(10)
        with stream.conn.makefile() as lines:
            assert lines.readline() == "wanted before\n"
            driver.phone.log("noise")
            driver.phone.log("wanted after")
            assert lines.readline() == "wanted after\n"
