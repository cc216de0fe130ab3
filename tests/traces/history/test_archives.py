import hashlib
import io
import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from agentweb.core.errors import CommandError
from agentweb.core.permissions import Caller, Role
from tests.support import needs
from tests.support.peer import Peer
from tests.support.scenes import SHOP, tapped
from tests.support.server import eventually
from tests.traces.support import detail, events_of, get, members, shop_as_guest, unique, zipped
from traces.history import markdown
from traces.history.archive.reading import opened_story

MANIFEST = {
    "schema_version": 1,
    "trace_id": "tr-0123456789",
    "session_id": "s-01234567",
    "started_at": "2026-01-02T03:04:05+00:00",
}
EXCHANGE = {
    "kind": "daemon_exchange",
    "timestamp": "2026-01-02T03:04:06+00:00",
    "method": "POST",
    "path": "/actions/back",
}


def archive_of(manifest=MANIFEST, events=(EXCHANGE,), **others):
    return {
        "manifest.json": json.dumps(manifest),
        "events.ndjson": "\n".join(map(json.dumps, events)),
        **others,
    }


def with_frame(content, name=None):
    name = name or f"{hashlib.sha256(content).hexdigest()}.png"
    event = EXCHANGE | {"agentweb": {"command": "action back", "after_frame_file": name}}
    return archive_of(events=[event], **{f"agentweb/files/{name}": content})


def png(side):
    encoded = io.BytesIO()
    Image.new("1", (side, side)).save(encoded, "PNG")
    return encoded.getvalue()


def test_an_archive_comes_back_whole_through_the_cli(session, server, tmp_path):
    label = unique("buy")
    stopped = shop_as_guest(session, label, product="Amber Mug")
    remote = {"AGENTWEB_URL": server.url, "AGENTWEB_TOKEN": server.token}

    assert (
        server.cli(
            "trace", "export", stopped["url"], "-o", "out.aea-trace.zip", cwd=tmp_path, env=remote
        ).returncode
        == 0
    )
    imported = json.loads(
        server.cli("trace", "import", "out.aea-trace.zip", "--json", cwd=tmp_path, env=remote).stdout
    )

    assert (imported["label"], imported["outcome"], imported["kind"]) == (label, "failed", "imported")
    steps = get(server, "trace show", id=stopped["trace_id"])["steps"]
    for copy, original in zip(
        get(server, "trace show", id=imported["trace_id"])["steps"], steps, strict=True
    ):
        assert copy == original
    for step in (4, len(steps)):
        original, copy = (detail(server, each["trace_id"], step) for each in (stopped, imported))
        assert {**copy, "reply": None} == {**original, "reply": None}
    page = server.cli("trace", "export", "out.aea-trace.zip", "--format", "html", "--json", cwd=tmp_path)
    assert "1.0 (1)" in (tmp_path / json.loads(page.stdout)["output_path"]).read_text()


@pytest.mark.slow
def test_android_emu_agent_reads_ours_and_we_read_and_run_its_own(rig, server, phone, tmp_path):
    with Peer(needs.peer(), os.environ | rig.adb.env) as peer:
        eventually(lambda: not phone.automation_running)
        theirs = peer.run("session", "start", "--device", rig.serial).stdout.strip()
        peer.json("trace", "start", theirs, "--label", "theirs", "--json")
        peer.json("ui", "snapshot", theirs)
        peer.json("action", "tap", theirs, "^g1a1", "--json")
        peer.json("action", "set-text", theirs, f"id:{SHOP}:id/email", "ada@example.com", "--json")
        their_archive = peer.json("trace", "stop", theirs, "--output", str(tmp_path), "--json")["path"]
        peer.run("session", "stop", theirs)
        phone.kill_automation()
        phone.reset()

        session = server.open_session(rig.serial)
        ours = shop_as_guest(session, product="Amber Mug")["path"]
        listed = peer.json("trace", "replay", ours, "--until-failure", "--json")
        exported = peer.json("trace", "export", ours, "--json")["markdown"]
        their_listing = peer.json("trace", "replay", their_archive, "--json")["steps"]

    our_listing = server.call("trace replay", path=ours, until_failure=True)
    assert (listed["step_count"], listed["stopped_at_failure"]) == (our_listing["step_count"], True)
    assert "/expect/text" in exported
    snapshot = next(e for e in events_of(members(Path(ours).read_bytes())) if e.get("path") == "/ui/snapshot")
    assert "Continue as guest" in [element["label"] for element in snapshot["response"]["elements"]]
    shared = ("sequence", "method", "path", "status_code", "diagnostic_id", "error")
    steps = server.call("trace replay", path=their_archive)["steps"]
    assert [[s[key] for key in shared] for s in steps] == [[s[key] for key in shared] for s in their_listing]
    imported = server.call("trace import", path=their_archive)
    assert any('"Shop"' in line for line in detail(server, imported["trace_id"], 1)["screen"])

    phone.reset()
    assert session("trace replay", path=their_archive).code == "ERR_TEXT_REQUIRED"
    session.do("trace replay", id=imported["trace_id"], secrets=["3=grace@example.org"])
    assert (tapped(phone)[0], phone.field_value("email")) == ("Shop", "grace@example.org")


