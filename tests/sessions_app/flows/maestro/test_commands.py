"""Each of Maestro's commands on the phone that takes time, by what the phone received."""

import json
import re
from itertools import groupby

import pytest
from PIL import Image

from sessions_app.flows.maestro.reader import CATALOGUE
from tests.agentweb.accounts.receiver import listening
from tests.sessions_app.flows.support import keys_pressed, passes, run, written
from tests.support.scenes import SHOP, button, calls, label, screen, tapped, view
from tests.traces.support import unique

pytestmark = pytest.mark.timeout(600)

HEAD = f"appId: {SHOP}\n---\n"
BACK, ENTER, BACKSPACE = 4, 66, 67

TYPING = """
- launchApp
- tapOn: Email
- inputText: No
- inputText: 012
- eraseText: 1
- copyTextFrom: {id: email, focused: true}
- assertTrue: ${maestro.copiedText === 'No01'}
- setClipboard: \\${at}-${1 + 1}
- pasteText
- inputRandomText: 3
- inputRandomNumber: {length: 2}
- inputRandomEmail
- inputRandomPersonName
- inputRandomCityName
- inputRandomCountryName
- inputRandomColorName
- tapOn: {id: password}
- inputText: ${PASSWORD}
- hideKeyboard
- hideKeyboard
- tapOn: {id: password}
- pressKey: enter
- extendedWaitUntil: {visible: Products, notVisible: {id: sign_in}, timeout: 60_000}
"""
TOUCHING = """
- tapOn: {text: Add, index: 1, repeat: 2, delay: 10}
- extendedWaitUntil: {notVisible: .*added.*, timeout: 60000}
- waitForAnimationToEnd
- longPressOn: {text: Products, point: "0%,50%"}
- tapOn: {text: Products, point: "10,20", retryTapIfNoChange: true, waitToSettleTimeoutMs: 30000}
- tapOn: {point: "50%,7%"}
# A busy machine may be too slow for a double tap, which the step then reports.
- doubleTapOn: {text: Products, optional: true}
- swipe: {direction: LEFT, duration: 200}
- swipe: {from: Products, direction: RIGHT}
- swipe: {start: "100, 900", end: "20%,40%"}
- scroll
- assertNotVisible: Amber Mug
- scrollUntilVisible: {element: Amber Mug, direction: UP, speed: 60, centerElement: false, timeout: 100000}
- openLink: {link: "shop://product/2", autoVerify: true}
- assertVisible: Ships tomorrow 🚚
- back
"""
SETTING = """
- launchApp: {clearState: true, clearKeychain: true, arguments: {n: 7, beta: true, rate: 0.5, code: "007"}}
- setPermissions: {permissions: {all: allow, camera: deny, photos: limited}}
- launchApp: {stopApp: false, permissions: {notifications: allow}}
- killApp
- stopApp
- clearState
- clearKeychain
- setAirplaneMode: enabled
- toggleAirplaneMode
- assertLightMode
- setDarkMode: enabled
- assertDarkMode
- toggleDarkMode
- setOrientation: LANDSCAPE_RIGHT
- setLocation: {latitude: 52.5, longitude: -13.4}
- travel: {points: ["0,0", "0.001, 0.002"], speed: 240}
"""
FILING = """
- addMedia: [photo.png]
- startRecording: ${MAESTRO_OUT}/clip
- takeScreenshot: ${MAESTRO_OUT}/whole-${1 + 1}
- takeScreenshot: {path: "${MAESTRO_OUT}/pay", cropOn: Pay}
- assertScreenshot: {path: "${MAESTRO_OUT}/pay", cropOn: Pay, thresholdPercentage: 100}
- stopRecording
- startRecording: ${MAESTRO_OUT}/unstopped
- evalScript: ${output.name = 'photo'}
- assertScreenshot: {path: "${output.name}", cropOn: Pay}
"""


@pytest.fixture
def timed(phone):
    phone.take_time(18)
    return phone


def states(reply, part="steps"):
    return [(step["statement"], step["verdict"]) for step in reply[part]]


def shell_lines(phone, *starts):
    return [each.name for each in phone.requests if each.kind == "shell" and each.name.startswith(starts)]


def test_these_flows_have_every_command():
    assert set(re.findall(r"^- (\w+)", TYPING + TOUCHING + SETTING + FILING, re.MULTILINE)) == set(CATALOGUE)


