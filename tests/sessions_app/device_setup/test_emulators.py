"""The `emulator` group, against a stand-in. Its adb server probes no port, and knows only the stand-in."""

import os
import signal
import socket
import sys
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from agentweb.core.errors import CommandError
from agentweb.core.table import COMMANDS
from devices.emulators import sdk
from tests.compat.test_surface import post
from tests.sessions_app.device_setup import stand_in
from tests.support import needs
from tests.support.adb import AdbServer
from tests.support.peer import Peer
from tests.support.server import ROOT, Server, eventually, migrated_home

BY_ROUTE = {command.route: command for command in COMMANDS.values()}


def install_emulator(folder):
    folder.mkdir(parents=True)
    script = f'#!/bin/sh\nPYTHONPATH="{ROOT}" exec "{sys.executable}" "{stand_in.__file__}" "$@"\n'
    (folder / "emulator").write_text(script)
    (folder / "emulator").chmod(0o755)
    return folder / "emulator"


@contextmanager
def hold_a_port():
    """The first console port that is free, with adb's after it."""
    for port in range(5554, 5585, 2):
        with ExitStack() as stack:
            try:
                for each in (port, port + 1):
                    stack.enter_context(socket.create_server(("127.0.0.1", each)))
            except OSError:
                continue
            yield port
            return
    pytest.skip("All of the emulators' ports are taken.")


def is_alive(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, 0)
        return True
    return False


@dataclass
class Lab:
    adb: AdbServer
    server: Server
    home: Path

    def __call__(self, command, fails=None, **fields):
        answer = self.server.call(f"emulator {command}", **fields)
        assert answer.code == (fails and f"ERR_{fails}"), answer.text
        return answer

    @property
    def log(self):
        return (self.home / "emulator.log").read_text().splitlines()

    @property
    def pids(self):
        return [int(line.split()[0]) for line in self.log if " -avd " in line]


@pytest.fixture(scope="module")
def _lab(tmp_path_factory):
    home = tmp_path_factory.mktemp("user")
    path = f"{install_emulator(home / 'bin').parent}{os.pathsep}{os.environ['PATH']}"
    with AdbServer() as adb:
        server = Server(
            migrated_home(home / "agentweb"),
            adb.env | {"HOME": str(home), "PATH": path, "STAND_IN_LOG": str(home / "emulator.log")},
        ).start()
        yield Lab(adb, server, home)
        server.stop()


@pytest.fixture
def lab(_lab):
    (_lab.home / ".emulator_console_auth_token").write_text(stand_in.TOKEN)
    (_lab.home / "emulator.log").write_text("")
    yield _lab
    for pid in filter(is_alive, _lab.pids):
        os.kill(pid, signal.SIGKILL)
    eventually(lambda: all(each["state"] != "device" for each in _lab.server.call("device list")["devices"]))


@pytest.mark.slow
def test_an_emulator_boots_goes_back_to_a_snapshot_and_stops(lab):
    assert lab("list-avds")["avds"] == list(stand_in.AVDS)
    started = lab("start", avd_name="Pixel", cold_boot=True, no_window=True, wipe_data=True)
    on = {"serial": started["serial"]}
    port = started["serial"].removeprefix("emulator-")
    assert lab.log == [f"{started['pid']} -avd Pixel -port {port} -wipe-data -no-snapshot-load -no-window"]
    assert lab.adb.run("-s", on["serial"], "shell", "getprop sys.boot_completed").stdout == b"1\n"
    assert "Booting" in lab.server.call("artifact get", file=started["log_file"]).text

    lab("snapshot save", **on, name="clean")
    assert lab.server.call("device set wifi", **on, state="off")["previous"] == "on"
    lab("snapshot restore", **on, name="clean")
    assert lab.log[-3:] == ["avd stop", "avd snapshot load clean", "avd start"]
    assert lab.adb.run("-s", on["serial"], "shell", "settings get global wifi_on").stdout == b"1\n"
    lab("snapshot restore", **on, name="clean", restart=False)
    assert lab.log[-2:] == ["avd snapshot list", "avd snapshot load clean"]

    lab("stop", **on)
    assert not is_alive(started["pid"])


def test_a_console_that_refuses_is_an_error_and_leaves_the_emulator_running(lab):
    on = {"serial": lab("start", avd_name="Pixel")["serial"]}
    lab("snapshot save", **on, name="stale")

    assert "disk space" in lab("snapshot save", "SNAPSHOT_FAILED", **on, name="too-large").error["message"]
    assert lab("snapshot restore", "SNAPSHOT_FAILED", **on, name="typo").error["context"]["available"] == [
        "stale"
    ]
    assert (
        "different emulator"
        in lab("snapshot restore", "SNAPSHOT_FAILED", **on, name="stale").error["message"]
    )
    assert lab.log[-1] == "avd start"
    lab("snapshot save", "INVALID_SNAPSHOT_NAME", **on, name="a\nkill")
    token = lab.home / ".emulator_console_auth_token"
    token.write_text("another")
    assert "another" not in lab("stop", "CONSOLE_AUTH", **on).text
    token.write_text(f"{stand_in.TOKEN}\r\n", encoding="utf-8-sig")
    lab("snapshot save", **on, name="edited-token")
    token.unlink()
    lab("stop", "CONSOLE_AUTH", **on)
    assert "kill" not in lab.log


