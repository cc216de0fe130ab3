import base64
import gzip
import html
import io
import json
import string
import zipfile
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentweb.core.redaction import MASK, redact_json, redact_text
from devices.screen import read_screen
from tests.support.scenes import SHOP, button, label, screen, view
from tests.support.server import Session, eventually
from tests.traces.support import detail, fail, finished_bundle, picture, stored
from traces.masking import Secrets

MARKER = "Zq7<&'marker-pw"
FORMS = [MARKER, html.escape(MARKER), quote(MARKER, safe=""), json.dumps(MARKER)[1:-1], "marker-pw"]
ECHO = (40, 200, 1040, 300)


def opened(content):
    """The bytes, and those of whatever is packed or encoded in them."""
    yield content
    if content[:2] == b"\x1f\x8b":
        yield from opened(gzip.decompress(content))
    elif content[:2] == b"PK":
        with zipfile.ZipFile(io.BytesIO(content)) as packed:
            for name in packed.namelist():
                yield from opened(packed.read(name))


def has_marker(content):
    return any(form.lower().encode() in part.lower() for part in opened(content) for form in FORMS)


def test_a_password_that_the_app_echoes_is_found_nowhere(own_rig, open_page):
    server, phone = own_rig.server.start(), own_rig.phone
    server.wait_for_device(own_rig.serial)
    session = server.open_session(own_rig.serial)
    page, broadcast = open_page(server), []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: broadcast.append(frame)))
    page.goto(f"/sessions/{session.id}/")
    page.get_by_role("tab", name="Logcat").click()
    trace_id = session.do("trace start", label="sign in")["trace_id"]
    session.do("app launch", package=SHOP)

    session.do("action set-text", ref="id:password", text=MARKER, settle=True)
    phone.log(f"signing in with {MARKER} at /login?next={quote(MARKER, safe='')}", level="E")
    phone.show(screen(label(f"Wrong password: {MARKER}", ECHO), button(MARKER.upper(), content_desc=MARKER)))
    assert MARKER in session.text("ui snapshot")
    ref = session.ref_of(role="button")
    for _ in range(5):
        session.do("ui snapshot", diff=True)
    session.do("action tap", ref=ref, settle=True)
    session.do("expect text", text=MARKER)
    session("action tap", ref=f'text:"{MARKER} again"', timeout_ms=0)
    session.do("ui get", ref="text-contains:Wrong")
    bundle = finished_bundle(server, fail(session, "Welcome")["url"])["bundle"]
    server.call("failure comment", id=bundle["bundle_id"], text=f"I typed {MARKER}")
    for command in ("ui ground", "artifact save-snapshot", "artifact logs", "artifact bundle"):
        session.do(command)
    screenshot = session.do("ui screenshot")["file"]
    page.get_by_role("log").get_by_text(f"signing in with {MASK}").wait_for()
    page.get_by_role("listbox", name="Elements").get_by_text(f"Wrong password: {MASK}").wait_for()
    session.do("trace stop")
    for wanted in ("markdown", "html", "archive", "bundle"):
        assert not has_marker(
            stored(server, server.call("trace export", id=bundle["bundle_id"], format=wanted)["file"])
        )

    assert not has_marker(json.dumps([frame for frame in broadcast if isinstance(frame, str)]).encode())
    assert f"signing in with {MASK}".encode() in stored(server, bundle["log_file"])
    for name in (bundle["screenshot_file"], screenshot):
        assert picture(server, name).crop(ECHO).getbbox() is None
    frame = picture(server, detail(server, trace_id, 2)["after_frame_file"])
    phone.launch(SHOP)
    x, y = (round(at * frame.width / 1080) for at in phone.elements("password")[0].bounds.center)
    assert max(frame.getpixel((x, y))) < 16

    # The restart forgets the password, and the device's log still has it.
    page.close()
    server.stop()
    server.start().wait_for_device(own_rig.serial)
    again = Session(server, session.id)
    assert again("expect gone", ref=ref, timeout_ms=1).code == "ERR_NOT_FOUND"
    phone.log("after the restart")
    log = stored(server, finished_bundle(server, fail(again)["url"])["bundle"]["log_file"])
    assert b"after the restart" in log
    server.stop()
    assert [path for path in server.home.rglob("*") if path.is_file() and has_marker(path.read_bytes())] == []


