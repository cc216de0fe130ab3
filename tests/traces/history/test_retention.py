import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from tests.agentweb.operations.support import unpack_released_home
from tests.sessions_app.device_setup.building import apk
from tests.support.scenes import SHOP, label, screen
from tests.traces.support import fail, finished_bundle, get, stored
from traces.history import collector


@pytest.mark.slow
def test_gc_goes_by_age_then_size_and_keeps_what_is_open_pinned_or_commented_on(own_rig):
    server, phone = own_rig.server.start(), own_rig.phone
    server.wait_for_device(own_rig.serial)

    def failure(name, *, stays_open=False):
        phone.show(screen(label(name)))
        session = server.open_session(own_rig.serial)
        session.do("trace start")
        bundle = finished_bundle(server, fail(session, f"no {name}")["url"])["bundle"]
        if not stays_open:
            session.do("session stop")
        return bundle

    def left():
        return {entry["title"].split('"')[1] for entry in get(server, "failure list")["failures"]}

    oldest, pinned, commented, newest = map(failure, ("oldest", "pinned", "commented", "newest"))
    still_open = failure("open", stays_open=True)
    assert server.cli("trace", "pin", pinned["bundle_id"]).returncode == 0
    server.call("failure comment", id=commented["failure_id"], text="keep this")
    export = server.call("trace export", id=newest["bundle_id"], format="html")["file"]
    [stray] = server.home.glob(f"files/*/{export}")
    copies = server.home / "artifacts" / "reliability"
    (copies / "anr-0123").mkdir(parents=True)
    for copy in ("anr-0123/trace_00", "startup.mp4"):
        (copies / copy).write_bytes(b"named for its owner")

    untouched = server.call("gc")
    assert (untouched["traces"], untouched["files"], len(left())) == (0, 0, 5)
    assert server.call("gc", keep_days=0, dry_run=True)["traces"] == 2
    assert (len(left()), len(list(copies.iterdir()))) == (5, 2)

    os.utime(stray, (0, time.time() - 2 * 86400))
    # As the server runs it every few hours.
    env = server.env | {"DJANGO_SETTINGS_MODULE": "agentweb.settings"}
    with subprocess.Popen(
        [sys.executable, "-m", collector.__name__], env=env, stdin=subprocess.PIPE
    ) as child:
        assert (child.wait(), stray.exists(), len(left())) == (0, False, 5)
    just_exported = server.call("trace export", id=oldest["bundle_id"])["file"]
    by_size = server.call("gc", keep_mb=0)
    assert (by_size["traces"], left()) == (2, {"no pinned", "no commented", "no open"})
    assert "over the limit" in by_size["warning"]
    assert list(copies.iterdir()) == []
    assert stored(server, just_exported)
    for gone in (oldest, newest):
        for file in (gone["screenshot_file"], gone["tree_file"]):
            assert server.call("artifact get", file=file).code == "ERR_FILE_NOT_FOUND"
        assert get(server, "trace show", id=gone["session_id"]).code == "ERR_TRACE_NOT_FOUND"
    for kept in (pinned, commented, still_open):
        for wanted in ("archive", "bundle", "html"):
            assert server.call("trace export", id=kept["bundle_id"], format=wanted).code is None

    server.call("trace pin", id=pinned["bundle_id"], remove=True)
    assert server.cli("gc", "--keep-days", "0").stdout.startswith("✓ Removed 1 ")
    assert left() == {"no commented", "no open"}


def closed_failure(rig, text, **review):
    session = rig.server.open_session(rig.serial)
    bundle = finished_bundle(rig.server, fail(session, f"Unicorn {text}")["url"])["bundle"]
    session.do("session stop")
    if review:
        rig.server.call("failure set", id=bundle["bundle_id"], **review)
    return bundle


@pytest.mark.slow
def test_gc_spares_what_is_worked_on_and_what_cannot_help_and_a_removed_page_says_so(start_rig, tmp_path):
    rig = start_rig()
    server = rig.server
    server.wait_for_device(rig.serial)
    rig.phone.show(screen(label("Small")))
    bundles = {
        "assigned": closed_failure(rig, "a", assignee="me"),
        "investigated": closed_failure(rig, "b", status="investigating"),
        "earlier flaky": closed_failure(rig, "c"),
        "latest flaky": closed_failure(rig, "c", status="flaky"),
        "shared": closed_failure(rig, "d"),
        "fixed": closed_failure(rig, "e", assignee="me", status="fixed"),
        "untouched": closed_failure(rig, "f"),
    }
    server.call("share create", id=bundles["shared"]["bundle_id"])
    assert server.request("POST", "/api/v1/uploads?name=a", random.Random(1).randbytes(2 << 20)).code is None

    in_vain = server.call("gc", keep_mb=1)
    assert (in_vain["traces"], "no removal can reach" in in_vain["warning"]) == (0, True)

    server.call("gc", keep_days=0)
    shown = {name: get(server, "failure show", id=each["bundle_id"]) for name, each in bundles.items()}
    assert {name for name in shown if shown[name].code} == {"earlier flaky", "fixed", "untouched"}
    said = f"was removed on {shown['fixed'].error['context']['removed_at'][:10]}"
    assert (shown["fixed"].code, said in shown["fixed"].error["message"]) == ("ERR_TRACE_NOT_FOUND", True)
    for kind in ("bundle", "failure", "trace", "session"):
        page = server.request("GET", f"/{kind}s/{bundles['untouched'][f'{kind}_id']}/")
        assert (page.status, said in page.text, "kept for 0 days" in page.text) == (410, True, True), kind
    assert server.request("GET", "/bundles/b-0123456789/").status == 404

    (build := tmp_path / "shop.apk").write_bytes(apk(package=SHOP))
    server.call("evidence capture", apk=str(build), route="id:cart", serial="unplugged")
    [capture] = get(server, "evidence list")["captures"]
    server.call("gc", keep_days=0)
    assert "was removed on" in get(server, "evidence show", id=capture["url"]).error["message"]


@pytest.mark.slow
def test_gc_leaves_the_files_of_a_database_that_was_moved_away_and_shrinks_its_own(own_rig):
    server = own_rig.server
    unpack_released_home(server.home)
    (server.home / "agentweb.sqlite3").rename(server.home / "damaged.sqlite3")
    theirs = set(server.home.glob("files/*/*"))
    server.start().request("POST", "/api/v1/uploads?name=a", b"its own garbage")
    for file in server.home.glob("files/*/*"):
        os.utime(file, (0, 0))

    collected = server.call("gc", keep_days=0, keep_mb=0)

    assert (collected["files"], collected["unknown_files"]) == (1, len(theirs))
    assert set(server.home.glob("files/*/*")) == theirs
    assert server.call("gc", unknown=True)["files"] == len(theirs)
    assert list(server.home.glob("files/*/*")) == []

    # Most trees are rows, whose room the disk gets back too.
    database = server.home / "agentweb.sqlite3"
    with closing(sqlite3.connect(database)) as rows:
        with rows:
            rows.executemany(
                "INSERT INTO traces_smallfile VALUES (?, '2020-01-01 00:00:00', zeroblob(16000))",
                [[f"00/{number:064}.xml.gz"] for number in range(100)],
            )
        rows.execute("PRAGMA wal_checkpoint(FULL)")
    before = database.stat().st_size
    assert server.call("gc")["bytes_freed"] == 1_600_000
    assert before - database.stat().st_size > 1_500_000
