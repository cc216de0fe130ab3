"""What the demo offers to try."""

import json
import shlex
import subprocess

import pytest
from playwright.sync_api import expect

from agentweb.server.demo import things_to_try
from tests.sessions_app.dashboard.pages import open_panel, variable
from tests.support import needs
from tests.support.scenes import SHOP
from tests.support.server import AGENTWEB


@pytest.mark.slow
def test_the_demo_shop_gives_evidence_and_stops_at_a_breakpoint(page, server, tmp_path):
    needs.jdk("javac")
    command = [AGENTWEB, "virtual", "run", "--json", "--java", "--save-apk", tmp_path / "demo-shop.apk"]
    with subprocess.Popen(command, env=server.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as phone:
        try:
            serial = json.loads(phone.stdout.readline())["serial"]
            server.wait_for_device(serial)
            captured = server.cli(*shlex.split(things_to_try(tmp_path, serial)[0])[2:])
            assert captured.returncode == 0, captured.stdout
            page.goto("/evidence/")
            expect(page.locator("#captures tbody tr").first).to_contain_text("Passed")
            session = server.open_session(serial)
            try:
                session.do("app reset", package=SHOP)
                session.do("app launch", package=SHOP)
                session.do("debug attach", package=SHOP)
                session.do("debug break set", class_pattern="Cart.java:10", condition="gross > 100")
                session.do("action tap", ref="id:guest")
                expect(variable(open_panel(page, session), "gross")).to_contain_text("900")
                assert "900" in session.do("debug eval", expression="gross").text
            finally:
                page.close()
                session("session stop")
        finally:
            phone.terminate()
    server.wait_for_device(serial, None)


def test_without_a_jdk_the_banner_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    assert "needs a JDK" in things_to_try(tmp_path, "serial")[1]
