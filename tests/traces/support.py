import io
import json
import secrets
import string
import zipfile
from urllib.parse import urlencode

from PIL import Image

from tests.support.scenes import SHOP
from tests.support.server import SPECS, eventually


def get(server, command, *, as_text=False, **fields):
    """A command whose fields go in the query."""
    headers = {"Accept": "text/plain"} if as_text else {}
    return server.request("GET", f"/api/v1{SPECS[command]['route']}?{urlencode(fields)}", headers=headers)


def unique(word):
    """The inbox is shared with other tests, so each needs a failure or a label of its own."""
    # No digits in a row: a PIN that an earlier test typed is masked for good, even inside a word.
    ending = "".join(map(secrets.choice, ["abcdef", string.digits] * 4))
    return f"{word}-{ending}"


def stored(server, name):
    answer = server.call("artifact get", file=name)
    assert answer.status == 200, answer.text
    return answer.body


def picture(server, name):
    return Image.open(io.BytesIO(stored(server, name))).convert("RGB")


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def zipped(path, contents):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in contents.items():
            packed.writestr(name, content)
    return str(path)


def events_of(archive):
    return [json.loads(line) for line in archive["events.ndjson"].splitlines()]


def finished_bundle(server, url):
    return eventually(lambda: (shown := get(server, "failure show", id=url))["bundle"]["complete"] and shown)


def detail(server, trace_id, step):
    return get(server, "trace show", id=trace_id, step=step)["detail"]


def framed(server, trace_id, step):
    """A step's detail once its frames are there, which is after its reply."""

    def has_frames():
        found = detail(server, trace_id, step)
        needs_before = found["before_dump_file"] and not found["before_frame_file"]
        return found["after_frame_file"] and not needs_before and found

    return eventually(has_frames)


def fail(session, text=None):
    failed = session("expect text", text=text or unique("Unicorn"), timeout_ms=1)
    assert failed.code == "ERR_EXPECTATION_FAILED", failed.text
    return failed


def crash(session, phone):
    phone.launch(SHOP, ".AccountActivity")
    tapped = session.do("action tap", ref="id:crash", settle=True)
    return tapped if "crashes" in tapped.json else eventually(lambda: _with_crashes(session))


def _with_crashes(session):
    answer = session.do("app current")
    return "crashes" in answer.json and answer


def shop_as_guest(session, label=None, product="Ocean Lamp"):
    """Traces a journey by refs that passes if a lamp ends up in the cart. Returns `trace stop`'s reply."""
    session.do("app reset", package=SHOP)
    session.do("trace start", label=label)
    session.do("app launch", package=SHOP, settle=True)
    session.do("action tap", ref=session.ref_of(label="Continue as guest"), settle=True)
    elements = session.do("ui snapshot")["elements"]
    row = next(at for at, element in enumerate(elements) if element["label"] == product)
    session.do("action tap", ref=elements[row + 1]["ref"], settle=True)
    session.do("action tap", ref="id:cart", settle=True)
    session("expect text", text="Ocean Lamp", timeout_ms=200)
    return session.do("trace stop")