def test_typing_and_touching(session, timed):
    password = unique("Quince")

    ran = passes(session, HEAD + TYPING, ".yaml", env=[f"PASSWORD={password}"])

    typed = r"No01\$\{at\}-2[a-z]{3}[1-9]\d[a-z.]+@example\.com[A-Z]\w+ ([A-Z][a-z]+){3}"
    assert re.fullmatch(typed, timed.signed_in_as)
    assert password in [each.text for each in timed.inputs]
    assert password not in ran.text
    assert (keys_pressed(timed), timed.clipboard) == ([BACKSPACE, BACK, ENTER], None)
    timed.clear_records()

    passes(session, HEAD + TOUCHING, ".yml")

    assert timed.cart == {"Ocean Lamp": 2}
    taps = [each for each in timed.inputs if each.kind == "tap"][2:]
    left, top = taps[0].x, taps[1].y - 20
    assert [(each.x, each.y) for each in taps[1:4]] == [(left + 10, top + 20)] * 2 + [(540, 168)]
    assert (len(taps), taps[0].hold_ms, (taps[4].x, taps[4].y)) == (6, 3000, (taps[5].x, taps[5].y))
    strokes = [(each.x, each.y, each.end_x, each.end_y) for each in timed.inputs if each.kind == "swipe"]
    assert strokes[:4] == [
        (972, 1200, 108, 1200),
        (taps[4].x, taps[4].y, 972, taps[4].y),
        (100, 900, 216, 960),
        (540, 1200, 540, 240),
    ]
    assert set(strokes[4:]) == {(540, 1200, 540, 2160)}
    assert f"shop://product/2 -p {SHOP}" in shell_lines(timed, "am start")[0]
    assert timed.foreground.endswith("CatalogActivity")


def test_apps_and_settings(session, timed):
    passes(session, HEAD + SETTING, ".yaml")

    sent = shell_lines(timed, "am start", "am kill", "am force-stop", "pm clear", "pm grant", "pm revoke")
    verbs = ["clear", "grant", "start", "revoke", "start", "kill", "force-stop", "clear"]
    # Android kills an app only once it has stopped, so that is asked more than once.
    assert [verb for verb, _ in groupby(line.split()[1] for line in sent)] == verbs
    assert "--ei n 7 --ez beta true --ed rate 0.5 --es code 007" in sent[2]
    switched = " ".join(shell_lines(timed, "cmd connectivity", "cmd uimode", "settings put", "appops set"))
    assert re.search("mode enable.*mode disable.*night yes.*night no.*user_rotation 3", switched)
    places = re.findall(r"location gps --location (\S+)", switched)
    assert places == ["52.5,-13.4", "0,0", "0.0005,0.001", "0.001,0.002"]
    assert timed.unknown_commands == []


def test_all_permissions_are_meant_in_any_letter_case(session, phone):
    session.do("system permissions grant", package=SHOP, permission="CAMERA")

    passes(session, HEAD + "- setPermissions: {permissions: {ALL: deny}}", ".yaml")

    assert "CAMERA denied" in session.text("system permissions list", package=SHOP)


def test_files_travel_both_ways_and_a_recording_ends_with_a_flow_that_fails(server, timed, tmp_path):
    timed.show(screen(button("Pay")))
    (tmp_path / "flows").mkdir()
    Image.new("RGB", (1000, 140), "red").save(tmp_path / "flows" / "photo.png")
    written(tmp_path / "flows", a_yaml=HEAD + FILING)

    ran = server.cli("task", "run", "flows/a.yaml", "--json", env={"MAESTRO_OUT": "out"}, cwd=tmp_path)

    reply = json.loads(ran.stdout)
    assert [verdict for _, verdict in states(reply)] == ["passed"] * 8 + ["failed"], reply["error"]
    assert "differs from flows/photo.png" in reply["error"]["message"]
    saved = {path.name: path for path in (tmp_path / "out").iterdir()}
    assert sorted(saved) == ["clip.mp4", "pay.png", "unstopped.mp4", "whole-2.png"]
    assert [Image.open(saved[name]).size for name in ("whole-2.png", "pay.png")] == [
        (1080, 2400),
        (1000, 140),
    ]
    assert list(timed.android.media) == ["/storage/emulated/0/Pictures/photo.png"]
    on_phone = timed.android.files.find("/sdcard/Pictures/photo.png").data
    assert on_phone == (tmp_path / "flows" / "photo.png").read_bytes()


