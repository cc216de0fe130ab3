"""Makes files-VERSION.tar.xz: a home with accounts, its backup, a trace archive and two bundles' zips.

Run it with the release's Python, from the root of its checkout: `PYTHONPATH=. python THIS_FILE FOLDER`.
The tokens and links in it open nothing but that home.
"""

import json
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from tests.accounts.receiver import receiving

from agentweb import __version__
from devices.virtual import VirtualPhone
from tests.support.adb import AdbServer
from tests.support.people import Visitor, call, member
from tests.support.scenes import label, screen
from tests.support.server import Server
from tests.traces.support import crash, fail, finished_bundle, stored


def use(server, phone, serial):
    admin = member(server, "admin", "lead")
    Visitor(server).join(admin.invitation)
    phone.show(screen(label("Größe 🛒")))
    session = server.open_session(serial)
    session.do("trace start", label="checkout")
    session.do("ui snapshot")
    session.do("action tap", ref="^g1a1")
    check = finished_bundle(server, fail(session, "Unicorn")["url"])["bundle"]["bundle_id"]
    trace = session.do("trace stop")
    phone.reset()
    crashed = finished_bundle(server, crash(session, phone)["url"])["bundle"]["bundle_id"]
    session.do("session stop")
    admin.call("failure comment", id=check, text="Seen on a Friday\n```\n## Comments\n```")
    server.call("failure comment", id=check, step=2, text="This tap is `fine`")
    server.call("failure set", id=check, status="investigating", assignee="lead")

    files = {"trace.aea-trace.zip": trace["file"]}
    for name, bundle in (("check_debug.zip", check), ("crash_debug.zip", crashed)):
        files[name] = server.call("trace export", id=bundle, format="bundle")["file"]
    for name, file in files.items():
        (server.home / name).write_bytes(stored(server, file))
    return {
        "token": admin.token,
        "token_id": admin.token_id,
        "invitation": admin.call("user invite", name="newcomer", role="admin")["link"],
        "share": admin.call("share create", id=check)["link"],
        "trace": call(server, "trace show", id=trace["trace_id"]).json,
        "tap": call(server, "trace show", id=trace["trace_id"], step=2)["detail"],
        "check": call(server, "failure show", id=check).json,
        "crash": call(server, "failure show", id=crashed).json,
    }


with tempfile.TemporaryDirectory() as folder, AdbServer() as adb, VirtualPhone() as phone:
    home = Path(folder, "home")
    serial = adb.connect(phone.listen())
    server = Server(home, adb.env | {"PYTHONPATH": str(Path.cwd())}).start()
    try:
        server.wait_for_device(serial)
        told = use(server, phone, serial)
        with receiving(server) as receiver, closing(sqlite3.connect(home / "agentweb.sqlite3")) as database:
            told["webhook"] = {"address": receiver.address, "secret": receiver.secret}
            call(server, "audit list")
            with database:
                for table in ("token", "invitation", "share"):
                    database.execute(f"UPDATE accounts_{table} SET expires_at = '2200-01-01 00:00:00'")
            assert server.cli("backup", str(home / "backup.zip")).returncode == 0
            database.execute("VACUUM INTO ?", [str(home / "copy.sqlite3")])
        (home / "answered.json").write_text(
            json.dumps(told, indent=1).replace(server.url, "").replace(str(home), "HOME")
        )
    finally:
        server.stop()
    with tarfile.open(Path(sys.argv[1], f"files-{__version__}.tar.xz"), "w:xz") as packed:
        packed.add(home / "copy.sqlite3", "home/agentweb.sqlite3")
        packed.add(home / "files", "home/files")
        for file in (home / "answered.json", *sorted(home.glob("*.zip"))):
            packed.add(file, file.name)