def test_text_marked_secret_is_masked_in_an_ordinary_field(session, server, phone):
    phone.launch(SHOP)
    assert (
        server.cli("action", "set-text", "id:email", "one-time-9f3k", "--secret", "--settle").returncode == 0
    )
    session.do("action clipboard set", text="from-the-vault-77", secret=True)
    assert session.do("action clipboard get")["text"] == "from-the-vault-77"

    archive = stored(server, server.call("trace export", id=session.id, format="archive")["file"])

    assert phone.field_value("email") == "one-time-9f3k"
    assert not any(word in part for part in opened(archive) for word in (b"one-time-9f3k", b"from-the-vault"))
    assert any(f'text="{MASK}"'.encode() in part for part in opened(archive))


def test_a_password_that_a_person_types_in_the_mirror_is_masked_too(session, server, phone):
    session.do("app launch", package=SHOP)
    session.do("action tap", ref="id:password", settle=True)
    device = int(server.request("GET", "/").text.split('data-device="')[1].split('"')[0])
    for burst in ("per", "sonal-9"):
        assert server.call("mirror type", device_id=device, text=burst).code is None
    assert server.call("mirror key", device_id=device, key="del").code is None
    assert server.call("mirror type", device_id=device, text="41").code is None
    phone.log(f"got {phone.field_value('password')}.")

    log = eventually(
        lambda: b"got " in (lines := stored(server, session.do("artifact logs")["file"])) and lines
    )

    assert phone.field_value("password") == "personal-41"
    assert f"got {MASK}.".encode() in log


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Authorization: Bearer abc.def", "Authorization: Bearer @"),
        ("Basic dXNlcjpwYXNz and the Basic plan", "Basic @ and the Basic plan"),
        ("https://ada:p%40ss@example.com/a", "https://ada:@@example.com/a"),
        ("app://x?code=7&page=2#access_token=z", "app://x?code=@&page=2#access_token=@"),
        ("/f?sig=1&Signature=2&api_key=3&zip_code=4", "/f?sig=@&Signature=@&api_key=@&zip_code=4"),
    ],
)
def test_credentials_are_known_by_their_place(text, kept):
    assert redact_text(text) == kept.replace("@@", f"{MASK}\0").replace("@", MASK).replace("\0", "@")


def test_credentials_are_known_by_their_name():
    fields = {
        "apiKey": "a",
        "nested": [{"db_password": 7}],
        "secret": True,
        "local": {"name": "token", "value": "t"},
    }

    assert redact_json(fields) == {
        "apiKey": MASK,
        "nested": [{"db_password": MASK}],
        "secret": True,
        "local": {"name": "token", "value": MASK},
    }


def test_a_secret_is_masked_when_cut_or_encoded_and_a_short_one_only_as_a_word():
    secrets = Secrets()
    for value in ("correct horse battery 🔑", "42"):
        secrets.add(value)
    encoded = base64.b64encode("correct horse battery 🔑".encode()).decode()

    for echo in (
        "correct horse battery ..",
        "correct horse bat",
        "CORRECT+HORSE+BATTERY+%F0%9F%94%91",
        encoded.rstrip("="),
    ):
        assert secrets.mask(f"<{echo}>") == f"<{MASK}>"
    assert secrets.mask("correct h… 42 1420") == f"{MASK}… {MASK} 1420"
    assert secrets.mask_log_line("12-25 09:42:00.000    42    42 I Pin: 42").endswith(
        f"   42    42 I Pin: {MASK}"
    )
    secrets.forget_short_ones()
    assert secrets.mask("42 correct horse bat") == f"42 {MASK}"


_SECRETS = st.text(string.ascii_letters + string.digits + "\"'<>&\\ #%é中", min_size=4, max_size=30).filter(
    lambda text: len(text.strip()) >= 4
) | st.sampled_from(["node", "true", "android", "password", "1040", "text"])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(_SECRETS, st.text(string.ascii_letters + " \"'", max_size=8))
def test_masking_a_dump_hides_any_secret_and_keeps_the_tree(secret, around):
    field = view((0, 600, 1080, 700), kind="android.widget.EditText", text="•••d", password=True)
    dump = screen(label(f"{around}{secret}{around}"), button("Go", content_desc=secret), field)
    secrets = Secrets()
    secrets.add(secret)

    before, after = read_screen(dump), read_screen(secrets.mask_dump(dump))

    assert [(n.class_name, n.bounds, n.clickable) for n in after.nodes] == [
        (n.class_name, n.bounds, n.clickable) for n in before.nodes
    ]
    assert not any(secret in words.replace(MASK, "\0") for n in after.nodes for words in (n.text, n.desc))
    assert after.nodes[-1].text == "••••"
