"""Makes home-VERSION.tar.xz: a home as a release left it, with what that release answered about it.

Copy this file to the root of the release's checkout, and run it there: `python make_home.py FOLDER`.
"""

import json
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from agentweb import __version__
from devices.virtual import VirtualPhone
from tests.sessions_app.device_setup.building import apk
from tests.support.adb import AdbServer
from tests.support.scenes import SHOP
from tests.support.server import Server
from tests.traces.support import fail, finished_bundle


def use(server, serial, scratch):
    """Leaves a row in every table that history has. Returns the API's paths and the pages that show them."""
    session = server.open_session(serial)
    session.do("trace start", label="Größe 🛒")
    session.do("app launch", package=SHOP, settle=True)
    session.do("action tap", ref=session.ref_of(label="Continue as guest"), settle=True)
    bundle = finished_bundle(server, fail(session, "Unicorn")["url"])["bundle"]
    trace_id = session.do("trace stop")["trace_id"]
    server.call("failure comment", id=bundle["bundle_id"], text="Seen on a Friday\nand again")
    server.call("failure set", id=bundle["failure_id"], status="app-bug")
    server.call("trace pin", id=trace_id)
    run = session.do("task script run", script='name "Back"\nback\n')
    session.do("session stop")
    measured = server.cli(
        "measure", "span", "OpenCart", "--flows", "examples/spans", "--runs", "2", "-p", SHOP
    )
    assert measured.returncode == 0, measured
    (build := scratch / "shop.apk").write_bytes(apk(package=SHOP, entries={"classes.dex": "fixed"}))
    capture = server.call(
        "evidence capture", apk=str(build), route="id:add_to_cart", deeplink="shop://product/2"
    )
    assert capture.code is None, capture.text
    still_open = server.open_session(serial)
    still_open.do("ui snapshot")
    asked = [
        "/sessions",
        "/trace/list",
        f"/trace/show?id={trace_id}&step=3",
        f"/trace/show?id={session.id}",
        "/failures",
        f"/failures/show?id={bundle['bundle_id']}",
        "/tasks/runs",
        "/measure/list",
        f"/evidence/show?id={capture['evidence_id']}",
    ]
    pages = [f"/traces/{trace_id}/", f"/bundles/{bundle['bundle_id']}/", f"/sessions/{still_open.id}/"]
    pages += [each.removeprefix(server.url) for each in (run["url"], capture["url"])]
    return {
        "replies": {path: server.request("GET", f"/api/v1{path}").json for path in asked},
        "pages": pages,
        "evidence": {"id": capture["evidence_id"], "seal": capture["seal"]},
    }


with tempfile.TemporaryDirectory() as folder, AdbServer() as adb, VirtualPhone() as phone:
    home = Path(folder, "home")
    serial = adb.connect(phone.listen())
    server = Server(home, adb.env | {"PYTHONPATH": str(Path.cwd())}).start()
    try:
        server.wait_for_device(serial)
        told = json.dumps(use(server, serial, Path(folder)), indent=1).replace(server.url, "")
    finally:
        server.stop()
    (home / "answered.json").write_text(told.replace(str(home), "HOME"))
    with closing(sqlite3.connect(home / "agentweb.sqlite3")) as database:
        database.execute("VACUUM")
    with tarfile.open(Path(sys.argv[1], f"home-{__version__}.tar.xz"), "w:xz") as packed:
        for name in ("agentweb.sqlite3", "files", "answered.json"):
            packed.add(home / name, name)
