"""`task test`, its retries and its JUnit report."""

import json
from xml.etree import ElementTree

import pytest

from tests.sessions_app.flows.support import EXAMPLES, keys_pressed, run, written
from tests.support.scenes import SHOP, button, label, screen, tapped
from tests.traces.support import unique

MISSING = "wait text Unicorn timeout_ms=1"


def suite(server, folder, *words):
    """The CLI's outcome, and each case of its report by its file's name."""
    ran = server.cli("task", "test", *map(str, words), "--junit", str(folder / "out" / "junit.xml"))
    report = ElementTree.parse(folder / "out" / "junit.xml").getroot()
    return ran, report, {each.get("file").rpartition("/")[2]: each.find("testcase") for each in report}


@pytest.mark.slow
def test_the_examples_pass_across_the_free_devices(server, phone, second_phone):
    ran = server.cli("task", "test", str(EXAMPLES / "shop"), "--json")

    reply = json.loads(ran.stdout)
    assert (ran.returncode, reply["counts"]) == (0, {"passed": 3}), ran.stdout
    assert reply["parts"] == [str(EXAMPLES / "shop" / "parts" / "fresh-start.aea")]
    assert len({flow["serial"] for flow in reply["flows"]}) == 2
    assert {"Place order", "Empty"} <= {*tapped(phone), *tapped(second_phone[0])}
    assert server.call("session list")["sessions"] == []


def test_a_tag_chooses_a_flow_however_it_is_written(server, phone, tmp_path):
    written(tmp_path, a_aea="# @tag: Smoke, fast\nrecents", b_aea="# @tag slow\nback", c_json="{}")

    ran = server.cli("task", "test", str(tmp_path), "--tag", "smoke")

    assert (ran.returncode, keys_pressed(phone)) == (0, [187]), ran.stdout
    assert f"no steps were found in it: {tmp_path}/c.json" in ran.stdout


def test_each_ending_has_its_place_in_the_report(server, phone, tmp_path):
    phone.show(screen(button("Reset")), screen(label("Ready")))
    written(
        tmp_path,
        a_aea=f"name {unique('flaky')}\n# @reset reset.ad\nwait text Ready timeout_ms=1",
        reset_ad="press label=reset",
        b_aea=f'name "{unique("fails")} <&\x1b>"\n{MISSING}',
        c_ad="context timeout=100\nwait 100000",
        d_aea="bakc",
        e_json='{"steps": [{"wait": "text", "text": "Ready"}]}',
        package_json='{"name": "not a flow"}',
    )

    ran, report, cases = suite(server, tmp_path, tmp_path, "--retries", "1")

    assert {name: [part.tag for part in case] for name, case in cases.items()} == {
        "a.aea": ["flakyFailure", "system-out"],
        "b.aea": ["failure"],
        "c.ad": ["error"],
        "d.aea": ["error"],
        "e.json": ["system-out"],
    }
    assert [report.get(count) for count in ("tests", "failures", "errors")] == ["5", "1", "2"]
    assert f"{server.url}/bundles/b-" in cases["b.aea"][0].text
    assert f"{server.url}/bundles/b-" in cases["a.aea"][0][0].text
    assert "not tried again. It has no @reset" in cases["b.aea"][0].text
    assert (ran.returncode, tapped(phone), "\x1b" in ran.stdout) == (1, ["Reset"], False)
    assert ran.stdout.endswith("✗ 5 flows: 1 failed, 1 flaky, 1 invalid, 1 passed, 1 undetermined\n")


@pytest.mark.slow
def test_a_device_that_is_in_use_is_left_alone_and_that_is_an_error(rig, server, session, phone, tmp_path):
    path = written(tmp_path, a_aea="back")

    for named in ([], ["--device", rig.serial]):
        ran, _, cases = suite(server, tmp_path, path, *named)
        assert (ran.returncode, cases["a.aea"][0].tag, phone.inputs) == (3, "error", [])


def test_tags_choose_and_fail_fast_stops(server, phone, tmp_path):
    written(tmp_path, a_aea="home", b_aea=f"# @tag x\nname {unique('b')}\n{MISSING}", c_aea="# @tag x\nback")

    ran, _, cases = suite(server, tmp_path, tmp_path, "--tag", "x", "--fail-fast")

    assert {name: case[0].tag for name, case in cases.items()} == {"b.aea": "failure", "c.aea": "skipped"}
    assert (ran.returncode, phone.inputs) == (1, [])


@pytest.mark.slow
def test_without_a_reset_flow_the_app_is_stopped_or_cleared_first(session, phone):
    script = f"launch {SHOP} activity=.CatalogActivity\ntap id:add nth:1\n{MISSING}"

    stopped = run(session, script, retries=1)
    assert (len(stopped["earlier_attempts"]), stopped["flaky"], phone.cart) == (1, False, {"Amber Mug": 2})
    assert stopped["steps"][0]["response"]["launch_state"] == "COLD"
    run(session, script, retries=1, clear_data=True)

    assert phone.cart == {"Amber Mug": 1}


@pytest.mark.slow
def test_a_flow_that_restarts_its_app_is_retried_too(session, phone):
    ran = run(session, f"app restart {SHOP}\n{MISSING}", retries=1)

    assert len(ran["earlier_attempts"]) == 1, ran["warning"]


def test_a_reset_that_fails_means_no_retry(session, phone):
    ran = run(session, f"# @reset r.aea\nback\n{MISSING}", retries=3, includes={"r.aea": MISSING})

    assert (ran.exit_code, keys_pressed(phone)) == (1, [4])
    assert "Its reset did not pass" in ran["warning"]


@pytest.mark.slow
def test_a_device_that_cannot_be_used_hands_its_flows_to_the_others(rig, server, phone, tmp_path):
    written(tmp_path, a_aea="back\nexpect text Shop", b_aea="home\nexpect text Shop")

    ran = server.cli("task", "test", str(tmp_path), "-d", "unplugged", "-d", rig.serial)

    assert (ran.returncode, sorted(keys_pressed(phone))) == (0, [3, 4]), ran.stdout