@pytest.mark.slow
@pytest.mark.alone
def test_its_cli_runs_the_trace_and_artifact_commands_on_our_socket(session, server, tmp_path):
    with Peer(needs.peer(), server.env, server.info["socket"]) as peer:
        started = peer.json("trace", "start", session.id, "--label", "x", "--json")
        session.do("ui snapshot")
        saved = peer.json("artifact", "save-snapshot", session.id, "--json")["path"]
        bundle = peer.json("artifact", "bundle", session.id, "--json")["path"]
        stopped = peer.json("trace", "stop", session.id, "--output", str(tmp_path), "--json")

    assert stopped["path"] == str(tmp_path / f"{started['trace_id']}.aea-trace.zip")
    assert json.loads(Path(saved).read_bytes())["elements"][0]["ref"] == "^g1a1"
    assert "snapshot.json" in members(Path(bundle).read_bytes())


@pytest.mark.parametrize(
    ("contents", "code", "cause"),
    [
        (
            lambda: archive_of({**MANIFEST, "schema_version": 2, "started_at": None}),
            "TRACE_INVALID",
            "newer release",
        ),
        (lambda: archive_of({**MANIFEST, "agentweb": {"version": 2}}), "TRACE_INVALID", "newer release"),
        (lambda: {"notes.txt": "hello"}, "TRACE_INVALID", "no manifest.json"),
        (lambda: archive_of() | {"events.ndjson": "{}\n"}, "TRACE_INVALID", "event 1 of events.ndjson, kind"),
        (lambda: archive_of() | {"events.ndjson": '{"kind": "daemon_ex'}, "TRACE_INVALID", "not JSON"),
        (
            lambda: archive_of({**MANIFEST, "stopped_at": MANIFEST["started_at"], "event_count": 3}),
            "TRACE_INVALID",
            "1 of its 3",
        ),
        (lambda: with_frame(png(4), "../../escaped.png"), "TRACE_INVALID", "after_frame_file"),
        (lambda: with_frame(png(4), f"{'0' * 64}.png"), "TRACE_INVALID", "not what its hash says"),
        (lambda: with_frame(b"<script>alert(1)</script>"), "TRACE_INVALID", "not a picture"),
        (lambda: with_frame(png(6000)), "TOO_LARGE", "megapixels"),
        (lambda: with_frame(bytes(40 << 20)), "TOO_LARGE", "MiB"),
        (lambda: archive_of(**dict.fromkeys(map(str, range(50_000)), "")), "TOO_LARGE", "50,000 members"),
    ],
)
def test_a_bad_archive_is_refused_with_its_cause_and_leaves_no_trace(contents, code, cause, server, tmp_path):
    before = get(server, "trace list", limit=1)["traces"]

    refused = server.call("trace import", path=zipped(tmp_path / "t.zip", contents()))

    assert (refused.code, cause in refused.error["message"]) == (f"ERR_{code}", True), refused.text
    assert get(server, "trace list", limit=1)["traces"] == before


def test_an_archive_may_be_unpacked_saved_again_on_windows_and_zipped_in_its_folder(server, tmp_path):
    folder = tmp_path / "unpacked"
    folder.mkdir()
    secret = EXCHANGE | {"path": "/actions/set_text", "request": {"text": "in-clear", "api_key": "k"}}
    contents = archive_of(events=[EXCHANGE, secret])
    (folder / "manifest.json").write_text(contents["manifest.json"], encoding="utf-8-sig")
    (folder / "events.ndjson").write_text(
        contents["events.ndjson"] + "\n\n", encoding="utf-16", newline="\r\n"
    )
    again = zipped(
        tmp_path / "again.zip",
        {f"unpacked/{file.name}": file.read_bytes() for file in folder.iterdir()} | {"../../up": ""},
    )

    for path in (str(folder), again):
        steps = server.call("trace replay", path=path)["steps"]
        assert [step["command"] for step in steps] == ["action back", "action set-text"]
        assert set(steps[1]["request"].values()) == {"***REDACTED***"}
    assert (
        server.call("trace import", path=__file__)
        .error["message"]
        .endswith("is not a zip file, or is cut short.")
    )


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(
            st.sampled_from(["error", "elements", "bounds", "state", "label", "code", "ref", "context"]),
            inner,
        )
    ),
    max_leaves=10,
)


@settings(max_examples=120, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.dictionaries(st.sampled_from(["request", "response", "error", "agentweb", "status_code"]), _JSON),
    st.integers(0, 600),
    st.binary(max_size=2),
)
def test_any_event_or_damage_is_read_or_refused(tmp_path, fields, at, noise):
    path = tmp_path / "t.zip"
    zipped(path, archive_of(events=[EXCHANGE | {"path": "/ui/snapshot"} | fields]))
    whole = path.read_bytes()
    path.write_bytes(whole[:at] + noise + whole[at + len(noise) :])

    try:
        with opened_story(Caller(1, "owner", Role.ADMIN, is_local_owner=True), str(path)) as story:
            outcome = markdown.report(story)
    except CommandError as refusal:
        outcome = refusal.code.wire_name
    assert outcome.startswith(("# Trace", "ERR_TRACE_INVALID", "ERR_TOO_LARGE"))
