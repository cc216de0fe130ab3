"""Two ways to watch a mirror: the real player in Chromium, and a bare websocket that does as it is told."""

import io
import json
import struct
import threading
import time
import zipfile
from contextlib import contextmanager

import av
import pytest
from websockets.sync.client import connect

from tests.devices.virtual.hooks import on_call
from tests.support.server import eventually

PORTRAIT = {"width": 1080, "height": 2400, "rotation": 0}
SHOP = "dev.agentweb.shop"


def scrcpy_jar(version="3.3.3"):
    """All that agentweb or the virtual phone reads of the real one."""
    jar = io.BytesIO()
    with zipfile.ZipFile(jar, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "classes.dex", f"dex\n035\0The server version ({version}) does not match the client ("
        )
    return jar.getvalue()


def device_id(rig):
    rig.server.wait_for_device(rig.serial)
    return rig.server.rows("select id from devices_device where serial = ?", rig.serial)[0]["id"]


def mirror_steps(session):
    return session.server.rows(
        "select step.* from traces_step step join sessions_app_session session using (trace_id) "
        "where session.id = ? and command like 'mirror %' order by step.id",
        session.id,
    )


@contextmanager
def holding_back(phone, name):
    """Each call of this name waits until the block ends. The event is set when the first arrives."""
    arrived, released = threading.Event(), threading.Event()

    def hold():
        arrived.set()
        released.wait()

    with pytest.MonkeyPatch.context() as monkeypatch:
        on_call(monkeypatch, phone, name, hold)
        try:
            yield arrived
        finally:
            released.set()


_MOUNT = """async (target) => {
  const assets = document.querySelector("link[rel=icon]").href;
  const sheet = document.createElement("link");
  Object.assign(sheet, { rel: "stylesheet", href: new URL("css/mirror.css", assets) });
  await new Promise((loaded) => document.head.replaceChildren(Object.assign(sheet, { onload: loaded })));
  const container = Object.assign(document.createElement("div"), { id: "container" });
  Object.assign(container.style, { width: "70vw", height: "90vh" });
  document.body.replaceChildren(container, Object.assign(document.createElement("button"), { id: "after" }));
  const { Mirror } = await import(new URL("js/mirror/mirror.js", assets));
  window.mirror = new Mirror(container, target);
  window.heard = { status: [], frame: [], refused: [], hover: [], pick: [] };
  for (const name in heard) mirror.addEventListener(name, ({ detail }) => heard[name].push(detail));

  // Read through a copy, since a canvas that is read often loses its acceleration.
  const copy = new OffscreenCanvas(16, 1).getContext("2d", { willReadFrequently: true });
  window.colorsAt = (points) => {
    const { canvas } = mirror, { width, height } = heard.frame.at(-1);
    copy.clearRect(0, 0, 16, 1);
    points.forEach(([x, y], index) => copy.drawImage(canvas,
      Math.floor(x * canvas.width / width), Math.floor(y * canvas.height / height), 1, 1, index, 0, 1, 1));
    const { data } = copy.getImageData(0, 0, 16, 1);
    return points.map((_, index) => [...data.slice(4 * index, 4 * index + 4)]);
  };
  window.animationNumber = () => colorsAt(Array.from({ length: 16 }, (_, bit) => [33 + 67 * bit, 1833]))
    .reduce((number, [red]) => 2 * number + (red > 127), 0);
}"""


def frames_behind(number, fps, at=None):
    """How far a picture of the virtual phone's animation is behind the clock."""
    return (int((at or time.time()) * fps) - number) % (1 << 16)


def number_in(message):
    """The animation's number in the last picture of a message that starts with a key frame."""
    decoder = av.CodecContext.create("mjpeg" if message["codec"] == "jpeg" else "h264", "r")
    data = io.BytesIO(message["data"])
    frames = [frame for size in message["sizes"] for frame in decoder.decode(av.Packet(data.read(size)))]
    picture = frames[-1].to_image().convert("L").resize((1080, 2400))
    return sum((picture.getpixel((33 + 67 * bit, 1833)) > 127) << (15 - bit) for bit in range(16))


class Player:
    """The player alone, on a page that has the server's own origin and content policy."""

    def __init__(self, page, device, session=None):
        self.page = page
        page.goto("/no-such-page")
        page.evaluate(_MOUNT, {"deviceId": device, "sessionId": session and session.id})

    def heard(self, event):
        return self.page.evaluate("(event) => heard[event]", event)

    def last(self, event):
        return self.page.evaluate("(event) => heard[event].at(-1)", event) or {}

    def wait_for(self, event, **wanted):
        try:
            return eventually(lambda: (last := self.last(event)) and wanted.items() <= last.items() and last)
        except AssertionError:
            raise AssertionError(f"No {event} with {wanted}: {self.heard(event)[-5:]}") from None

    def color_at(self, x, y):
        return self.page.evaluate("(point) => colorsAt([point])[0]", [x, y])

    def shows(self, color, x, y):
        return all(abs(a - b) <= 16 for a, b in zip(self.color_at(x, y), (*color[:3], 255), strict=True))

    def animation_number(self):
        return self.page.evaluate("animationNumber()")

    def on_page(self, x, y):
        box, display = self.page.locator("canvas").bounding_box(), self.last("frame")
        return box["x"] + x * box["width"] / display["width"], box["y"] + y * box["height"] / display[
            "height"
        ]

    def move(self, x, y, **options):
        self.page.mouse.move(*self.on_page(x, y), **options)

    def click(self, x, y, **options):
        self.page.mouse.click(*self.on_page(x, y), **options)


class Socket:
    def __init__(self, server, device, *, h264=True, session=None, **options):
        query = f"h264={int(h264)}" + (f"&session={session.id}" if session else "")
        self.connection = connect(
            f"{server.url.replace('http', 'ws')}/devices/{device}/mirror/?{query}",
            **{"additional_headers": {"Authorization": f"Bearer {server.token}"}} | options,
            max_size=None,
            proxy=None,
            close_timeout=1,
        )

    def __enter__(self):
        self.connection.__enter__()
        return self

    def __exit__(self, *_exception):
        self.connection.close()

    def send(self, **message):
        self.connection.send(json.dumps(message))

    def input(self, command, *, is_live=False, **fields):
        self.send(type="input", command=command, fields=fields, is_live=is_live)

    def receive(self, *, acknowledge=True, timeout=20):
        """The next message. Frames come as one of the type `frames`."""
        data = self.connection.recv(timeout)
        if isinstance(data, str):
            return json.loads(data)
        end = 4 + struct.unpack_from(">I", data)[0]
        header = json.loads(data[4:end])
        if acknowledge:
            self.send(type="ack", number=header["number"])
        return {"type": "frames", "data": data[end:], **header}

    def wait_for(self, kind, *, acknowledge=True, **wanted):
        give_up_at = time.monotonic() + 20
        while not (
            {"type": kind, **wanted}.items() <= (message := self.receive(acknowledge=acknowledge)).items()
        ):
            assert time.monotonic() < give_up_at, f"No {kind} with {wanted}."
        return message
