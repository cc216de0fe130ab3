from pathlib import Path

import pytest

from devices.adb.sdk import advice, how_to_get_adb
from tests.support.adb import AdbServer
from tests.support.server import Server, migrated_home


@pytest.mark.parametrize(
    ("systems", "words"),
    [
        (["darwin"], "brew install"),
        (["linuxmint", "ubuntu", "debian"], "apt install adb"),
        (["rocky", "rhel", "centos", "fedora"], "dnf install android-tools"),
        (["nixos"], "developer.android.com"),
    ],
)
def test_the_advice_fits_the_system(systems, words):
    assert words in advice(systems, None)
    assert "put /sdk/platform-tools on the PATH" in advice(systems, Path("/sdk/platform-tools/adb"))


def test_without_adb_the_server_runs_and_says_how_to_get_it(tmp_path):
    without_adb = Server(
        migrated_home(tmp_path / "home"), AdbServer().env | {"ADBUTILS_ADB_PATH": str(tmp_path / "absent")}
    )

    try:
        without_adb.start("--demo")
        assert how_to_get_adb() in without_adb.cli("device", "list").stdout
        answer = without_adb.call("session start")
    finally:
        without_adb.stop()

    assert (answer.code, answer.exit_code) == ("ERR_ADB_NOT_FOUND", 3)
    assert how_to_get_adb() in answer.error["remediation"]
