"""A user's own project, run by its own pytest."""

import runpy
import subprocess
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from tests.support.scenes import SHOP
from tests.support.server import ROOT

THEIR_TESTS = """
import pytest

def test_passes(agentweb_session):
    agentweb_session.expect_text("Shop")

def test_check_fails(agentweb_session):
    agentweb_session.expect_text("Uni" + "corn", timeout_ms=1)

def test_assertion_fails(agentweb_session):
    assert agentweb_session.ui_snapshot()["elements"] == []

def test_typing_fails(agentweb_session):
    agentweb_session.action_set_text("id:absent", "plugin-" + "s3cret", timeout_ms=1)

def test_cannot_look(agentweb_session):
    agentweb_session.expect_text("Shop", deadline_ms=0)

def test_app_crashes(agentweb_session):
    agentweb_session.app_launch("dev.agentweb.shop")
    agentweb_session.action_tap("id:guest")
    agentweb_session.action_tap("id:account")
    agentweb_session.action_tap("id:crash", settle=True)
"""


def run_pytest(folder, source, env):
    (folder / "test_theirs.py").write_text(source)
    words = [sys.executable, "-m", "pytest", "-p", "agentweb.pytest_plugin", "--junit-xml=junit.xml", "-q"]
    # Under CI, pytest explains an assertion at full length.
    env = env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "CI": "true"}
    return subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True)


@pytest.mark.slow
def test_each_failure_gets_its_bundles_link_in_the_terminal_and_in_junit(server, tmp_path):
    ran = run_pytest(tmp_path, THEIR_TESTS, server.env)

    cases = {case.get("name"): case for case in ElementTree.parse(tmp_path / "junit.xml").iter("testcase")}
    assert list(cases.pop("test_passes")) == [], ran.stdout
    verdicts = {}
    for name, case in cases.items():
        properties = {each.get("name"): each.get("value") for each in case.iter("property")}
        link, told = properties["agentweb_url"], case.find("error" if "crash" in name else "failure")
        verdicts[name] = properties.get("agentweb_verdict")
        assert all(link in text for text in (ran.stdout, told.text, told.get("message"))), name
        assert link.startswith(f"{server.url}/bundles/"), name
        assert server.request("GET", link.removeprefix(server.url)).status == 200, name
    assert verdicts == {
        "test_check_fails": "failed",
        "test_assertion_fails": "failed",
        "test_typing_fails": "failed",
        "test_cannot_look": "undetermined",
        "test_app_crashes": None,
    }
    assert f"{SHOP} crashed" in ran.stdout
    assert "plugin-s3cret" not in ran.stdout
    assert server.call("session list")["sessions"] == []


def test_a_crash_is_not_excused_by_a_failure_in_an_earlier_attempt(tmp_path):
    once_before = """
from _pytest.runner import runtestprotocol

def pytest_runtest_protocol(item, nextitem):
    runtestprotocol(item, log=False, nextitem=nextitem)
"""
    source = """
from types import SimpleNamespace
import pytest

attempts = []

@pytest.fixture
def agentweb_client():
    crash = {"package": "shop", "kind": "crash", "summary": "", "url": "/bundles/b/"}
    return SimpleNamespace(session=lambda: SimpleNamespace(id="s-1", crashes=[crash], close=lambda: None))

def test_passes_the_second_time(agentweb_session):
    attempts.append(agentweb_session)
    assert len(attempts) == 2
"""
    (tmp_path / "conftest.py").write_text(once_before)

    ran = run_pytest(tmp_path, source, {})

    assert "1 passed, 1 error" in ran.stdout
    assert "shop crashed" in ran.stdout


def test_a_project_that_does_not_use_it_loads_nothing_else(tmp_path):
    source = """
import sys

def test_it(request):
    assert [name for name in sys.modules if "agentweb." in name] == ["agentweb.pytest_plugin"]
    assert not [name for name in dir(sys.modules["agentweb.pytest_plugin"]) if name.startswith("pytest_")]
"""

    ran = run_pytest(tmp_path, source, {})

    assert ran.returncode == 0, ran.stdout


def test_a_run_that_was_killed_leaves_no_setting_to_the_next(server, phone, tmp_path):
    begin = "import os\ndef test_it(agentweb_session):\n    agentweb_session.device_set_"
    run_pytest(tmp_path, f"{begin}airplane_mode('on'); os._exit(9)", server.env)
    assert phone.android.is_on("airplane_mode_on")

    ran = run_pytest(tmp_path, f"{begin}wifi('off'); assert False", server.env)

    assert "1 failed" in ran.stdout
    assert (phone.android.is_on("airplane_mode_on"), phone.wifi) == (False, True)
    assert server.call("session list")["sessions"] == []


def test_it_loads_with_only_what_pytest_6_and_pluggy_1_0_have(monkeypatch):
    def hookimpl(hookwrapper=False, optionalhook=False, tryfirst=False, trylast=False, specname=None):
        return lambda function: function

    monkeypatch.setitem(sys.modules, "pytest", SimpleNamespace(fixture=pytest.fixture, hookimpl=hookimpl))

    assert "agentweb_session" in runpy.run_path(str(ROOT / "agentweb" / "pytest_plugin.py"))
