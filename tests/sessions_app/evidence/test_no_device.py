"""A server that has no device, and a stand-in for the SDK's emulator."""

import os
import signal
from contextlib import suppress

import pytest

from tests.sessions_app.device_setup.test_emulators import _lab, is_alive  # noqa: F401
from tests.sessions_app.spans.test_spans import OPEN_CART
from tests.support.scenes import SHOP
from tests.support.server import eventually
from tests.traces.support import get

# The last of an emulator's ports, which the other tests of emulators do not reach.
SERIAL = "emulator-5584"


@pytest.fixture
def lab(_lab):  # noqa: F811
    (_lab.home / "emulator.log").write_text("")
    yield _lab
    for pid in _lab.pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        eventually(lambda pid=pid: not is_alive(pid))
    eventually(lambda: all(each["state"] != "device" for each in _lab.server.call("device list")["devices"]))


def assert_undetermined(answer, cause):
    assert (answer.code, answer["verdict"], answer.exit_code) == ("ERR_DEVICE_OFFLINE", "undetermined", 3)
    assert cause in answer.error["message"]


def test_with_no_device_and_no_emulator_it_is_undetermined(lab, build, tmp_path):
    words = ["--apk", build(), "--route", "id:email", "-o", tmp_path / "shot.png"]
    done = lab.server.cli("evidence", "capture", *words)
    assert (done.returncode, (tmp_path / "shot.png").exists()) == (3, False)
    assert "No device is attached" in done.stdout

    def capture(**fields):
        return lab.server.call("evidence capture", **{"apk": build(), "route": "id:email"} | fields)

    def measure(**fields):
        return lab.server.call("measure span", span="OpenCart", **OPEN_CART | fields)

    assert_undetermined(capture(boot="Pixle"), "There is no AVD 'Pixle'")
    assert_undetermined(capture(boot="Pixel", serial="R58M123"), "'R58M123' is not attached")
    assert_undetermined(measure(), "No device is attached")
    assert_undetermined(measure(boot=True), "There are 3 AVDs")
    assert capture(boot="Pixel", apk=str(tmp_path / "none.apk")).code == "ERR_FILE_NOT_FOUND"
    assert measure(avd="Pixel", pattern="(").code == "ERR_INVALID_SPAN_PATTERN"
    assert lab.pids == []
    assert_undetermined(capture(boot="No_image"), "Broken AVD system path")
    assert_undetermined(capture(boot="Never_boots", serial=SERIAL, boot_timeout_ms=200), "deadline")
    assert not any(map(is_alive, lab.pids))


def test_boot_starts_an_emulator_only_if_there_is_no_device_and_gc_spares_a_pin(lab, build):
    server = lab.server
    fields = {"apk": build(), "route": "id:checkout", "deeplink": "shop://cart", "boot": "Pixel"}
    pinned = server.call("evidence capture", serial=SERIAL, **fields)
    assert (pinned["verdict"], pinned["chain"]["device"]["serial"]) == ("passed", SERIAL)
    other = server.call(
        "evidence capture", **fields | {"route": "id:add_to_cart", "deeplink": "shop://product/1"}
    )
    assert (other["verdict"], len(lab.pids)) == ("passed", 1)

    server.call("evidence pin", id=pinned["url"])
    server.call("gc")
    assert server.call("artifact get", file=other["file"]).status == 200
    server.call("gc", keep_days=0)
    assert [each["evidence_id"] for each in get(server, "evidence list")["captures"]] == [
        pinned["evidence_id"]
    ]
    assert server.call("artifact get", file=other["file"]).code == "ERR_FILE_NOT_FOUND"
    assert server.call("evidence export", id=pinned["evidence_id"])["seal"] == pinned["seal"]


def test_a_measurement_boots_one_too_and_outlives_gc(lab):
    fields = {"span": "OpenCart", "app_id": SHOP, "runs": 1, "serial": SERIAL, "boot": True, "avd": "Pixel"}
    answer = lab.server.call("measure span", **fields, **OPEN_CART)
    assert answer.code is None, answer.text
    lab.server.call("gc", keep_days=0)
    assert get(lab.server, "measure list")["measurements"] == [answer["measurement"]]
    assert answer["measurement"]["serial"] == SERIAL