def test_two_boots_get_their_own_ports_past_one_that_is_taken(lab, background):
    with hold_a_port() as taken:
        lab("start", "INVALID_EMULATOR_PORT", avd_name="Pixel", port=taken)
        boots = [background(lambda: lab("start", avd_name="Pixel", read_only=True)) for _ in range(2)]
        serials = {boot.result()["serial"] for boot in boots}

    assert len(serials - {f"emulator-{taken}"}) == 2


@pytest.mark.slow
def test_a_boot_that_fails_is_late_or_is_cancelled_leaves_no_emulator(lab, background):
    assert "Broken AVD" in lab("start", "EMULATOR_LAUNCH_FAILED", avd_name="No_image").error["message"]
    assert lab("start", "EMULATOR_LAUNCH_FAILED", avd_name="Never_boots", boot_timeout_ms=5000).exit_code == 3
    boot = background(lambda: lab("start", "CANCELLED", avd_name="Never_boots"))
    eventually(lambda: lab.server.call("work list")["work"][0]["stage"] == "booting")

    assert lab.server.call("work cancel").code is None

    boot.result()
    assert not any(map(is_alive, lab.pids))
    pid = lab("start", avd_name="Never_boots", wait_boot=False)["pid"]
    # adb may still list the last one. A stand-in that has not logged yet would be left to the next test.
    eventually(lambda: pid in lab.pids)
    assert is_alive(pid)


def test_bad_requests_start_nothing(lab):
    assert "Pixel" in lab("start", "AVD_NOT_FOUND", avd_name="-help").error["remediation"]
    lab("start", "INVALID_EMULATOR_PORT", avd_name="Pixel", port=5555)
    lab("start", "INVALID_SNAPSHOT_NAME", avd_name="Pixel", snapshot="-wipe-data")
    lab("start", "INVALID_MODE", avd_name="Pixel", snapshot="clean", cold_boot=True)
    for command, fields in (
        ("stop", {}),
        ("snapshot save", {"name": "a"}),
        ("snapshot restore", {"name": "a"}),
    ):
        lab(command, "NOT_EMULATOR", serial="R58M123", **fields)
    with socket.create_server(("127.0.0.1", 0)) as unlisted:
        lab("stop", "DEVICE_OFFLINE", serial=f"emulator-{unlisted.getsockname()[1]}")

    assert lab.log == []


def test_the_sdk_is_found_in_order(tmp_path, monkeypatch):
    for name, value in {
        "HOME": "user",
        "PATH": "bin",
        "ANDROID_SDK_ROOT": "root",
        "ANDROID_HOME": "sdk",
    }.items():
        monkeypatch.setenv(name, str(tmp_path / value))
    with pytest.raises(CommandError, match="no `emulator`"):
        sdk.find_emulator()

    for folder in ("user/Android/Sdk/emulator", "sdk/emulator", "root/emulator", "bin"):
        assert install_emulator(tmp_path / folder) == sdk.find_emulator()
    sdk.find_emulator().write_text("#!/bin/sh\necho libGL is missing >&2; exit 1\n")
    with pytest.raises(CommandError, match="libGL is missing"):
        sdk.list_avds()


@pytest.mark.slow
def test_android_emu_agents_daemon_drives_the_stand_in(lab):
    with hold_a_port() as port:
        serial = f"emulator-{port}"
    with Peer(needs.peer(), lab.server.env) as peer:
        Path(peer.env["HOME"], ".emulator_console_auth_token").write_text(stand_in.TOKEN)
        peer.run("daemon", "start")
        eventually(Path(peer.socket).exists)
        on = {"serial": serial, "name": "theirs"}
        requests = {"start": {"avd_name": "Pixel", "port": port}, "snapshot_save": on, "snapshot_restore": on}
        for route, fields in (requests | {"stop": {"serial": serial}}).items():
            reply = post(peer.socket, f"/emulator/{route}", fields)
            assert reply["status"] == "done", reply
            assert reply.keys() <= BY_ROUTE[f"/emulator/{route}"].output_type.model_fields.keys()

    assert lab.log[1:] == [
        "avd snapshot save theirs",
        "avd stop",
        "avd snapshot load theirs",
        "avd start",
        "kill",
    ]
