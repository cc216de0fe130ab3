import os
import time

from tests.support.scenes import label, screen
from tests.traces.support import fail, finished_bundle, get, stored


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
    stray = server.home / "files" / "aa" / f"{'a' * 64}.png"
    stray.parent.mkdir(exist_ok=True)
    stray.write_bytes(b"named by no row")

    copies = server.home / "artifacts" / "reliability"
    (copies / "anr-0123").mkdir(parents=True)
    for copy in ("anr-0123/trace_00", "startup.mp4"):
        (copies / copy).write_bytes(b"named for its owner")

    untouched = server.call("gc")
    assert (untouched["traces"], untouched["files"], len(left())) == (0, 0, 5)
    assert server.call("gc", keep_days=0, dry_run=True)["traces"] == 2
    assert (len(left()), len(list(copies.iterdir()))) == (5, 2)

    os.utime(stray, (0, time.time() - 2 * 86400))
    just_exported = server.call("trace export", id=oldest["bundle_id"])["file"]
    by_size = server.call("gc", keep_mb=0)
    assert (by_size["traces"], left()) == (2, {"no pinned", "no commented", "no open"})
    assert "over the limit" in by_size["warning"]
    assert not stray.exists()
    assert list(copies.iterdir()) == []
    assert stored(server, just_exported)
    for gone in (oldest, newest):
        assert server.call("artifact get", file=gone["screenshot_file"]).code == "ERR_FILE_NOT_FOUND"
        assert get(server, "trace show", id=gone["session_id"]).code == "ERR_TRACE_NOT_FOUND"
    for kept in (pinned, commented, still_open):
        for wanted in ("archive", "bundle", "html"):
            assert server.call("trace export", id=kept["bundle_id"], format=wanted).code is None

    server.call("trace pin", id=pinned["bundle_id"], remove=True)
    assert server.cli("gc", "--keep-days", "0").stdout.startswith("✓ Removed 1 ")
    assert left() == {"no commented", "no open"}
