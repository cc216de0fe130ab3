import pytest

from tests.support.scenes import SHOP, calls

CHOOSER = "android/com.android.internal.app.ResolverActivity"


def test_a_link_arrives_whole_and_opens_its_screen(session, phone):
    link = "shop://cart?a=1&b='$(reboot)';#x"

    reply = session.do("app deeplink", uri=link)

    assert phone.foreground == reply["opened"] == f"{SHOP}/.CartActivity"
    assert phone.unknown_commands == []


@pytest.mark.parametrize(
    ("uri", "code"),
    [("nobody://home", "LAUNCH_FAILED"), ("shop://a b", "INVALID_URI"), ("-W", "INVALID_URI")],
)
def test_a_link_that_opens_nothing_is_an_error(session, uri, code):
    assert session("app deeplink", uri=uri).code == f"ERR_{code}"


def test_a_link_that_am_only_claims_to_open_is_an_error(session, phone):
    phone.faults.answer("am start", "Starting: Intent { }\nStatus: ok\nComplete\n")

    assert session("app deeplink", uri="shop://cart").code == "ERR_LAUNCH_FAILED"


def test_a_chooser_is_reported(session, phone):
    phone.faults.answer("am start", f"Status: ok\nActivity: {CHOOSER}\nComplete\n")

    assert "Several apps" in session.do("app deeplink", uri="https://example.com")["warning"]


@pytest.mark.parametrize(
    ("fields", "component"),
    [
        ({"action": "android.settings.DEVICE_INFO_SETTINGS"}, "com.android.settings/.SubSettings"),
        ({"component": f"{SHOP}/.CartActivity"}, f"{SHOP}/.CartActivity"),
        ({"package": SHOP}, f"{SHOP}/.MainActivity"),
        ({"package": SHOP, "data_uri": "shop://product/2"}, f"{SHOP}/.ProductActivity"),
    ],
)
def test_an_intent_starts_what_it_resolves_to(session, phone, fields, component):
    assert session.do("app resolve-intent", **fields)["resolved_component"] == component
    assert calls(phone, "am start") == []

    session.do("app intent", **fields)

    assert phone.foreground == component


def test_an_intent_that_is_empty_malformed_or_unhandled(session):
    for fields in ({}, {"action": "--user"}, {"component": "no-slash"}):
        assert session("app intent", **fields).code == "ERR_INVALID_INTENT"
        assert session("app resolve-intent", **fields).code == "ERR_INVALID_INTENT"
    assert session.do("app resolve-intent", action="a.NOTHING")["resolved"] is False
    assert session("app intent", action="a.NOTHING").code == "ERR_LAUNCH_FAILED"


def test_the_task_stack_runs_from_the_front(session, phone):
    phone.launch(SHOP)
    phone.launch(SHOP, ".CartActivity")

    tasks = session.do("app task-stack")["tasks"]

    assert tasks[0]["activities"] == [f"{SHOP}/.CartActivity", f"{SHOP}/.MainActivity"]
    assert "launcher" in tasks[1]["activities"][0]
    phone.faults.answer("dumpsys activity", "Can't find service: activity\n")
    assert session("app task-stack").code == "ERR_ADB_COMMAND"


def test_reset_stops_the_app_and_drops_its_data(device, phone):
    phone.launch(SHOP)
    phone.android.files.place(f"/data/data/{SHOP}/files/a", b"x")

    device("app reset", package=SHOP)

    assert not phone.foreground.startswith(SHOP)
    assert phone.android.files.find(f"/data/data/{SHOP}/files/a") is None
    phone.faults.answer("pm clear", "Failed\n")
    device("app reset", "ACTION_FAILED", package=SHOP)


def test_a_launch_by_device_is_a_step_of_its_only_session(rig, server, device):
    device("app launch", "TARGET_REQUIRED", package=SHOP, settle=True)
    server.open_session(rig.serial)

    assert device("app launch", package=SHOP, settle=True)["generation"] == 1
