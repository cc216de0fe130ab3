"""Observe, act, verify: the README's loop, by each way in."""

import re
import subprocess

import pytest

from tests.support import needs
from tests.support.scenes import SHOP, tapped
from tests.support.server import AGENTWEB, ROOT


def readme_block(marker):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    return next(block for block in blocks if marker in block)


@pytest.mark.parametrize("marker", ["agentweb action tap", "curl "])
def test_the_readme_loop_opens_the_shop(server, phone, marker):
    needs.program("curl")
    phone.take_time(1)
    path = f"{AGENTWEB.rpartition('/')[0]}:{server.env['PATH']}"
    script = readme_block(marker).replace(". .venv/bin/activate", "")
    ran = subprocess.run(
        ["sh", "-ec", script], env=server.env | {"PATH": path}, capture_output=True, text=True
    )

    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "passed" in ran.stdout.lower()
    assert tapped(phone) == ["Shop"]
    assert phone.foreground.startswith(SHOP)
    assert server.call("session list")["sessions"] == []
    assert phone.unknown_commands == []


def test_a_whole_purchase(session, phone):
    session.do("app launch", package=SHOP)
    session.do("action set-text", ref="id:email", text="ada@example.com")
    session.do("action set-text", ref="id:password", text="correct horse")
    session.do("action tap", ref="id:sign_in")
    session.do("action scroll-to", ref="text:Plum Camera")
    session.do("action tap", ref='text:Add right-of:text:"Plum Camera"')
    session.do("action tap", ref="id:cart")
    session.do("action tap", ref="text:Checkout")
    for field, text in [("full_name", "Ada"), ("phone", "5550001234"), ("postcode", "12345")]:
        session.do("action set-text", ref=f"id:{field}", text=text)
    session.do("action keyboard dismiss")
    session.do("action tap", ref="text:Place order")

    assert session.do("expect text", text="Order placed")["verdict"] == "passed"
    assert [order.items for order in phone.orders] == [{"Plum Camera": 1}]


@pytest.mark.slow
def test_the_loop_on_each_real_screen(session, phone):
    """Tapping the first ref either reaches that very element, or is refused and sends nothing."""
    reached = 0
    dumps = sorted((needs.captures() / "screens").glob("*.xml"))
    for dump in dumps:
        phone.show(dump.read_text(errors="replace"))
        phone.clear_records()
        elements = session.do("ui snapshot")["elements"]
        if not elements:
            continue
        first = elements[0]
        answer = session("action tap", ref=first["ref"], timeout_ms=0)
        if answer.code:
            assert phone.inputs == [], dump.name
            continue
        (touch,) = phone.inputs
        if first["state"]["clickable"]:
            assert list(touch.element.bounds) == first["bounds"], dump.name
        assert session("expect exists", ref=first["ref"])["verdict"] == "passed", dump.name
        reached += 1
    assert reached >= len(dumps) - 1


@pytest.mark.slow
def test_screens_are_served_with_their_pictures_by_the_launcher(own_rig):
    dump = needs.captures() / "screens" / "settings-app-info-u2.xml"
    server = own_rig.server
    own_rig.adb.disconnect(own_rig.serial)
    command = [AGENTWEB, "virtual", "run", "--screen", dump]
    with subprocess.Popen(command, env=server.env, stdout=subprocess.PIPE, text=True) as launcher:
        try:
            assert "not real Android" in launcher.stdout.readline()
            assert server.cli("session", "start").returncode == 0
            assert "Force stop" in server.cli("ui", "snapshot", "-f", "text").stdout
            assert server.cli("action", "tap", "^g1a1").returncode == 0
            assert server.cli("expect", "exists", "--text", "Force stop").returncode == 0
            assert server.cli("ui", "screenshot").returncode == 0
            assert server.cli("session", "stop").returncode == 0
        finally:
            launcher.terminate()
    assert launcher.returncode == 0
    assert own_rig.adb.client.list() == []
