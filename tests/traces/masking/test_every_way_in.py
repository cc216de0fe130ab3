"""Random secrets go in by every way, are edited and echoed, and meet a restart and a kill."""

import json
import os
import random
import signal
import string
from urllib.parse import quote, urlsplit

import pytest

from agentweb.client import Client
from agentweb.core.wording import MASK
from tests.sessions_app.mirror.support import device_id
from tests.support.mcp import Agent
from tests.support.people import member
from tests.support.scenes import SHOP, label, screen
from tests.support.server import eventually
from tests.traces.masking.searching import leaks, on_disk
from tests.traces.support import fail, finished_bundle, get, picture, stored

ALPHABETS = [
    string.ascii_letters,
    "İıŞşĞğÇçÖöÜü",
    "ΣσςΑαΩωΆάΔδ",
    "ЖжЩщЯяЁёЮю",
    "秘密口令暗号鍵錠",
    "aB<>&\"'%#\\",
]
ECHO = (40, 200, 1040, 300)


def by_cli(session, field, text):
    typed = session.server.cli("action", "set-text", session.id, "--secret", "--", field, text)
    assert typed.returncode == 0, typed.stderr


def by_rest(session, field, text):
    session.do(
        "action type", ref=field, text=text, secret=True, headers={"Idempotency-Key": os.urandom(9).hex()}
    )


def by_mcp(session, field, text):
    with Agent.over_http(session.server.url, session.server.token) as agent:
        agent.do("action_set_text", ref=field, text=text, secret=True)


def by_client(session, field, text):
    with Client(session.server.url, session.server.token) as client:
        client.action_set_text(field, text, secret=True, session_id=session.id)


def by_batch(session, field, text):
    session.do("batch", commands=[{"command": "action set-text", "ref": field, "text": text, "secret": True}])


def by_flow(session, field, text):
    session.do("task script run", script=f"set-text {field} ${{CODE}}", secrets=[f"CODE={text}"])


def by_clipboard(session, field, text):
    session.do("action clipboard set", text=text, secret=field != "id:password")
    session.do("ui snapshot")
    session.do("action tap", ref=field, settle=True)
    session.do("action key", key="paste")


def by_mirror(session, field, text):
    session.do("action tap", ref=field, settle=True)
    device = session.server.rows("select id from devices_device")[0]["id"]
    for burst in (text[:3], text[3:]):
        assert session.server.call("mirror type", device_id=device, text=burst).code is None


def by_keys(session, field, text):
    session.do("action tap", ref=field, settle=True)
    for key in text:
        session.do("action key", key=key)


WAYS = [
    *((way, "email") for way in (by_cli, by_rest, by_mcp, by_client, by_batch, by_flow, by_clipboard)),
    *((way, "password") for way in (by_clipboard, by_mirror, by_keys)),
]


def restart(rig, how):
    process = rig.team.workers[0] if rig.team else rig.server
    port = urlsplit(rig.server.url).port
    process.stop(how)
    process.start() if rig.team else process.start(port=port)
    eventually(lambda: rig.server.call("ui screenshot", serial=rig.serial).code is None)


@pytest.mark.timeout(400)
@pytest.mark.parametrize("seed", range(int(os.environ.get("AGENTWEB_TEST_SECRET_SEEDS", "1"))))
def test_no_secret_is_stored_or_shown(start_rig, open_page, seed):
    rig, chance = start_rig(), random.Random(seed)
    server, phone = rig.server, rig.phone
    device = device_id(rig)
    viewer, page, events, secrets = member(server, "viewer"), open_page(server), [], []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: events.append(frame)))
    session = server.open_session(rig.serial)
    page.goto(f"/sessions/{session.id}/")
    page.get_by_role("tab", name="Logcat").click()
    session.do("trace start")

    for way, name in chance.sample(WAYS, len(WAYS)):
        letters = string.ascii_lowercase if way is by_keys else chance.choice(ALPHABETS)
        secret = "".join(chance.choices(letters, k=chance.randrange(4, 9))) + f"{chance.randrange(10**4):04}"
        secrets.append(secret := secret + "".join(chance.choices(letters, k=3)))
        session.do("app reset", package=SHOP)
        session.do("app launch", package=SHOP)
        way(session, f"id:{name}", secret)
        assert phone.field_value(name) == secret
        phone.log(f"{way.__name__} got {secret} at /login?next={quote(secret)}")
        for _ in range(chance.randrange(1, 3)):
            session.do("action key", key="del")
        session.do("ui snapshot", diff=True)
        phone.log(f"now {phone.field_value(name)}")

    page.get_by_role("log").get_by_text(f"got {MASK}").first.wait_for()
    page.close()
    session.do("action set-text", ref="id:email", text=secrets[0], secret=True)
    restart(rig, signal.SIGKILL)
    for _ in range(5):
        session.do("action key", key="del")
    assert json.dumps(secrets[0][:-5], ensure_ascii=False)[1:-1] in session.text("ui snapshot")
    restart(rig, signal.SIGTERM)

    said = " or ".join(secrets)
    phone.show(screen(label(f"Wrong: {said}", ECHO)))
    session.do("expect text", text=secrets[1])
    for command in ("ui snapshot", "ui ground", "artifact save-snapshot", "artifact logs"):
        session.do(command)
    shown = finished_bundle(server, fail(session)["url"])
    bundle, key = shown["bundle"], shown["bundle"]["bundle_id"]
    assert server.call("failure comment", id=key, text=f"I typed {said}").code is None
    assert viewer.call("failure comment", id=key, text=f"Was it {said}?").code is None
    assert picture(server, session.do("ui screenshot")["file"]).crop(ECHO).getbbox() is None
    assert picture(server, bundle["screenshot_file"]).crop(ECHO).getbbox() is None
    assert stored(server, bundle["log_file"]).count(f"got {MASK} at".encode()) == len(WAYS)
    session.do("session stop")

    pages = [
        "/",
        "/failures/",
        f"/devices/{device}/",
        f"/sessions/{session.id}/",
        urlsplit(shown["url"]).path,
    ]
    seen = {path: server.request("GET", path).body for path in pages}
    seen["events"] = json.dumps(
        [each for each in events if isinstance(each, str)], ensure_ascii=False
    ).encode()
    seen["failure show"] = viewer.call("failure show", id=key, as_text=True).body
    seen["trace show"] = get(server, "trace show", id=session.id).body
    for wanted in ("markdown", "html", "archive", "bundle"):
        seen[wanted] = stored(server, server.call("trace export", id=key, format=wanted)["file"])
    seen |= on_disk(rig)
    found = leaks(seen, *secrets)
    assert not found, str(found)
    assert leaks(seen, "by_mirror got").keys() >= {"events", "backup", "bundle"}
    rig.team.close() if rig.team else server.stop()
