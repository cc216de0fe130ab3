"""What a full disk and a kill leave of a trace."""

import shutil
import signal
import sqlite3
from contextlib import closing, contextmanager

import pytest

from agentweb.core import reserve
from tests.support.scenes import button, screen, tapped
from tests.support.server import eventually
from tests.traces.support import detail, get, unique

UNKNOWN = "ERR_OUTCOME_UNKNOWN"


@pytest.fixture(scope="module")
def mortal(start_rig):
    """A rig whose worker may be killed."""
    rig = start_rig()
    yield rig
    worker_of(rig).stop()


@pytest.fixture
def traced(mortal):
    mortal.phone.reset()
    mortal.server.wait_for_device(mortal.serial)
    session = mortal.server.open_session(mortal.serial)
    mortal.phone.show(screen(button("Pay")))
    session.trace_id = session.do("trace start")["trace_id"]
    yield session
    mortal.server.close_sessions()


def worker_of(rig):
    return rig.team.workers[0] if rig.team else rig.server


def start_again(rig, **env):
    worker = worker_of(rig)
    usual, worker.env = worker.env, worker.env | env
    worker.start()
    worker.env = usual
    rig.server.wait_for_device(rig.serial)


def kill(rig):
    worker_of(rig).stop(signal.SIGKILL)
    rig.phone.faults.clear()


def steps_of(session):
    return [step["command"] for step in get(session.server, "trace show", id=session.trace_id)["steps"]]


def readiness_of(rig):
    return rig.server.cli("ready", env={"AGENTWEB_HOME": str(worker_of(rig).home)})


@contextmanager
def steps_refused(rig):
    def execute(statement):
        if rig.team:
            return rig.team.query(statement)
        with closing(sqlite3.connect(rig.server.home / "agentweb.sqlite3", timeout=20)) as database:
            return database.execute(statement)

    # Either is refused with the kind of error that a full disk gives.
    execute(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';"
        "CREATE TRIGGER refuse BEFORE INSERT ON traces_step EXECUTE FUNCTION refuse()"
        if rig.team
        else "CREATE TRIGGER refuse BEFORE INSERT ON traces_step BEGIN DELETE FROM nowhere; END"
    )
    try:
        yield
    finally:
        execute("DROP FUNCTION refuse CASCADE" if rig.team else "DROP TRIGGER refuse")


def test_a_trace_does_not_pass_while_one_of_its_steps_is_not_recorded(rig, session, server, phone):
    phone.show(screen(button("Pay")))
    trace_id = session.do("trace start")["trace_id"]
    session.do("action tap", ref="text:Pay")
    with steps_refused(rig):
        refused = session("action tap", ref="text:Checkout", timeout_ms=0)
        stopped = session.do("trace stop")

    assert refused.error
    assert stopped["outcome"] == "undetermined"
    eventually(lambda: get(server, "trace show", id=trace_id)["step_count"] == 2)


def test_input_waits_for_the_steps_that_the_database_refuses(rig, session, server, phone):
    phone.show(screen(button("Pay")))
    with steps_refused(rig):
        sent, refused = [session("action tap", ref="text:Pay") for _ in range(2)]
        eventually(lambda: server.call("health")["status"] == "degraded")

    assert (sent.code, "not recorded yet" in sent["warning"]) == (None, True)
    assert (refused.code, refused.error["context"]["input_sent"]) == ("ERR_SERVICE_UNAVAILABLE", False)
    assert "warning" not in session.do("action back").json
    commands = [step["command"] for step in get(server, "trace show", id=session.id)["steps"]]
    assert commands == ["session start", "action tap", "action tap", "action back"]
    assert tapped(phone) == ["Pay"]
    eventually(lambda: server.call("health")["status"] == "ok")


@pytest.mark.slow
def test_a_failure_that_the_database_refused_outlasts_a_kill_under_its_own_link(mortal, traced):
    traced.do("action tap", ref="text:Pay")
    with steps_refused(mortal):
        failed = traced("expect text", text="Unicorn", timeout_ms=1)
        kill(mortal)
        start_again(mortal)
        assert traced("action back").code == "ERR_SERVICE_UNAVAILABLE"
    traced.do("action back")

    assert traced.do("trace stop")["outcome"] == "failed"
    assert steps_of(traced) == ["action tap", "expect text", "gap", "action back"]
    assert failed["url"].endswith(f"/{traced.trace_id}/2/")
    assert detail(mortal.server, traced.trace_id, 2)["reply"]["error"]["message"] == failed.error["message"]


@pytest.mark.parametrize("way", ["action tap", "mirror key", "task script run"])
def test_input_that_reached_the_phone_before_a_kill_has_an_unknown_outcome(mortal, traced, background, way):
    [device] = mortal.server.rows("SELECT id FROM devices_device")
    command, fields = {
        "action tap": ("action tap", {"ref": "text:Pay"}),
        "mirror key": ("mirror key", {"device_id": device["id"], "key": "back"}),
        "task script run": ("action tap", {"script": 'tap text:"Pay"'}),
    }[way]
    for method in ("click", "pressKeyCode"):
        mortal.phone.faults.slow(method, after=2)
    background(traced, way, **fields)
    eventually(lambda: mortal.phone.inputs)
    kill(mortal)
    start_again(mortal)

    steps = get(mortal.server, "trace show", id=traced.trace_id)["steps"]
    assert [(step["command"], step.get("error_code")) for step in steps] == [
        (command, UNKNOWN),
        ("gap", None),
    ]
    stopped = traced.do("trace stop")
    assert (stopped["trace_id"], stopped["outcome"]) == (traced.trace_id, "undetermined")
    assert steps_of(traced) == [command, "gap"]
    assert len(mortal.phone.inputs) == 1


def test_typed_text_is_not_written_ahead(mortal, traced):
    text = unique("typed")
    traced("action type", text=text)

    [written] = [path.read_text() for path in (worker_of(mortal).home / "pending").iterdir()]
    assert ("action type" in written, text in written) == (True, False)


@pytest.mark.slow
def test_a_nearly_full_disk_refuses_input_and_says_so(mortal, traced):
    traced.do("action tap", ref="text:Pay")
    kill(mortal)
    start_again(mortal, AGENTWEB_MIN_FREE_MB=str(2**31))

    refused = traced("action tap", ref="text:Pay")
    eventually(lambda: not mortal.team or (worker_of(mortal).home / "heartbeat").exists())
    health, ready = mortal.server.call("health"), readiness_of(mortal)

    assert (refused.exit_code, "disk is full" in refused.error["message"]) == (3, True)
    assert (health["status"], "disk is full" in health["warning"]) == ("degraded", True)
    assert (ready.returncode, "is full" in ready.stdout + ready.stderr) == (1, True)
    assert mortal.server.request("GET", "/readyz").status == (200 if mortal.team else 503)
    traced.do("ui snapshot")
    assert traced.do("trace stop")["outcome"] == "undetermined"
    assert tapped(mortal.phone) == ["Pay"]
    traced.do("session stop")
    kill(mortal)
    start_again(mortal)
    eventually(lambda: readiness_of(mortal).returncode == 0)


def test_the_reserve_is_given_up_only_when_the_disk_is_short(tmp_path):
    reserve.renew(tmp_path)

    assert reserve.shortage(tmp_path, 1) is None
    assert reserve.file_in(tmp_path).stat().st_blocks * 512 >= reserve.RESERVE_BYTES
    assert "disk is full" in reserve.shortage(tmp_path, shutil.disk_usage(tmp_path).total + 1)
    assert not reserve.file_in(tmp_path).exists()
