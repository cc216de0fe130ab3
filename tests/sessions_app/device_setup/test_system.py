import pytest

from sessions_app.device_setup.commands.settings import OVER_THE_NETWORK
from tests.support.scenes import SHOP

CAMERA = "android.permission.CAMERA"
DENIED = (
    "Exception occurred while executing 'put':\njava.lang.SecurityException: Permission denial\n\tat a.b(c)\n"
)


def global_key(name):
    return lambda android: android.settings["global"].get(name)


# The command's last word, its fields, the program that makes the change, and what the phone then has.
SETTINGS = [
    ("animations", {"state": "off"}, "settings put", global_key("animator_duration_scale"), "0"),
    ("stay_awake", {"state": "ON"}, "settings put", global_key("stay_on_while_plugged_in"), "3"),
    ("rotation", {"orientation": "reverse-landscape"}, "settings put", lambda a: a.rotation, 3),
    ("size", {"size": "720x1600"}, "wm size 720x1600", lambda a: a.frame().size, (720, 1600)),
    ("density", {"density": 560}, "wm density 560", lambda a: a.frame().windows[-2].bounds.height, 147),
    ("wifi", {"enabled": False}, "svc", global_key("wifi_on"), "0"),
    ("mobile", {"state": "off"}, "svc", global_key("mobile_data"), "0"),
    ("doze", {"enabled": True}, "dumpsys deviceidle force-idle", lambda a: a.forced_idle, True),
    (
        "dark_mode",
        {"state": "on"},
        "cmd uimode night yes",
        lambda a: a.settings["secure"].get("ui_night_mode") == "2",
        True,
    ),
    ("font_scale", {"scale": 1.30}, "settings put", lambda a: float(a.settings["system"]["font_scale"]), 1.3),
    ("airplane_mode", {"state": "on"}, "cmd connectivity airplane-mode enable", global_key("wifi_on"), "3"),
    (
        "location",
        {"state": "off"},
        "cmd location set-location-enabled",
        lambda a: a.settings["secure"]["location_mode"],
        "0",
    ),
    (
        "position",
        {"position": "-33.86, 151.2"},
        "appops",
        lambda a: a.test_providers.get("fused"),
        (-33.86, 151.2),
    ),
]
each_setting = pytest.mark.parametrize(
    ("name", "fields", "program", "look", "wanted"), SETTINGS, ids=[setting[0] for setting in SETTINGS]
)


@pytest.fixture(autouse=True)
def _forget_changes(rig, server):
    yield
    rig.phone.faults.clear()
    server.call("device restore", serial=rig.serial)


def changed(answer):
    return {each["name"]: each["original"] for each in answer["settings"] if "original" in each}


@each_setting
def test_a_setting_is_made_listed_and_put_back(device, phone, name, fields, program, look, wanted):
    before = look(phone.android)

    reply = device(f"device set {name}", **fields)

    assert look(phone.android) == wanted != before
    assert reply["orientation" if name == "rotation" else name] == reply["value"]
    along_with_it = {"wifi": "on"} if name == "airplane_mode" else {}
    assert changed(device("device settings")) == {name: reply["previous"], **along_with_it}
    assert device("device restore")["restored"] == {name: reply["previous"]}
    assert look(phone.android) == before
    assert changed(device("device settings")) == {}


@each_setting
def test_a_refused_setting_is_an_error(device, phone, name, fields, program, look, wanted):
    phone.faults.answer(program, DENIED)

    message = device(f"device set {name}", "SYSTEM_COMMAND_FAILED", **fields).error["message"]

    assert "SecurityException" in message
    assert "a.b(c)" not in message


def test_a_setting_that_is_silently_ignored_is_an_error(device, phone):
    phone.faults.answer("svc wifi")

    assert "wifi is on" in device("device set wifi", "SYSTEM_COMMAND_FAILED", state="off").error["message"]


@pytest.mark.parametrize(
    ("name", "fields", "code"),
    [
        ("animations", {"state": "maybe"}, "INVALID_STATE"),
        ("wifi", {}, "INVALID_REQUEST"),
        ("rotation", {"orientation": "sideways"}, "INVALID_ORIENTATION"),
        ("font_scale", {"scale": 40}, "INVALID_STATE"),
        ("size", {"size": "100x100"}, "INVALID_STATE"),
        ("density", {"density": "71"}, "INVALID_STATE"),
        ("locale", {"locale": "arabic; reboot", "package": "com.android.settings"}, "INVALID_STATE"),
        ("locale", {"locale": "ar"}, "INVALID_REQUEST"),
        ("locale", {"locale": "ar", "package": "no.such.app"}, "PACKAGE_NOT_FOUND"),
        ("position", {"position": "151.2,-33.86"}, "INVALID_STATE"),
    ],
)
def test_a_bad_value_is_refused(device, name, fields, code):
    before = device("device settings")["settings"]

    device(f"device set {name}", code, **fields)

    assert device("device settings")["settings"] == before


def test_wifi_that_was_turned_on_in_airplane_mode_is_not_put_back_to_off(device, phone):
    device("device set airplane_mode", state="on")
    device("device set wifi", state="on")

    device("device restore")

    assert phone.wifi


