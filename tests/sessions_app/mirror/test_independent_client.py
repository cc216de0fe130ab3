"""The virtual phone's scrcpy server against a client that is not ours, so that no mistake is shared."""

import base64
import io
import json
import subprocess
import threading

import av
import pytest
from PIL import Image

from devices.virtual import VirtualPhone
from tests.sessions_app.mirror.support import SHOP, scrcpy_jar
from tests.support.adb import AdbServer
from tests.support.needs import ROOT, missing, program
from tests.support.server import eventually

DOWN, UP = 0, 1
BACKSPACE = 67
VIDEO = {"videoWidth": 360, "videoHeight": 800}


class Client:
    """Tango's client, from npm. What it takes for video is decoded here, by FFmpeg."""

    def __init__(self, process):
        self.heard, self.pictures = [], []
        self._process = process
        threading.Thread(target=self._read, daemon=True).start()

    def call(self, method, argument=None):
        print(json.dumps([method, argument]), file=self._process.stdin, flush=True)

    def tap(self, x, y):
        for action in (DOWN, UP):
            finger = {"action": action, "pointerId": -2, "pressure": 1 - action, "actionButton": 0}
            self.call("injectTouch", finger | position(x, y))

    def _read(self):
        decoder, config = av.CodecContext.create("h264", "r"), b""
        for message in map(json.loads, self._process.stdout):
            data = base64.b64decode(message.pop("data", ""))
            self.heard.append(message)
            if message["type"] == "configuration":
                config = data
            elif message["type"] == "data":
                packet = av.Packet(config + data if message["keyframe"] else data)
                self.pictures += [frame.to_image() for frame in decoder.decode(packet)]


def position(x, y):
    return {"pointerX": x // 3, "pointerY": y // 3, "buttons": 0, **VIDEO}


def shows_the_phone(client, phone):
    real, shown = Image.open(io.BytesIO(phone.screenshot())).convert("RGB"), client.pictures[-1]
    pairs = zip(real.resize((4, 8)).tobytes(), shown.resize((4, 8)).tobytes(), strict=True)
    return all(abs(a - b) <= 8 for a, b in pairs)


@pytest.fixture
def phone():
    with VirtualPhone() as phone:
        yield phone
        assert not phone.unknown_commands


@pytest.fixture
def client(phone, tmp_path):
    if not (ROOT / ".ci/node_modules/@yume-chan/adb-scrcpy").is_dir():
        missing("Tango's scrcpy client", "Install it: npm ci --prefix .ci")
    (jar := tmp_path / "scrcpy-server").write_bytes(scrcpy_jar())
    with AdbServer() as adb:
        serial = adb.connect(phone.listen())
        command = [program("node"), ROOT / ".ci/scrcpy-client.js", str(adb.port), serial, jar]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            client = Client(process)
            try:
                eventually(lambda: client.pictures or process.poll() is not None)
                yield client
            finally:
                process.kill()


def test_it_decodes_the_video_and_each_control_message_that_we_use_has_its_effect(client, phone):
    metadata, configuration, first = client.heard[:3]
    assert (metadata["deviceName"], metadata["codec"]) == ("Virtual Phone", int.from_bytes(b"h264"))
    assert {(each["width"], each["height"]) for each in (metadata, configuration)} == {(360, 800)}
    assert first["keyframe"]
    eventually(lambda: shows_the_phone(client, phone))

    client.tap(*phone.elements("icon")[0].bounds.center)
    eventually(lambda: phone.foreground.startswith(SHOP))
    eventually(lambda: shows_the_phone(client, phone))

    client.tap(*phone.elements("email")[0].bounds.center)
    # It returns only when the server has acknowledged it, so the rest would never be sent.
    client.call("setClipboard", {"sequence": 1, "paste": True, "content": "zoë"})
    client.call("injectText", "@xy")
    for action in (DOWN, UP):
        client.call("injectKeyCode", {"action": action, "keyCode": BACKSPACE, "repeat": 0, "metaState": 0})
    eventually(lambda: phone.field_value("email") == "zoë@x")

    phone.launch(SHOP, ".CatalogActivity")
    row = phone.elements("product")[3]
    client.call("injectScroll", {"scrollX": 0, "scrollY": -1, **position(300, 1500)})
    [moved] = eventually(
        lambda: [r for r in phone.elements("product") if r.texts == row.texts and r.bounds != row.bounds]
    )
    # One notch is 64 dp.
    assert row.bounds.top - moved.bounds.top == pytest.approx(168, abs=2)

    client.call("resetVideo")
    eventually(lambda: sum(message["type"] == "configuration" for message in client.heard) == 2)
    client.call("rotateDevice")
    eventually(lambda: client.pictures[-1].size == (800, 360) and shows_the_phone(client, phone))
    assert (client.heard[-1]["width"], client.heard[-1]["height"]) == (800, 360)
