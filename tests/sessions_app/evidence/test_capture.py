"""Each step is tested by making the phone fail in just that way."""

import hashlib
import io
import json
import re
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.sessions_app.dashboard.pages import faults_of
from tests.sessions_app.device_setup.building import zipped
from tests.support.scenes import SHOP
from tests.support.server import eventually
from tests.traces.support import get, stored

STEPS = ["install", "stop", "hash", "launch", "route"]


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@pytest.fixture
def capture(rig, session, build):
    """The open session keeps the automation server running between tests."""

    def run(**fields):
        answer = rig.server.call("evidence capture", **{"apk": build(), "route": "id:email"} | fields)
        assert rig.phone.unknown_commands == []
        return answer

    return run


def assert_stopped(answer, step, code, verdict="failed"):
    number = STEPS.index(step)
    assert (answer.code, answer["verdict"]) == (f"ERR_{code}", verdict), answer.text
    assert answer.exit_code == {"failed": 1, "undetermined": 3}[verdict]
    assert answer.error["message"].startswith(f"Step {number + 1} of 5, {step}: ")
    outcomes = [each["outcome"] for each in answer["chain"]["steps"]]
    assert outcomes == ["passed"] * number + [verdict] + ["not-run"] * (4 - number)
    assert not {"file", "path", "seal"} & answer.json.keys()


@contextmanager
def whenever_the_shop(phone, *, starts, then):
    def watch(process, started):
        if process.name == SHOP and started == starts:
            then(process)

    phone.android.processes.watchers.append(watch)
    try:
        yield
    finally:
        if watch in phone.android.processes.watchers:
            phone.android.processes.watchers.remove(watch)


