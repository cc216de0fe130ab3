import ast
import io
import random
import re
from pathlib import Path

import adbutils
import pytest
from PIL import Image

import devices.virtual
from devices.virtual import VirtualPhone
from tests.devices.virtual.driver import Driver
from tests.support.adb import AdbServer, bundled_adb


@pytest.mark.parametrize("executable", [None, bundled_adb()], ids=["system adb", "bundled adb"])
def test_the_adb_client_can_run_push_pull_and_capture(executable: str | None, tmp_path: Path) -> None:
    if executable and not Path(executable).exists():
        pytest.skip("adbutils ships no adb for this platform")
    payload = random.Random(0).randbytes(3_000_000)  # several packets
    (tmp_path / "sent").write_bytes(payload)
    with AdbServer(executable) as adb, VirtualPhone() as phone:
        adb.connect(phone.listen())

        result = adb.run("shell", "echo out; echo err >&2; exit 7")
        assert (result.stdout, result.stderr, result.returncode) == (b"out\n", b"err\n", 7)
        assert adb.run("shell", "grep b", stdin=b"a\nb\n").stdout == b"b\n"
        assert adb.run("shell", stdin=b"x=5\necho $x\nexit 3\n").stdout == b"5\n"

        assert adb.run("push", str(tmp_path / "sent"), "/sdcard/new/folder/file").returncode == 0
        assert adb.run("pull", "/sdcard/new", str(tmp_path)).returncode == 0
        assert (tmp_path / "new/folder/file").read_bytes() == payload
        assert adb.run("shell", "cat /sdcard/new/folder/file").stdout == payload

        assert Image.open(io.BytesIO(adb.run("exec-out", "screencap -p").stdout)).size == (1080, 2400)
        assert phone.unknown_commands == []


def test_pushing_to_the_system_partition_fails(driver: Driver, tmp_path: Path) -> None:
    (tmp_path / "file").write_text("x")
    result = driver.server.run("-s", driver.serial, "push", str(tmp_path / "file"), "/system/file")
    assert result.returncode == 1
    assert b"Read-only file system" in result.stdout + result.stderr


def test_a_port_on_which_nothing_listens_is_refused(driver: Driver) -> None:
    with pytest.raises(adbutils.AdbError):
        driver.device.create_connection(adbutils.Network.TCP, 8080)


def test_a_taken_port_raises_until_its_phone_closes() -> None:
    with VirtualPhone() as first, VirtualPhone() as second:
        port = first.listen()
        with pytest.raises(OSError, match="in use"):
            second.listen(port)
        first.close()
        assert second.listen(port) == port


@pytest.mark.parametrize("fault", ["offline", "unauthorized"])
def test_the_phone_leaves_and_comes_back(own_driver: Driver, fault: str) -> None:
    setattr(own_driver.phone.faults, fault, True)
    own_driver.server.wait_for(own_driver.serial, fault)
    with pytest.raises(adbutils.AdbError, match=fault):
        own_driver.shell("true")

    setattr(own_driver.phone.faults, fault, False)
    own_driver.server.wait_for(own_driver.serial, "device")
    assert own_driver.shell("getprop ro.agentweb.virtual") == "1"


def test_reset_keeps_the_automation_server_and_nothing_else(driver: Driver) -> None:
    phone = driver.phone
    driver.u2(text="Settings").click()
    driver.shell("svc wifi disable; touch /sdcard/left; nonsense")
    phone.faults.never_idle = True

    phone.reset()

    assert (phone.inputs, phone.requests, phone.unknown_commands) == ([], [], [])
    assert (phone.wifi, phone.faults.never_idle, phone.automation_running) == (True, False, True)
    assert "Launcher" in phone.foreground
    assert driver.status("ls /sdcard/left") == 1


def test_the_phone_imports_neither_the_product_nor_a_way_to_run_host_programs() -> None:
    root = Path(devices.virtual.__file__).parent
    everywhere = {"agentweb", "devices", "sessions_app", "traces", "subprocess", "pty", "ctypes"}
    # A JVM runs the program of whoever made the phone, and a WebView's engine only the phone's own pages.
    with_fixed_programs = {root / "jvm/runtime.py", root / "jvm/demo.py", root / "web/chromium.py"}
    for path in root.rglob("*.py"):
        banned = everywhere - {"subprocess"} if path in with_fixed_programs else everywhere
        assert path.parent.name == "jvm" or not re.search(r"import .*jvm|jvm\S* import", path.read_text()), (
            path
        )
        for statement in ast.walk(ast.parse(path.read_text())):
            if isinstance(statement, ast.Import):
                assert not banned & {alias.name.split(".")[0] for alias in statement.names}, path
            elif isinstance(statement, ast.ImportFrom) and statement.level:
                assert statement.level <= len(path.relative_to(root).parts), path
            elif isinstance(statement, ast.ImportFrom):
                assert str(statement.module).split(".")[0] not in banned, path
