"""`task test` from a build to a report."""

import hashlib
import json
import re
import shutil
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.sessions_app.dashboard.pages import faults_of
from tests.sessions_app.device_setup.building import apk
from tests.sessions_app.flows.support import keys_pressed, run, written
from tests.support.scenes import SHOP, calls
from tests.support.server import eventually
from tests.traces.support import unique

MARKUP = "<img src=x onerror=alert(1)>"
SECRET = "correct-horse-battery"


@pytest.fixture
def build(tmp_path):
    def save(package=SHOP, word="new"):
        path = tmp_path / f"{word}.apk"
        path.write_bytes(apk(package=package, entries={"classes.dex": unique(word)}))
        return path

    return save


@pytest.mark.slow
def test_a_failing_suites_folder_shows_the_failure_anywhere(server, phone, build, tmp_path, open_page):
    (tmp_path / "flows").mkdir()
    built, name = build(), unique("Guest")
    written(
        tmp_path / "flows",
        a_aea=f"name {unique('Start')}\nlaunch {SHOP}\nexpect text Welcome",
        b_aea=f"name {name}\nlaunch {SHOP}\ntap id:guest\nwait text Products\n"
        f'wait text "{MARKUP} ${{WORD}}" timeout_ms=1\nback',
    )
    words = [
        "flows",
        "--apk",
        built.name,
        "--report",
        "out",
        "--junit",
        "all.xml",
        "--secret",
        f"WORD={SECRET}",
    ]

    ran = server.cli("task", "test", *words, cwd=tmp_path)

    digest = hashlib.sha256(built.read_bytes()).hexdigest()
    assert (ran.returncode, f"sha256:{digest}" in ran.stdout) == (1, True), ran.stdout
    assert len(calls(phone, "pm install-commit")) == 1
    beside = ElementTree.parse(tmp_path / "all.xml").findtext(".//system-out")
    assert (tmp_path / re.fullmatch(r"\[\[ATTACHMENT\|(out/.+)\]\]", beside)[1]).is_file()
    moved = shutil.move(tmp_path / "out", tmp_path / "moved")
    documents = {file: (moved / file).read_text() for file in ("index.html", "summary.md", "junit.xml")}
    for document in documents.values():
        assert (digest in document, server.url in document, SECRET in document) == (True, False, False)
    cases = ElementTree.fromstring(documents["junit.xml"]).iter("testcase")
    assert [case.get("classname") for case in cases] == ["flows.a", "flows.b"]
    [picture] = re.findall(r'<img src="(files/.+?)"', documents["summary.md"])
    assert f"[[ATTACHMENT|{picture}]]" in documents["junit.xml"]

    page = open_page(server, signed_in=False, offline=True, viewport={"width": 390, "height": 800})
    page.goto((moved / "index.html").as_uri())
    expect(page.locator("#verdict")).to_have_text("1 failed, 1 passed")
    expect(page.locator(".cause")).to_contain_text(f'Failed at step 4, flows/b.aea:5: wait text "{MARKUP}')
    shown = page.get_by_role("img", name="At the failure")
    shown.scroll_into_view_if_needed()
    expect(shown).to_have_js_property("naturalWidth", 1080)
    expect(page.locator("#flow-1 .step").filter(has_text="back").last).to_have_attribute(
        "data-state", "not run"
    )
    page.locator("#flow-1 summary").filter(has_text="tap id:guest").click()
    expect(page.locator("#flow-1 .step[open] circle")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert faults_of(page) == []
    page.get_by_label("Passed 1").check()
    expect(page.locator(".journey:visible h2")).to_have_text([re.compile("Start")])


@pytest.mark.alone
def test_a_run_that_was_not_of_the_build_does_not_pass(session, phone, build, background):
    script = f"launch {SHOP}\nback"
    suffixed = run(session, script, apk=[str(build(f"{SHOP}.debug"))])
    assert (suffixed.exit_code, suffixed.code) == (3, "ERR_RUN_UNPREPARED")
    assert f"{SHOP}.debug never ran: the flow launched {SHOP}" in suffixed.error["message"]

    phone.clear_records()
    running = background(
        run, session, f"{script}\nwait activity Settings timeout_ms=100000", apk=[str(build())]
    )
    eventually(lambda: phone.inputs)
    session.do("app install", apk_path=str(build(word="old")))
    phone.launch("com.android.settings")
    replaced = running.result()
    assert (replaced.exit_code, "Another build" in replaced.error["message"]) == (3, True), replaced.text

    phone.clear_records()
    phone.faults.silent_install_failure = True
    assert (run(session, script, apk=[str(build())]).code, phone.inputs) == ("ERR_INSTALL_FAILED", [])


@pytest.mark.alone
def test_a_launch_from_before_the_install_does_not_prove_that_the_build_ran(session, phone, build):
    session.do("app launch", package=SHOP)

    ran = run(session, "launch com.android.settings", apk=[str(build())])

    assert ran.code == "ERR_RUN_UNPREPARED"
    assert f"{SHOP} never ran: the flow launched com.android.settings" in ran.error["message"]


def test_shards_share_out_the_flows(server, phone, tmp_path):
    written(tmp_path, a_aea="bakc", b_aea="back", c_aea="bakc")

    second, fourth = (
        server.cli("task", "test", str(tmp_path), "--shard", n, "--json") for n in ("2/2", "4/4")
    )

    assert (json.loads(second.stdout)["counts"], keys_pressed(phone)) == ({"passed": 1}, [4])
    assert (fourth.returncode, json.loads(fourth.stdout)["flows"]) == (0, [])
