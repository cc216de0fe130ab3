"""Every command, option, route and field of android-emu-agent 0.2.1."""

import json
import os
import subprocess

import pytest

from agentweb.cli.arguments import options_of
from agentweb.core.table import COMMANDS
from tests.sessions_app.device_setup.building import NOTES, apk
from tests.support import needs
from tests.support.peer import Peer
from tests.support.scenes import SHOP
from tests.support.server import SPECS


def reference(name):
    path = needs.captures().parent / "reference" / name
    return json.loads(path.read_text()) if path.exists() else pytest.skip(f"{path} is absent.")


def test_all_129_commands_have_their_arguments_and_options():
    entries = reference("cli-surface.json")
    assert len(entries) == 129
    for entry in entries:
        spec = SPECS[" ".join(entry["command"])]
        arguments = [argument["field"] for argument in spec["arguments"]]
        required = {argument["field"] for argument in spec["arguments"] if argument["required"]}
        assert set(entry["options"]) <= {flag for each in options_of(spec) for flag in each["flags"]}, entry
        assert [name for name in arguments if name in entry["args"]] == entry["args"], entry
        assert required <= set(entry["args"]) - set(entry["optional_args"]), entry


def test_an_option_that_is_left_out_has_its_default_and_takes_a_value_as_it_did():
    for entry in reference("cli-surface.json"):
        name = " ".join(entry["command"])
        options = {flag: each for each in options_of(SPECS[name]) for flag in each["flags"]}
        fields = COMMANDS[name].input_type.model_fields if name in COMMANDS else {}
        for flag, default in entry["defaults"].items():
            option = options.get(flag)
            if option and default is not None:
                assert (option["kind"] == "set") == isinstance(default, bool), (name, flag)
                if option["field"] in fields and option.get("value") is True:
                    assert fields[option["field"]].default == default, (name, flag)


def test_all_124_routes_have_their_fields_and_defaults():
    ours = {
        (command.method, route): command.input_type.model_fields
        for command in COMMANDS.values()
        for route in (command.route, command.also_at)
    }
    routes = reference("routes.json")
    assert len(routes) == 124
    for route in routes:
        fields = ours[route["method"], route["path"]]
        assert set(route["fields"]) <= fields.keys(), route
        assert {name for name in fields if fields[name].is_required()} <= set(route["required"]), route
        assert {name: fields[name].default for name in route["defaults"]} == route["defaults"], route


def tour(session, serial, folder):
    """A request for each route of the app, device, file and system groups."""
    (folder / "a.txt").write_text("hello")
    (folder / "a.apk").write_bytes(apk())
    on, text = {"serial": serial}, str(folder / "a.txt")
    shop, inside = {**on, "package": SHOP}, {"session_id": session}
    return {
        "/devices/capabilities": on,
        "/devices/animations": {**on, "state": "off"},
        "/devices/stay_awake": {**on, "state": "on"},
        "/devices/rotation": {**on, "orientation": "portrait"},
        **{f"/devices/{name}": {**on, "enabled": name == "doze"} for name in ("wifi", "mobile", "doze")},
        **{
            f"/system/{way}": on
            for way in ("notifications/open", "quick_settings/open", "notifications/close")
        },
        "/system/permissions/grant": {**shop, "permission": "android.permission.CAMERA"},
        "/system/permissions/list": shop,
        "/system/permissions/revoke": {**shop, "permission": "android.permission.CAMERA"},
        "/files/push": {**on, "local_path": text},
        "/files/list": {**on, "path": "/sdcard/Download"},
        "/files/find": {**on, "path": "/sdcard", "name": "*.txt"},
        "/files/pull": {**on, "remote_path": "/sdcard/Download/a.txt", "local_path": str(folder / "b.txt")},
        "/files/app_push": {**shop, "local_path": text},
        "/files/app_pull": {**shop, "remote_path": "files", "local_path": str(folder / "files")},
        "/app/install": {**on, "apk_path": str(folder / "a.apk")},
        "/app/list": {**on, "scope": "third-party"},
        "/app/uninstall": {**on, "package": NOTES},
        "/app/launch": {**inside, "package": SHOP},
        "/app/current": inside,
        "/app/task_stack": inside,
        "/app/resolve_intent": {**inside, "data_uri": "shop://cart"},
        "/app/deeplink": {**inside, "uri": "shop://cart"},
        "/app/intent": {**inside, "action": "android.settings.SETTINGS"},
        "/app/force_stop": {**inside, "package": SHOP},
        "/app/reset": {**inside, "package": SHOP},
    }


def post(socket, route, fields):
    words = [needs.program("curl"), "-s", "--unix-socket", socket, f"http://localhost{route}"]
    words += ["-H", "Content-Type: application/json", "-d", json.dumps(fields)]
    return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)


def shape(value):
    if isinstance(value, dict):
        return {(key, *rest) for key, inner in value.items() for rest in shape(inner)}
    return shape(value[0]) if value and isinstance(value, list) else {(type(value).__name__,)}


def run_tour(socket, session, rig, folder):
    folder.mkdir()
    requests = tour(session, rig.serial, folder)
    replies = {route: post(socket, route, fields) for route, fields in requests.items()}
    assert {route: reply for route, reply in replies.items() if reply["status"] != "done"} == {}
    assert (folder / "b.txt").read_text() == (folder / "files" / "a.txt").read_text() == "hello"
    assert (rig.phone.wifi, rig.phone.android.forced_idle, rig.phone.unknown_commands) == (False, True, [])
    return replies


@pytest.mark.slow
@pytest.mark.alone
def test_its_daemon_runs_the_groups_on_the_virtual_phone_and_we_answer_alike(rig, server, tmp_path):
    with Peer(needs.peer(), os.environ | rig.adb.env) as peer:
        session = peer.run("session", "start", "--device", rig.serial).stdout.strip()
        theirs = run_tour(peer.socket, session, rig, tmp_path / "theirs")
    rig.phone.kill_automation()
    rig.phone.reset()

    ours = run_tour(server.info["socket"], server.open_session(rig.serial).id, rig, tmp_path / "ours")
    server.call("device restore", serial=rig.serial)

    prefixes = ("/app/", "/devices/", "/files/", "/system/")
    assert set(ours) == {
        each["path"] for each in reference("routes.json") if each["path"].startswith(prefixes)
    }
    assert {route: lost for route in ours if (lost := shape(theirs[route]) - shape(ours[route]))} == {}
    for route, field in (("/system/permissions/list", "permissions"), ("/app/list", "packages")):
        assert ours[route][field] == theirs[route][field]


@pytest.mark.slow
@pytest.mark.alone
def test_its_cli_sends_us_paths_relative_to_its_own_directory(rig, server, phone):
    phone.android.files.place("/sdcard/a.txt", b"hello")
    with Peer(needs.peer(), server.env, server.info["socket"]) as peer:
        assert (
            "✓ Done" in peer.run("file", "pull", "/sdcard/a.txt", "--local", "b.txt", "-d", rig.serial).stdout
        )
        assert "✓ Done" in peer.run("file", "push", "b.txt", "-d", rig.serial).stdout

    assert phone.android.files.find("/sdcard/Download/b.txt").data == b"hello"
