"""`agentweb doctor`."""

import json
import socket
import sqlite3
import zipfile
from contextlib import closing

import pytest

from agentweb.doctor.anonymous import Anonymiser
from agentweb.doctor.examination import Examination
from devices.adb.link import AdbLink
from devices.parsers.windows import parse_windows
from devices.screen import read_screen
from tests.support import needs
from tests.support.scenes import SHOP


def doctor(server, *words, **env):
    ran = server.cli("doctor", "--json", *words, env={name: str(value) for name, value in env.items()})
    findings = json.loads(ran.stdout)["findings"]
    assert all(finding["fix"] for finding in findings if finding["level"] in ("warning", "problem"))
    assert ran.returncode == any(finding["level"] == "problem" for finding in findings)
    return {finding["check"]: finding for finding in findings}


def having(level, findings):
    return {check for check, finding in findings.items() if finding["level"] == level}


@pytest.mark.slow
@pytest.mark.alone
def test_a_sound_machine_and_a_rival_on_its_phone(rig, server, phone, session):
    session.do("ui snapshot")
    sound = doctor(server)
    phone.faults.rival_automation = True
    rivalled = doctor(server)

    assert having("ok", sound) >= {"home", "database", "server", "adb server", rig.serial}
    assert sound.keys() >= {"disk", "sdk", "mirror", "adb"}
    assert (rivalled[rig.serial]["level"], "uiautomator (pid" in rivalled[rig.serial]["message"]) == (
        "warning",
        True,
    )


def test_it_explains_a_machine_without_adb_on_which_no_server_can_start(server, tmp_path):
    (tmp_path / "agentweb.sqlite3").write_bytes(b"not a database" * 100)
    # Bound and not listening, so that nothing else can be on it.
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        findings = doctor(
            server, AGENTWEB_HOME=tmp_path, ADBUTILS_ADB_PATH=tmp_path / "adb", ANDROID_ADB_SERVER_PORT=port
        )

    assert having("problem", findings) == {"database", "adb", "adb server"}
    assert not (tmp_path / "server.json").exists()


def test_a_newer_database_a_home_that_is_a_file_and_a_bad_port(server, tmp_path):
    with closing(sqlite3.connect(tmp_path / "agentweb.sqlite3")) as database:
        database.execute("CREATE TABLE django_migrations AS SELECT 'devices' AS app, '9999_later' AS name")

    newer = doctor(server, AGENTWEB_HOME=tmp_path, ANDROID_ADB_SERVER_PORT="five")
    misplaced = doctor(server, AGENTWEB_HOME=tmp_path / "agentweb.sqlite3", ANDROID_ADB_SERVER_PORT="five")

    assert "newer release" in newer["database"]["message"]
    assert having("problem", misplaced) == {"home", "adb server"}


@pytest.mark.slow
@pytest.mark.alone
def test_a_device_that_is_unauthorised_or_absent(rig, server, phone):
    assert having("problem", doctor(server, "--device", "R58M123")) == {"R58M123"}
    phone.faults.unauthorized = True
    rig.adb.disconnect(rig.serial)
    rig.adb.run("connect", rig.serial)
    rig.adb.wait_for(rig.serial, "unauthorized")

    assert "accept the USB debugging prompt" in doctor(server)[rig.serial]["fix"]


def test_a_remote_server_is_asked(rig, server):
    far_away = {"AGENTWEB_URL": server.url, "AGENTWEB_TOKEN": server.token}
    assert having("ok", doctor(server, **far_away)) == {"server", rig.serial}
    assert having("problem", doctor(server, **far_away | {"AGENTWEB_TOKEN": "wrong"})) == {"server"}


@pytest.mark.alone
def test_a_device_is_examined_harmlessly_and_saved_without_identifiers(rig, server, phone, session, tmp_path):
    phone.launch(SHOP)
    session.do("action set-text", ref="id:email", text="ada@example.com")
    phone.log("Ada Lovelace signed in")
    server.close_sessions()
    settings = json.dumps(phone.android.settings)
    phone.clear_records()

    findings = doctor(server, "--device", rig.serial, "--save", str(tmp_path / "report.zip"))

    assert having("ok", findings) | {"adb"} == findings.keys()
    assert (phone.inputs, phone.unknown_commands, json.dumps(phone.android.settings)) == ([], [], settings)
    assert (list(phone.android.files.children("/data/local/tmp")), phone.automation_running) == (
        ["u2.jar"],
        False,
    )
    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        saved = {name: archive.read(name).decode() for name in archive.namelist()}
    private = ("ada@", "Lovelace", "VIRTUAL0001", rig.serial, SHOP, "Sign in")
    assert [(name, word) for name, text in saved.items() for word in private if word in text] == []
    screen = read_screen(saved["hierarchy.txt"], parse_windows(saved["dumpsys-window.txt"]))
    assert screen.activity == ".MainActivity"
    assert screen.package in {node.package for node in screen.nodes}


@pytest.mark.slow
@pytest.mark.alone
def test_each_assumption_that_fails_is_named(rig, server, phone):
    broken = {"meminfo": "memory", "gfxinfo": "frames", "dropbox": "reports", "window": "windows"}
    for service in broken:
        phone.faults.answer(f"dumpsys {service}", "Something new\n")
    phone.faults.answer("date", "5\n")
    phone.faults.answer("cmd uimode", "cmd: Can't find service: uimode\n")
    phone.faults.rival_automation = True

    findings = doctor(server, "--device", rig.serial)

    assert having("problem", findings) == {"windows", "tree"}
    assert having("warning", findings) == {"memory", "frames", "reports", "clock", "settings", rig.serial}


def test_real_window_lists_keep_their_shape_when_made_anonymous():
    def shape(text):
        return [(w.type, w.frame, w.visible, w.flags, bool(w.component)) for w in parse_windows(text).windows]

    paths = list((needs.captures() / "shell" / "dumpsys-window").glob("windows-*"))
    assert paths
    for path in paths:
        text = path.read_text(errors="replace")
        assert shape(Anonymiser(Examination(AdbLink("R58M123"))).output("dumpsys-window", text)) == shape(
            text
        )
