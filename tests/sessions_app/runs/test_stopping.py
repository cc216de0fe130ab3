"""A run that is cut short sends nothing more, is never a pass, and leaves its device free."""

import signal
import subprocess

import pytest

from tests.sessions_app.flows.support import keys_pressed, passes, run, written
from tests.support.server import AGENTWEB, eventually
from tests.traces.support import get, unique

SLOW = "wait text Shop\nwait text Unicorn timeout_ms=100000\nback\n"


def waiting_run(server, label):
    """The id of the run, once it has come to its long wait."""

    def look():
        runs = get(server, "task list", label=label)["runs"]
        steps = get(server, "task status", run_id=runs[0]["run_id"])["steps"] if runs else []
        return [step["state"] for step in steps] == ["passed", "running", "waiting"] and runs[0]["run_id"]

    return eventually(look)


def test_the_deadline_is_exit_124(server, session, phone, tmp_path):
    label = unique("slow")
    path = written(tmp_path, a_aea=f"name {label}\nwait text Unicorn timeout_ms=100000\nback")

    ran = server.cli("task", "run", path, "--timeout", "2s", "--continue-on-failure", "--retries", "1")

    assert (ran.returncode, ran.stdout.partition(":")[0]) == (124, "ERR_TASK_TIMEOUT")
    [only] = get(server, "task list", label=label)["runs"]
    assert (only["outcome"], get(server, "trace show", id=only["trace_id"])["outcome"]) == (
        "timed out",
        "undetermined",
    )
    assert phone.inputs == []
    passes(session, "wait text Shop")


def test_the_deadline_also_covers_opening_the_session(rig, server, phone):
    ran = server.call("task script run", script="back", serial=rig.serial, timeout_ms=1)

    assert (ran.exit_code, ran.code) == (124, "ERR_TASK_TIMEOUT")
    assert (server.call("session list")["sessions"], phone.inputs) == ([], [])


def test_a_flows_own_limit_holds_although_each_step_works(session, phone):
    ran = run(session, "context timeout=200\n" + "wait 50\n" * 100 + "back", ".ad")

    assert (ran.exit_code, len(ran.json.get("steps", ())) <= 5, phone.inputs) == (124, True, [])


def test_others_use_the_device_during_a_wait_and_can_cancel_it(server, session, phone, background):
    label = unique("slow") + ".aea"
    running = background(run, session, SLOW, source_name=label)
    run_id = waiting_run(server, label)

    session.do("action home")
    assert run(session, "back").code == "ERR_DEVICE_BUSY"
    cancelled = server.call("task cancel", run_id=run_id)

    assert (cancelled["outcome"], running.result().exit_code, running.result().code) == (
        "cancelled",
        3,
        "ERR_TASK_CANCELLED",
    )
    assert get(server, "task status", run_id=run_id)["steps"][2]["state"] == "not run"
    assert keys_pressed(phone) == [3]
    passes(session, "wait text Shop")


def test_stopping_its_session_is_not_the_apps_failure(server, session, background):
    label = unique("slow") + ".aea"
    running = background(run, session, SLOW, source_name=label)
    waiting_run(server, label)

    session.do("session stop")

    assert (running.result().exit_code, running.result()["verdict"]) == (3, "undetermined")


@pytest.mark.slow
def test_it_ends_with_its_caller_and_a_killed_server_leaves_none_running(own_rig, tmp_path):
    server, label = own_rig.server.start(), unique("slow")
    server.wait_for_device(own_rig.serial)
    words = [AGENTWEB, "task", "run", written(tmp_path, a_aea=f"name {label}\n{SLOW}")]

    with subprocess.Popen(words, env=server.env) as caller:
        abandoned = waiting_run(server, label)
        caller.kill()
    eventually(lambda: not server.call("session list")["sessions"])
    with subprocess.Popen(words, env=server.env, stdout=subprocess.DEVNULL) as caller:
        interrupted = waiting_run(server, label)
        server.stop(signal.SIGKILL)
    server.start()

    assert caller.returncode == 3
    assert [get(server, "task status", run_id=each)["outcome"] for each in (abandoned, interrupted)] == [
        "cancelled"
    ] * 2
    assert (server.call("session list")["sessions"], own_rig.phone.inputs) == ([], [])
