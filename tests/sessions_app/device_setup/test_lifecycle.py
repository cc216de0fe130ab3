"""Launching by name and with extras, restarting, process death and broadcasts."""

import io
import random
from importlib.resources import files

import pytest

from agentweb.client.suggestions import unknown_command
from agentweb.core.errors import CommandError
from agentweb.mcp.finding import nearest
from agentweb.mcp.tools import every_tool
from devices.installing.labels import labels_in
from devices.virtual.system.apk import apk_of
from devices.virtual.system.packages import Package
from sessions_app.device_setup.extras import ExtrasInput
from tests.support.scenes import SHOP, calls
from tests.support.server import SPECS

# A real one, whose names are in its table of resources.
REAL_APK = (files("uiautomator2") / "assets" / "app-uiautomator.apk").read_bytes()
AWKWARD = "a b'c\"; reboot $(id) `id` =:\n--ez é"


def pid(phone):
    process = phone.android.processes.named(SHOP)
    return process and process.pid


def install(phone, name, apk):
    package = Package(name, name, 10400, launcher_activity=f"{name}.Main", apks={"base.apk": apk})
    with phone.android.changing():
        phone.android.add_package(package)


def test_an_app_is_launched_by_its_name_and_several_are_listed(session, phone):
    answer = session("app launch", package=" settings", as_text=True)

    assert phone.foreground == "com.android.settings/.Settings"
    assert answer.text.endswith("; cold start in 412 ms\n")
    assert "startup_ms" not in session.do("app launch", package="Settings").json

    install(phone, "com.rival.store", apk_of("com.rival.store", "Shop", 1, "1"))
    install(phone, "com.github.uiautomator", REAL_APK)
    install(phone, "org.damaged.app", REAL_APK[:1000])
    several = session("app launch", package="Shop").error
    assert several["message"] == '2 apps are named "Shop".'
    assert several["context"]["candidates"] == [SHOP, "com.rival.store"]
    assert 'com.github.uiautomator "ATX"' in session("app launch", package="AT").error["remediation"]
    assert pid(phone) is None
    assert phone.unknown_commands == []


def test_a_damaged_table_of_resources_gives_no_error():
    chance, start = random.Random(1), REAL_APK.index(b"\x02\x00\x0c\x00", REAL_APK.index(b"resources.arsc"))
    assert labels_in(io.BytesIO(REAL_APK)) == ["ATX"]
    outcomes = set()
    for _ in range(12):
        damaged = bytearray(REAL_APK)
        damaged[start + chance.randrange(40)] = chance.randrange(256)
        outcomes.add(tuple(labels_in(io.BytesIO(damaged))))
    assert {(), ("ATX",)} <= outcomes


def test_extras_keep_their_types_and_reach_an_app_that_is_running(session, phone):
    extras = [f"note={AWKWARD}", "id=007", "n:int=010", "on:bool=True", "big:long=-9000000000", "f:float=.5"]
    session.do("app launch", package=SHOP)

    answer = session.do("app launch", package=SHOP, extras=[*extras, "a:b:string="])

    expected = {"note": AWKWARD, "id": "007", "n": 10, "on": True, "big": -9_000_000_000, "f": 0.5, "a:b": ""}
    assert phone.android.activities.top.extras == expected
    assert "reboot" not in answer.text
    for number in "12":
        session.do("app intent", component=f"{SHOP}/.CartActivity", extras=[f"n:int={number}"])
        assert phone.android.activities.top.extras == {"n": int(number)}
    assert phone.unknown_commands == []


@pytest.mark.parametrize(
    "extra", ["s3cret", "=s3cret", "n:integer=1", "n:int=s3cret", "n:int=2147483648", "b:bool=1", "k=\0"]
)
def test_a_bad_extra_is_refused_without_its_value(extra):
    with pytest.raises(CommandError) as refusal:
        ExtrasInput(extras=[extra]).extra_words()

    assert "s3cret" not in refusal.value.message


def test_a_restart_keeps_the_data_and_a_kill_keeps_the_screen_too(session, phone):
    assert session("app kill", package=SHOP, come_back=True).code == "ERR_ACTION_FAILED"
    session.do("app launch", package=SHOP)
    session.do("action tap", ref="id:guest")
    first = pid(phone)
    assert session("app restart", package=SHOP, extras=["bad"]).code == "ERR_INVALID_INTENT"
    assert pid(phone) == first

    assert session.do("app restart", package="Shop")["launch_state"] == "COLD"

    assert (phone.signed_in_as, pid(phone) != first) == ("Guest", True)
    session.do("app deeplink", uri="shop://cart")
    second = pid(phone)
    phone.take_time(3)

    answer = session.do("app kill", package=SHOP, come_back=True)

    assert (answer["killed_pids"], answer["new_pids"]) == ([second], [pid(phone)])
    assert (phone.foreground, "crashes" in answer.json) == (f"{SHOP}/.CartActivity", False)
    session.do("app kill", package=SHOP)
    assert pid(phone) is None
    assert len(calls(phone, "am force-stop")) == 1


def test_a_protected_broadcast_is_an_error_and_one_for_no_app_is_warned_of(session, phone):
    denied = session("app broadcast", action="android.intent.action.BOOT_COMPLETED", package=SHOP)

    assert (denied.code, "not allowed" in denied.error["message"]) == ("ERR_ACTION_FAILED", True)
    assert "--package" in session.do("app broadcast", action=f"{SHOP}.PUSH")["warning"]
    assert phone.android.notices.posted == []


@pytest.mark.parametrize(
    ("group", "typo"), [("app", "rest"), ("app", "unstall"), ("user", "rset"), ("", "restor")]
)
def test_no_typo_leads_to_a_command_that_destroys(group, typo):
    assert "Did you mean" not in unknown_command(group, typo, SPECS).replace("Did you mean `app restart", "")
    assert not {"app_reset", "app_uninstall"} & {*nearest(f"{group}_{typo}", every_tool(True))}
