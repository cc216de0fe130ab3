import pytest

from tests.support.scenes import SHOP, calls


@pytest.mark.parametrize("activity", [None, "MainActivity", ".MainActivity", f"{SHOP}.MainActivity"])
def test_launch_takes_each_form_of_an_activitys_name(session, phone, activity):
    answer = session.do("app launch", package=SHOP, activity=activity)

    assert phone.foreground == f"{SHOP}/.MainActivity"
    assert answer["activity"].endswith(".MainActivity")
    assert session.do("app current")["component"] == f"{SHOP}/.MainActivity"


def test_a_launch_that_am_refuses_is_an_error(session, phone):
    answer = session("app launch", package=SHOP, activity=".Nowhere")

    assert answer.code == "ERR_LAUNCH_FAILED"
    assert "does not exist" in answer.error["message"]
    assert not phone.foreground.startswith(SHOP)


def test_wait_debugger_reaches_am(session, phone):
    session.do("app launch", package=SHOP, wait_debugger=True)

    assert " -D " in calls(phone, "am start")[0].name


@pytest.mark.parametrize("command", ["app launch", "app force-stop"])
@pytest.mark.parametrize(
    ("package", "code"),
    [
        ("com.example.absent", "ERR_PACKAGE_NOT_FOUND"),
        ("shops", "ERR_INVALID_PACKAGE"),
        ("a.b; reboot", "ERR_INVALID_PACKAGE"),
    ],
)
def test_a_bad_package_is_refused(session, phone, command, package, code):
    assert session(command, package=package).code == code
    assert calls(phone, "am ") == []


def test_force_stop_ends_the_app(session, phone):
    phone.launch(SHOP)

    assert "stopped" in session.do("app force-stop", package=SHOP)["did"]
    assert not phone.foreground.startswith(SHOP)
    assert "was not running" in session.do("app force-stop", package=SHOP)["did"]


def test_a_process_that_survives_force_stop_is_an_error(session, phone):
    phone.launch(SHOP)
    phone.faults.survive_force_stop = True

    assert session("app force-stop", package=SHOP).code == "ERR_ACTION_FAILED"


def test_an_app_is_not_called_stopped_on_a_device_that_lists_no_processes(session, phone):
    phone.launch(SHOP)
    phone.faults.answer("ps", "ps: fork failed\n", 1)

    for command in ("app force-stop", "app kill", "app info"):
        assert session(command, package=SHOP).code == "ERR_ADB_COMMAND"
