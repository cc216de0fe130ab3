import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.scenes import button, calls, screen
from tests.support.server import eventually


def with_clock_shifted(seconds, folder):
    """The environment for a process on a host whose clock is wrong."""
    if sys.platform != "linux":
        pytest.skip("The clock is shifted by LD_PRELOAD.")
    library, source = folder / f"clock{seconds}.so", Path(__file__).with_name("shifted_clock.c")
    subprocess.run(
        [needs.program("gcc", "cc"), "-shared", "-fPIC", f"-DSHIFT_S={seconds}", "-o", library, source],
        check=True,
    )
    return {"LD_PRELOAD": str(library)}


def within(milliseconds):
    return {"X-Timeout-Ms": str(milliseconds)}


def pay_screen(team, worker):
    """A session on the worker's phone, which shows one button."""
    worker.phone.show(screen(button("Pay")))
    session = team.web.open_session(worker.address)
    worker.phone.clear_records()
    return session


def begin_tap_on_later(session, phone):
    """Returns the open connection of a tap that waits for a button which is not there yet."""
    server, looks = session.server, len(calls(phone, "dumpWindow"))
    connection = server.connect()
    body = json.dumps({"session_id": session.id, "ref": "text:Later", "timeout_ms": 100_000})
    connection.request("POST", "/api/v1/actions/tap", body, {"Authorization": f"Bearer {server.token}"})
    eventually(lambda: len(calls(phone, "dumpWindow")) > looks)
    return connection


def steps_of(team, session):
    """The command and error code of each recorded step, by its diagnostic id."""
    rows = team.query(
        "SELECT diagnostic_id, command, error_code FROM traces_step"
        " WHERE trace_id = (SELECT trace_id FROM sessions_app_session WHERE id = %s) ORDER BY number",
        session.id,
    )
    return {diagnostic_id: (command, code) for diagnostic_id, command, code in rows}


def comes_back(session):
    """Service returns with no help. Only reads are repeated."""
    eventually(lambda: session("ui snapshot", headers=within(3000)).code is None, timeout_s=60)
