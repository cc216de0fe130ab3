"""A copy is checked in this process, with no server, and so is the rule for a route."""

import json
import random
import zipfile
from pathlib import Path

import pytest

from agentweb.cli.commands import evidence as cli
from agentweb.core.errors import CommandError
from devices.parsers.windows import parse_windows
from devices.screen import read_screen
from tests.sessions_app.device_setup.building import apk, zipped
from tests.support.scenes import SHOP
from traces.evidence.chain import seal_of, sha256
from traces.evidence.route import match_route, parse_route


@pytest.fixture(scope="module")
def original(_shared_rig, tmp_path_factory):
    folder = tmp_path_factory.mktemp("evidence")
    (folder / "app.apk").write_bytes(apk(SHOP))
    _shared_rig.phone.reset()
    fields = {"apk": str(folder / "app.apk"), "route": "id:email", "export_path": str(folder / "e.zip")}
    answer = _shared_rig.server.call("evidence capture", serial=_shared_rig.serial, **fields)
    assert answer.code is None, answer.text
    return answer


@pytest.fixture
def members(original):
    with zipfile.ZipFile(original["export_path"]) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def verify(tmp_path, capfd):
    def run(content, **fields):
        path = content if isinstance(content, Path) else tmp_path / "copy.zip"
        if path is not content:
            path.write_bytes(zipped(content) if isinstance(content, dict) else content)
        exit_code = cli.verify({"file": str(path), "json": True, **fields})
        reply = json.loads(capfd.readouterr().out)
        reply["failed"] = {check["name"]: check["detail"] for check in reply["checks"] if not check["passed"]}
        assert exit_code == bool(reply["failed"])
        return reply

    return run


def rewritten(members, **changes):
    """As someone would who knows the format, and makes every hash fit."""
    record = json.loads(members["evidence.json"]) | changes
    record["files"] = {name: sha256(members[name]) for name in record["files"]}
    return members | {"evidence.json": json.dumps(record | {"seal": seal_of(record)})}


def test_a_copy_passes_however_it_was_packed_and_says_what_that_proves(verify, members, original, tmp_path):
    reply = verify(members)
    assert (reply["verdict"], reply["is_original"]) == ("passed", False)
    assert "not signed" in reply["scope"]
    assert "rendering, not behaviour" in reply["scope"]
    assert verify(members, seal=f" SHA256:{original['seal'].upper()}")["is_original"]
    assert verify({f"artifact/{name}": data for name, data in members.items()})["verdict"] == "passed"
    for name, data in members.items():
        (tmp_path / name).write_bytes(data)
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "evidence.json").write_text(members["evidence.json"].decode(), encoding, newline="\r\n")
        assert verify(tmp_path)["verdict"] == verify(tmp_path / "evidence.json")["verdict"] == "passed"


@pytest.mark.parametrize("name", ["screen.png", "tree.xml", "windows.txt"])
def test_a_changed_or_missing_file_fails_with_both_hashes(verify, members, name):
    was = members.pop(name)
    assert verify(members)["failed"] == {name: "it is missing"}
    assert verify(members | {name: was + b" "})["failed"] == {
        name: f"recorded sha256:{sha256(was)}, found sha256:{sha256(was + b' ')}"
    }


def test_changed_line_endings_are_named(verify, members):
    members["windows.txt"] = members["windows.txt"].replace(b"\n", b"\r\n")
    assert "line endings" in verify(members)["failed"]["windows.txt"]


def test_an_edited_record_breaks_the_seal(verify, members):
    members["evidence.json"] = members["evidence.json"].replace(b'"is_virtual": true', b'"is_virtual": false')
    assert list(verify(members)["failed"]) == ["seal"]


def test_each_link_is_worked_out_again_and_not_just_read(verify, members, original):
    chain = original["chain"]
    changes = [
        ("route", {"route": "id:checkout_form"}),
        ("route", {"package": "com.android.settings"}),
        ("process", {"pid": chain["pid"] + 1}),
        ("process", {"old_pids": [chain["pid"]]}),
        ("build", {"build_hash": "0" * 64}),
        ("build", {"apks": [chain["apks"][0] | {"installed": "0" * 64}]}),
        ("build", {"apks": []}),
        ("steps", {"steps": chain["steps"][:2] + chain["steps"][3:]}),
    ]
    for check, change in changes:
        assert list(verify(rewritten(members, **change))["failed"]) == [check], change


def test_only_a_seal_from_elsewhere_reveals_a_careful_rewrite(verify, members, original):
    forged = rewritten(members | {"screen.png": b"another picture"})
    assert verify(forged)["verdict"] == "passed"
    assert list(verify(forged, seal=original["seal"])["failed"]) == ["given seal"]
    with pytest.raises(CommandError, match="is not a seal"):
        verify(members, seal="")


def test_another_build_or_picture_fails(verify, members, build):
    failed = verify(members, apk=[build("other")], picture=build("other"))["failed"]
    assert list(failed) == ["given APK", "given picture"]
    assert sha256(Path(build("other")).read_bytes()) in failed["given APK"]


def test_what_is_no_evidence_is_refused_with_its_cause(verify, members, tmp_path):
    causes = {
        "not a zip": members["screen.png"],
        "holds no evidence.json": {"manifest.json": "{}"},
        "screen.png twice": members | {"other/screen.png": b""},
        "is not JSON": members | {"evidence.json": "{“version”: 1}"},
        "not a chain": members | {"evidence.json": "[]"},
        "at version 2": rewritten(members, version=2),
        "over 1 MiB": members | {"evidence.json": " " * (2 << 20)},
        "cannot be read": tmp_path / "none.zip",
    }
    for cause, content in causes.items():
        with pytest.raises(CommandError, match=cause):
            verify(content)


def test_no_damage_to_the_zip_passes_with_other_content_or_crashes(verify, original):
    whole, chance = Path(original["export_path"]).read_bytes(), random.Random(7)
    for _ in range(40):
        damaged = bytearray(whole)
        damaged[chance.choice([chance.randrange(60), -1 - chance.randrange(260)])] ^= 1 << chance.randrange(8)
        try:
            reply = verify(bytes(damaged))
        except CommandError:
            continue
        assert reply["failed"] or reply["seal"] == original["seal"]


def test_a_match_counts_only_if_it_is_the_apps_own_and_in_the_picture(session, phone, rig):
    def sight(route, window_type="BASE_APPLICATION"):
        dump = session.do("ui snapshot", mode="raw").body
        windows = rig.adb.run("-s", rig.serial, "shell", "dumpsys window displays; dumpsys window windows")
        windows = windows.stdout.decode().replace("ty=BASE_APPLICATION", f"ty={window_type}")
        return match_route(read_screen(dump, parse_windows(windows)), parse_route(route), SHOP)

    assert sight("text:Settings").detail == "com.android.launcher3 is in front"
    phone.launch(SHOP, ".AccountActivity")
    assert sight("id:nothing || id:user").shown
    assert "belongs to com.android.systemui" in sight("id:clock window:system").detail
    assert "splash screen" in sight("id:user", "APPLICATION_STARTING").detail
    phone.launch(SHOP, ".ProductActivity")
    session.do("action tap", ref="id:add_to_cart")
    phone.launch(SHOP, ".CheckoutActivity")
    session.do("action tap", ref="id:full_name")
    assert sight("id:checkout_form").shown
    assert (under := sight("id:place_order")).shown is None
    assert "keyboard" in under.detail