def test_which_serials_would_be_cut_off_with_wifi():
    wireless = ["192.168.1.7:5555", "adb-R58M-abc._adb-tls-connect._tcp", "pixel.local:40001"]
    wired = ["R58M12345", "emulator-5554", "127.0.0.1:5555", "localhost:5555"]

    assert [serial for serial in wireless + wired if OVER_THE_NETWORK.fullmatch(serial)] == wireless


def test_mobile_data_is_read_from_the_sim_that_carries_it(device, phone):
    phone.android.settings["global"] |= {"multi_sim_data_call": "2", "mobile_data2": "0"}

    assert {"name": "mobile", "value": "off"} in device("device settings")["settings"]


def test_a_display_that_does_not_turn_is_reported(device, phone):
    phone.show('<hierarchy><node package="a.b" bounds="[0,0][1080,2400]"/></hierarchy>')

    assert "has not turned" in device("device set rotation", orientation="landscape")["warning"]


def test_a_session_puts_back_only_its_own_changes(rig, server, device, phone):
    device("device set font_scale", scale=1.15)
    device("device set dark_mode", state="on")
    session = server.open_session(rig.serial)
    device("device set font_scale", scale=1.5)
    session.do("device set font_scale", scale=2)

    assert changed(session.do("device settings")) == {"font_scale": "1.15"}
    assert session.do("device restore")["restored"] == {"font_scale": "1.15"}
    server.close_sessions()
    assert device("device restore")["restored"] == {"font_scale": "1", "dark_mode": "off"}


def test_a_restore_that_fails_goes_on_and_can_be_repeated(device, phone):
    device("device set wifi", state="off")
    device("device set doze", state="on")
    phone.faults.answer("svc", DENIED)

    assert device("device restore", "SYSTEM_COMMAND_FAILED").error["context"]["restored"] == {"doze": "off"}
    phone.faults.clear()
    assert device("device restore")["restored"] == {"wifi": "on"}


def test_a_setting_that_an_older_android_lacks_is_unavailable(device, phone):
    phone.faults.answer("cmd uimode", "cmd: Can't find service: uimode\n", 20)

    assert {"name": "dark_mode", "value": None} in device("device settings")["settings"]
    assert (
        "Android 10"
        in device("device set dark_mode", "SYSTEM_COMMAND_FAILED", state="on").error["remediation"]
    )


def test_the_shade_opens_can_be_used_and_closes(session, phone):
    session.do("system notifications open")
    session.do("expect text", text="No notifications")
    session.do("system quick-settings open")
    session.do("action tap", ref="desc:Mobile data")
    assert not phone.android.is_on("mobile_data")

    assert session.do("system notifications close")["state"] == "closed"
    assert phone.android.shade is None


@pytest.mark.parametrize("command", ["notifications open", "notifications close", "quick-settings open"])
def test_a_refused_shade_command_is_an_error(device, phone, command):
    phone.faults.answer("cmd statusbar", "cmd: Can't find service: statusbar\n")

    device(f"system {command}", "SYSTEM_COMMAND_FAILED")


def test_a_shade_that_stays_shut_is_an_error(device, phone):
    phone.faults.answer("cmd statusbar")

    assert "has the focus" in device("system notifications open", "SYSTEM_COMMAND_FAILED").error["message"]


def test_a_permission_is_granted_listed_and_revoked(device, phone):
    device("system permissions grant", package=SHOP, permission="camera")
    assert phone.android.packages[SHOP].permissions[CAMERA] is True
    assert device("system permissions list", package=SHOP)["permissions"] == [
        {"permission": CAMERA, "granted": True, "source": "runtime_permissions"},
        {"permission": "android.permission.INTERNET", "granted": True, "source": "install_permissions"},
    ]
    phone.launch(SHOP)

    assert "stopped" in device("system permissions revoke", package=SHOP, permission=CAMERA)["warning"]
    assert phone.android.packages[SHOP].permissions[CAMERA] is False


def test_a_permission_that_did_not_change_is_an_error(device, phone):
    unasked = device("system permissions grant", "INVALID_PERMISSION", package=SHOP, permission="READ_SMS")
    assert CAMERA in unasked.error["remediation"]
    device("system permissions revoke", "INVALID_PERMISSION", package=SHOP, permission="INTERNET")
    device("system permissions list", "PACKAGE_NOT_FOUND", package="a.absent")
    phone.faults.answer("pm grant")
    device("system permissions grant", "SYSTEM_COMMAND_FAILED", package=SHOP, permission=CAMERA)


@pytest.mark.parametrize(
    ("root", "how"), [("adbd", "adbd"), ("aosp", "su 0"), ("magisk", "su -c"), (None, None)]
)
def test_capabilities_find_each_kind_of_root(device, phone, root, how):
    phone.root(root)

    reply = device("device capabilities")

    assert reply["target"]["root"] == how
    assert reply["device_features"]["root_required_available"] == reply["target"]["is_rooted"] == bool(root)


def test_capabilities_follow_the_device(device, phone):
    features = device("device capabilities")["automation"]
    assert features["uiautomator2"] is features["system_surfaces"] is features["task_harness"] is True
    assert not phone.automation_running

    phone.faults.rival_automation = True
    phone.faults.answer("cmd -l", "Currently running services:\n  package\n")
    reply = device("device capabilities")

    assert reply["automation"]["uiautomator2"] is reply["automation"]["system_surfaces"] is False
    assert "statusbar" in reply["unavailable"]["system_surfaces"]