@pytest.mark.slow
def test_update_writes_the_baseline_of_an_assertion_beside_its_flow(server, phone, tmp_path):
    phone.show(screen(button("Pay")))
    (tmp_path / "flows").mkdir()
    written(tmp_path / "flows", a_yaml=HEAD + "- assertScreenshot: {path: pay, cropOn: Pay}")

    runs = [server.cli("task", "run", "flows/a.yaml", *more, cwd=tmp_path) for more in ([], ["--update"], [])]

    assert [ran.returncode for ran in runs] == [3, 0, 0], runs
    with Image.open(tmp_path / "flows" / "pay.png") as baseline:
        assert baseline.size == (1000, 140)


BLOCKS = """appId: a.b
env: {KEY: Volume Up}
onFlowStart: [runScript: {file: count.js, env: {FROM: 0}}]
onFlowComplete: [tapOn: Done]
---
- runFlow: {file: part.yaml, env: {KEY: Escape, NAME: One}}
- pressKey: ${KEY}
- runFlow: {when: {platform: iOS, visible: "${ONLY_ON_IOS}"}, commands: [back]}
- runFlow: {when: {visible: Done, notVisible: Gone, true: "${FROM === undefined}"}, commands: [tapOn: Two]}
- repeat:
    while: {true: "${output.count < 2}"}
    commands: [evalScript: "${output.count++}", tapOn: One]
- retry:
    maxRetries: 9
    commands: [tapOn: Two, assertTrue: "${++output.count > 4}"]
- extendedWaitUntil: {visible: {text: Gone, optional: true}, timeout: 1}
- retry: {commands: [{runScript: {file: broken.js, optional: true}}]}
- back
"""
PARTS = {
    "part.yaml": "appId: a.b\nenv: {KEY: Tab}\nonFlowComplete: [pressKey: '${KEY}']\n---\n- tapOn: ${NAME}",
    "count.js": "output.count = Number(FROM);\nconsole.log('from', FROM);",
    "broken.js": "\noutput.nothing.more = 1;",
}
BUTTONS = [
    button(word, (40, 400 + 200 * at, 1040, 540 + 200 * at)) for at, word in enumerate(["One", "Two", "Done"])
]


@pytest.mark.slow
def test_blocks_hooks_and_variables(session, phone):
    phone.show(screen(*BUTTONS))
    script = BLOCKS.replace("tapOn: One", "tapOn: {text: One, waitToSettleTimeoutMs: 0}")

    ran = run(session, script, ".yaml", includes=PARTS)

    assert tapped(phone) == ["One", "Two", "One", "One", "Two", "Two", "Two", "Done"]
    assert keys_pressed(phone) == [61, 24]
    assert ran["setup"][-1]["detail"] == "from 0"
    verdicts = [verdict for _, verdict in states(ran)]
    assert [verdicts.count(each) for each in ("skipped", "retried", "failed")] == [3, 2, 1]
    assert (ran.exit_code, "broken.js:2:" in ran.error["message"]) == (1, True)


def test_what_maestro_would_pass_blindly_does_not_pass(session, phone):
    sheet = view((0, 300, 1080, 1200), label("Offer", (40, 400, 1040, 540)), clickable=True, drawing_order=2)
    phone.show(screen(button("Pay", drawing_order=1), sheet))
    wait_out = "- extendedWaitUntil: {visible: Offer}\n"

    undefined = run(session, HEAD + wait_out + "- assertNotVisible: ${ERROR}", ".yaml")
    covered = run(session, HEAD + "- tapOn: {text: Pay, optional: true}", ".yaml")
    phone.sleep()
    asleep = run(
        session, HEAD + "- extendedWaitUntil: {notVisible: Pay, timeout: 1, optional: true}", ".yaml"
    )

    assert (undefined.exit_code, "Pass -e ERROR=VALUE" in undefined.error["remediation"]) == (1, True)
    assert (covered["steps"][0]["verdict"], "cover" in covered["steps"][0]["detail"]) == ("skipped", True)
    assert (asleep["verdict"], calls(phone, "click")) == ("undetermined", [])


def test_http_reaches_any_host_for_the_local_owner_and_none_unbidden_in_a_team(rig, session):
    with listening() as got:
        ran = run(session, HEAD + "- assertTrue: ${http.get(URL).ok}", ".yaml", env=[f"URL={got.address}"])

    assert (ran["verdict"], len(got.messages)) == (("failed", 0) if rig.team else ("passed", 1))
    assert not rig.team or "AGENTWEB_SCRIPT_HOSTS" in ran.error["remediation"]
