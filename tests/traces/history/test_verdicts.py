"""A journey's verdict, and its export as a report."""

import re

from tests.support.scenes import button, label, screen
from tests.traces.support import stored


def journey(session, *steps):
    commands = {
        "refused": ("action tap", {"ref": "text:Nothing", "timeout_ms": 1}),
        "tap": ("action tap", {"ref": "text:Pay"}),
        "passes": ("expect text", {"text": "Total"}),
        "fails": ("expect text", {"text": "Nothing", "timeout_ms": 1}),
    }
    session.do("trace start")
    for name, fields in map(commands.get, steps):
        session(name, **fields)
    return session.do("trace stop")


def test_a_refusal_counts_unless_a_check_passed_after_it(server, session, phone, tmp_path):
    phone.show(screen(label("Total"), button("Pay")))
    assert journey(session, "passes", "refused", "tap")["outcome"] == "failed"
    assert journey(session, "fails", "passes")["outcome"] == "failed"

    recovered = journey(session, "refused", "tap", "passes")

    assert (recovered["outcome"], recovered["refusals"]) == ("passed", [1])
    assert "1 refusal<" in server.request("GET", f"/traces/{recovered['trace_id']}/").text
    for words in (["-o", "told.md"], ["-o", "out", "--format", "report"]):
        assert server.cli("trace", "export", recovered["trace_id"], *words, cwd=tmp_path).returncode == 0
    told = (tmp_path / "told.md").read_text()
    assert re.findall("^### (.+)", told, re.MULTILINE) == [
        "1. `action tap text:Nothing`: refused",
        "2. `action tap text:Pay`: done",
        "3. `expect text Total`: done",
    ]
    assert (tmp_path / re.search(r"^!\[.+\]\((.+)\)", told, re.MULTILINE)[1]).read_bytes()[:2] == b"\xff\xd8"
    assert "✅ passed, after 1 refusal" in (tmp_path / "out" / "summary.md").read_text()
    assert 'id="refusals-1"' in (tmp_path / "out" / "index.html").read_text()


def test_a_trace_does_not_pass_around_a_flow_that_did_not(session, phone):
    phone.show(screen(label("Total")))

    def around(script, **fields):
        session.do("trace start")
        session.do("expect text", text="Total")
        session("task script run", script=script, **fields)
        return session.do("trace stop")["outcome"]

    # This check sends no command, so it is no step of the trace.
    assert around("appId: a.b\n---\n- assertTrue: ${1 == 2}", source_name="a.yaml") == "failed"
    assert around("wait text Total") == "passed"


def test_a_trace_that_is_still_active_passes_in_no_export(server, session, phone, tmp_path):
    phone.show(screen(label("Total")))
    trace_id = session.do("trace start")["trace_id"]
    session.do("expect text", text="Total")

    def exported():
        archive, report = (
            server.call("trace export", id=trace_id, format=each) for each in ("archive", "html")
        )
        (path := tmp_path / "t.zip").write_bytes(stored(server, archive["file"]))
        imported = server.call("trace import", path=str(path))
        return imported["outcome"], b"undetermined</" in stored(server, report["file"]).lower()

    assert exported() == ("undetermined", True)
    session.do("trace stop")
    assert exported() == ("passed", False)