def test_the_picture_is_of_the_new_build_in_a_new_process_with_no_session(server, phone, build, tmp_path):
    phone.launch(SHOP, ".AccountActivity")
    old_pid, path = phone.android.processes.named(SHOP).pid, build(version=7)
    far_away = {"AGENTWEB_URL": server.url, "AGENTWEB_TOKEN": server.token}
    words = ["--apk", path, "--route", 'text:"Ocean Lamp"', "--deeplink", "shop://product/2", "-p", SHOP]
    done = server.cli(
        "evidence", "capture", *words, "-o", "shot.png", "--export", "all.zip", env=far_away, cwd=tmp_path
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "proves rendering, not behaviour" in done.stdout
    assert "virtual phone, not Android" in done.stdout

    sent = [request.name for request in phone.requests]
    order = ["pm install-commit", "am force-stop", "sha256sum", "am start -W -n", "screencap"]
    places = [next(at for at, name in enumerate(sent) if words in name) for words in order]
    assert places == sorted(places)
    assert phone.android.packages[SHOP].apks == {"base.apk": Path(path).read_bytes()}
    on_screen = Image.open(io.BytesIO(phone.screenshot()))
    below_the_clock = (0, 200, *on_screen.size)
    saved = Image.open(tmp_path / "shot.png")
    assert saved.crop(below_the_clock).tobytes() == on_screen.crop(below_the_clock).tobytes()
    assert not phone.automation_running

    chain = json.loads(zipfile.ZipFile(tmp_path / "all.zip").read("evidence.json"))
    assert (chain["build_hash"], chain["files"]["screen.png"]) == (
        sha256(path),
        sha256(tmp_path / "shot.png"),
    )
    assert (chain["old_pids"], chain["pid"]) == ([old_pid], phone.android.processes.named(SHOP).pid)
    assert (chain["component"], chain["version_code"]) == (f"{SHOP}/.ProductActivity", 7)
    seal = re.search(r"Seal: (\w+)", done.stdout)[1]
    checks = ["--seal", seal, "--apk", path, "--picture", "shot.png"]
    assert server.cli("evidence", "verify", "all.zip", *checks, cwd=tmp_path).returncode == 0
    assert get(server, "evidence show", id=chain["evidence_id"])["seal"] == seal
    assert get(server, "evidence list", limit=1)["captures"][0]["evidence_id"] == chain["evidence_id"]


def test_an_install_that_is_refused_stops_at_step_1(capture, build, phone, times_run):
    assert_stopped(capture(apk=build("later", min_sdk=99)), "install", "INSTALL_FAILED")
    assert (times_run("pm install-commit"), times_run("am force-stop")) == (1, 0)


def test_a_process_that_survives_force_stop_stops_at_step_2(capture, phone):
    phone.launch(SHOP)
    phone.faults.survive_force_stop = True
    # The install ends the process, and Android starts a persistent app again at once.
    with whenever_the_shop(phone, starts=False, then=lambda _: phone.android.activities.ensure_process(SHOP)):
        answer = capture()
    assert_stopped(answer, "stop", "PROCESS_SURVIVED")
    assert answer.error["context"]["pids"] == [phone.android.processes.named(SHOP).pid]


def test_a_device_that_lists_no_processes_cannot_show_that_one_is_gone(capture, phone):
    phone.faults.answer("ps", "USER PID PPID NAME\n")
    assert_stopped(capture(), "install", "ADB_COMMAND", "undetermined")


@pytest.mark.parametrize("has_sha256sum", [True, False])
def test_success_that_keeps_the_old_apk_stops_at_step_3_with_both_hashes(
    capture, build, phone, has_sha256sum, times_run
):
    phone.faults.silent_install_failure = True
    if not has_sha256sum:
        phone.faults.answer("sha256sum", "/system/bin/sh: sha256sum: not found\n", 127)
    old = hashlib.sha256(phone.android.packages[SHOP].apks["base.apk"]).hexdigest()
    answer = capture()
    assert_stopped(answer, "hash", "BUILD_MISMATCH")
    assert f"built     sha256:{sha256(build())}\n  installed sha256:{old}" in answer.error["message"]
    assert (times_run("am force-stop"), times_run("am start")) == (1, 0)


@pytest.mark.slow
def test_each_split_is_compared(capture, build, phone, server, tmp_path):
    base, old, new = build(), build("old", split="config.en"), build("fixed", split="config.en")
    archive = tmp_path / "app.apks"
    archive.write_bytes(zipped({Path(path).name: Path(path).read_bytes() for path in (base, old)}))
    passed = capture(apk=str(archive), export_path=str(tmp_path / "e.zip"))
    listed = f"{sha256(base)}  base.apk\n{sha256(old)}  split_config.en.apk\n"
    assert passed["chain"]["build_hash"] == hashlib.sha256(listed.encode()).hexdigest()
    assert server.cli("evidence", "verify", passed["export_path"], "--apk", archive).returncode == 0

    phone.faults.silent_install_failure = True
    for apks, built in (([base, new], sha256(new)), ([base], None)):
        answer = capture(apk=apks)
        assert_stopped(answer, "hash", "BUILD_MISMATCH")
        differing = {"name": "split_config.en.apk", "built": built, "installed": sha256(old)}
        assert answer.error["context"]["apks"] == [differing]


def test_a_link_that_the_app_does_not_take_stops_at_step_4(capture):
    assert_stopped(capture(deeplink="shop://nowhere"), "launch", "LAUNCH_FAILED")
    assert_stopped(capture(activity="Missing"), "launch", "LAUNCH_FAILED")


@pytest.mark.slow
@pytest.mark.parametrize("interference", ["crash", "install"])
def test_what_happens_to_the_app_after_its_launch_is_noticed(capture, phone, background, interference):
    waiting = background(capture, route="id:order_count", timeout_ms=60_000)
    eventually(lambda: any(request.name == "dumpWindowHierarchy" for request in phone.requests))
    with phone.android.changing():
        if interference == "crash":
            phone.android.activities.crash(SHOP, "java.lang.IllegalStateException: at start")
        else:
            phone.android.packages[SHOP].installs += 1
            phone.launch(SHOP, ".AccountActivity")
    code = {"crash": "LAUNCH_FAILED", "install": "INSTALL_FAILED"}[interference]
    assert_stopped(waiting.result(), "launch", code)


@pytest.mark.parametrize(
    ("fault", "value", "code"),
    [
        ("secure_window", "empty", "CAPTURE_BLOCKED"),
        ("secure_window", "black", "CAPTURE_BLOCKED"),
        ("never_idle", True, "SCREEN_UNSTEADY"),
    ],
)
def test_a_screen_that_cannot_be_captured_is_undetermined(capture, phone, fault, value, code):
    setattr(phone.faults, fault, value)
    assert_stopped(capture(timeout_ms=0), "launch", code, "undetermined")


def test_a_window_of_another_process_stops_at_step_4(capture, server, phone):
    earlier = capture()["chain"]
    phone.faults.answer(
        "dumpsys window displays", stored(server, f"{earlier['files']['windows.txt']}.txt").decode()
    )
    phone.faults.answer("dumpsys window windows")
    answer = capture()
    assert_stopped(answer, "launch", "WRONG_PROCESS")
    assert answer.error["context"]["window_pid"] == earlier["pid"]


def test_no_other_command_can_bring_the_route_about(capture, session, background, times_run):
    waiting = background(capture, route="id:products", timeout_ms=700)
    eventually(lambda: times_run("am start"))
    session.do("action tap", ref="id:guest")
    assert_stopped(waiting.result(), "route", "WRONG_ROUTE")


def test_an_empty_tree_is_not_the_wrong_route(capture, phone):
    phone.faults.spoil_dumps("empty", 100)
    stopped = capture(timeout_ms=0)
    # Once a secret has been typed on the shared phone, there is not even a picture without a tree.
    step = "launch" if "secret" in stopped.error["message"] else "route"
    assert_stopped(stopped, step, "SCREEN_UNREADABLE", "undetermined")


def test_the_wrong_route_stops_at_step_5_and_saves_nothing(server, session, build, tmp_path):
    (tmp_path / "shot.png").write_bytes(b"from the last run")
    words = ["--apk", build(), "--route", "id:checkout_form", "--timeout-ms", "0", "-o", "shot.png"]
    done = server.cli("evidence", "capture", *words, "--export", "all.zip", cwd=tmp_path)
    assert done.returncode == 1
    assert f"ERR_WRONG_ROUTE: Step 5 of 5, route: {SHOP}/" in done.stdout
    assert "shot.png was there before, and is not evidence of this run" in done.stdout
    assert (tmp_path / "shot.png").read_bytes() == b"from the last run"
    assert not (tmp_path / "all.zip").exists()

    link = re.search(r"http\S+/evidence/ev-\w+/", done.stdout)[0]
    assert_stopped(get(server, "evidence show", id=link), "route", "WRONG_ROUTE")
    assert server.call("evidence export", id=link).code == "ERR_EVIDENCE_NOT_FOUND"
    page = server.request("GET", link.removeprefix(server.url)).text
    shown = Image.open(io.BytesIO(stored(server, re.search(r"pictures/(\w+\.png)", page)[1])))
    assert shown.getpixel((2, 1000)) == (0xB8, 0x1F, 0x34)


@pytest.mark.slow
@pytest.mark.alone
def test_bad_input_touches_nothing(capture, server, phone, tmp_path, times_run):
    (tmp_path / "cut.apk").write_bytes(b"PK\3\4")
    refused = {
        "ERR_INVALID_SELECTOR": [{"route": "^g1a1"}, {"route": "coords:1,1"}, {"route": "idd:x"}],
        "ERR_INVALID_APK": [{"package": f"{SHOP}.debug"}, {"apk": str(tmp_path / "cut.apk")}],
        "ERR_INVALID_URI": [{"deeplink": "no link"}],
        "ERR_INVALID_INTENT": [{"activity": "a b"}],
        "ERR_FILE_NOT_FOUND": [{"apk": str(tmp_path / "none.apk")}, {"output_path": "relative.png"}],
    }
    for code, cases in refused.items():
        assert [capture(**fields).code for fields in cases] == [code] * len(cases)
    assert times_run("pm install") == times_run("am force-stop") == 0
    assert server.cli("evidence", "capture", "--route", "id:x").returncode == 2


def test_a_secret_in_the_link_is_not_stored(capture, server):
    answer = capture(deeplink="shop://cart?token=hunter2hunter2", route="id:checkout")
    assert answer["verdict"] == "passed"
    assert "hunter2" not in get(server, "evidence show", id=answer["url"]).text


def test_the_dashboard_shows_the_chain(capture, build, open_page, server, phone, rig):
    page = open_page(server)
    page.goto("/evidence/")
    good = capture()
    page.locator(f"#{good['evidence_id']} a").click()
    expect(page.locator("#chain [data-outcome=passed]")).to_have_count(5)
    chain = good["chain"]
    for bound in (sha256(build()), *chain["files"].values(), good["seal"], str(chain["pid"]), "id:email"):
        expect(page.locator("#bound")).to_contain_text(bound)
    expect(page.locator("#bound")).to_contain_text("Password fields and secrets are blacked out")
    page.get_by_role("button", name="Pin").click()
    expect(page.get_by_role("button", name="Pinned")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert zipfile.ZipFile(download.value.path()).read("screen.png") == stored(server, good["file"])
    assert faults_of(page) == []

    phone.faults.silent_install_failure = True
    page.goto(capture(apk=build("newer"), route='text:"<img src=x>"')["url"])
    expect(page.locator("#verdict")).to_have_text("Failed: not evidence")
    for digest in (sha256(build()), sha256(build("newer"))):
        expect(page.locator("#chain [data-outcome=failed]")).to_contain_text(digest)
    expect(page.locator("#bound")).to_contain_text("<img src=x>")
    expect(page.get_by_role("link", name="Export")).to_have_count(0)

    page.goto("/evidence/")
    rig.adb.disconnect(rig.serial)
    try:
        server.wait_for_device(rig.serial, None)
        for route, target in (("id:by_session", []), ("id:by_device", ["--device", rig.serial])):
            gone = server.cli("evidence", "capture", "--apk", build(), "--route", route, *target)
            assert (gone.returncode, "Verdict: undetermined" in gone.stdout) == (3, True), gone.stdout
            key = re.search(r"ev-[0-9a-f]{10}", gone.stdout)[0]
            newest = page.locator("#captures tbody tr").first
            expect(newest).to_have_id(key)
            expect(newest).to_contain_text("Undetermined at install")
            assert get(server, "evidence show", id=key).code == "ERR_DEVICE_OFFLINE"
        assert capture(serial="never-seen").exit_code == 3
        expect(newest).to_contain_text(re.compile("Undetermined at install.*never-seen", re.S))
    finally:
        rig.adb.connect(int(rig.serial.rpartition(":")[2]))
        server.wait_for_device(rig.serial)
