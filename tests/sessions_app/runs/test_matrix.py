"""`task test --matrix`."""

import json
import re
from xml.etree import ElementTree

import pytest

from tests.sessions_app.flows.support import run, written
from tests.support.scenes import SHOP, calls
from tests.traces.support import unique


@pytest.mark.slow
def test_a_fault_at_one_font_scale_fails_that_variant_alone(rig, server, phone, second_phone, tmp_path):
    name, phones = unique("Welcome"), (phone, second_phone[0])
    written(
        tmp_path, a_aea=f"name {name}\nreset {SHOP}\nlaunch {SHOP}\nexpect screenshot welcome --timeout-ms 1"
    )
    words = ["task", "test", "a.aea", "--matrix", "font_scale=1,2", "--matrix", "locale=ar", "--json"]
    assert server.cli(*words, "--update", cwd=tmp_path).returncode == 0
    assert sorted(path.stem[-8:] for path in tmp_path.glob("baselines/welcome/*")) == ["font1-ar", "font2-ar"]
    for each in phones:
        each.faults.large_text_bug = True

    ran = json.loads(server.cli(*words, "--report", "out", cwd=tmp_path).stdout)

    normal, large = ran["flows"]
    assert (normal["verdict"], large["verdict"]) == ("passed", "failed")
    assert '"Continue as guest" moved up' in large["error"]["message"]
    cases = ElementTree.parse(tmp_path / "out" / "junit.xml").iter("testcase")
    assert {case.get("name"): case.find("failure") is None for case in cases} == {
        f"{name} [font_scale=1, locale=ar]": True,
        f"{name} [font_scale=2, locale=ar]": False,
    }
    gallery = (tmp_path / "out" / "index.html").read_text().partition("</section>")[0]
    pictures = {(tmp_path / "out" / path).read_bytes() for path in re.findall('src="(.+?)"', gallery)}
    assert len(pictures) == 2
    for serial in (normal["serial"], large["serial"]):
        asked = f"settings get system font_scale; cmd locale get-app-locales {SHOP}"
        scale, locales = rig.adb.run("-s", serial, "shell", asked).stdout.decode().splitlines()
        assert (float(scale), locales[-2:]) == (1, "[]")


def test_a_variant_that_cannot_be_set_is_no_failure_of_the_apps(session, phone):
    assert run(session, "back", settings={"font_scale": "large"}).code == "ERR_INVALID_REQUEST"
    assert calls(phone, "settings put") == []

    without_app = run(session, "back", settings={"locale": "ar"})

    assert (without_app["verdict"], without_app.code, phone.inputs) == (
        "undetermined",
        "ERR_RUN_UNPREPARED",
        [],
    )
