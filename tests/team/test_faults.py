"""Things die. The caller gets a true answer, the phone no doubled or late input, and service returns.

The two workers' clocks are a minute fast and a minute slow, and only the two addresses are configured.
"""

import errno
import json
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from devices.virtual.jvm import Jvms
from tests.agentweb.accounts.support import socket_at
from tests.sessions_app.debugger import programs
from tests.sessions_app.debugger.conftest import App
from tests.sessions_app.flows.support import keys_pressed, run
from tests.support.adb import free_port
from tests.support.people import member
from tests.support.scenes import SHOP, button, calls, screen, tapped
from tests.support.server import eventually
from tests.support.services import Postgres, Redis
from tests.support.team import Team
from tests.team.support import (
    begin_tap_on_later,
    comes_back,
    pay_screen,
    steps_of,
    with_clock_shifted,
    within,
)
from tests.traces.support import fail, finished_bundle, get

NOT_CONFIGURED = {"AGENTWEB_SECRET_KEY": "", "AGENTWEB_PUBLIC_URL": ""}


@pytest.fixture(scope="module")
def disk():
    """A folder on a small disk of its own, where the tests may mount one."""
    folder = Path(tempfile.mkdtemp(prefix="disk-"))
    folder.chmod(0o755)
    mounting = ["mount", "-t", "tmpfs", "-o", "size=64m,mode=755", "tmpfs", folder]
    is_mounted = subprocess.run(mounting, capture_output=True).returncode == 0
    yield folder
    if is_mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def _fragile_team(disk, tmp_path_factory):
    libraries = tmp_path_factory.mktemp("clocks")
    with (
        Postgres(tables_in=disk) as postgres,
        Redis() as redis,
        Team(disk, postgres, redis, NOT_CONFIGURED) as team,
    ):
        team.new_worker("fast", with_clock_shifted(60, libraries))
        team.new_worker("slow", with_clock_shifted(-60, libraries))
        yield team.start()


@pytest.fixture
def team(_fragile_team):
    team = _fragile_team
    for worker in team.workers:
        worker.phone.reset()
    yield team
    for worker in team.workers:
        worker.phone.faults.clear()
        team.wait_for(worker)
    team.web.close_sessions()


@pytest.fixture
def worker(team):
    return team.workers[0]


@pytest.fixture
def phone(worker):
    return worker.phone


@pytest.fixture
def session(team, worker):
    return pay_screen(team, worker)


def pay(session, **options):
    return session("action tap", ref="text:Pay", **options)


def pays_once_more(team, session, phone, *answered):
    """Service is back, nothing was left to happen, and every answered step is in the history."""
    phone.faults.clear()
    before = tapped(phone)
    comes_back(session)
    last = pay(session)
    assert (last.code, tapped(phone)) == (None, [*before, "Pay"])
    ids = {answer["diagnostic_id"] for answer in [*answered, last]}
    eventually(lambda: ids <= steps_of(team, session).keys())


@pytest.mark.parametrize("index", [0, 1], ids=["a minute fast", "a minute slow"])
def test_a_deadline_holds_on_a_host_whose_clock_is_wrong(team, index):
    worker = team.workers[index]
    session, phone = pay_screen(team, worker), worker.phone
    done = pay(session, headers=within(20_000))
    phone.faults.slow("dumpWindowHierarchy", before=1)

    late = pay(session, headers=within(300))

    assert (done.code, late.code, late.error["context"]["input_sent"]) == (None, "ERR_DEADLINE", False)
    assert tapped(phone) == ["Pay"]
    [(shift_s,)] = team.query(
        "SELECT extract(epoch FROM finished_at - now()) FROM traces_step WHERE diagnostic_id = %s",
        done["diagnostic_id"],
    )
    assert abs(shift_s) > 30, "The worker's clock was not shifted."
    pays_once_more(team, session, phone, done, late)


def test_a_worker_is_killed_during_a_tap_with_another_in_its_queue(team, worker, session, phone, background):
    other = pay_screen(team, team.workers[1])
    answered = pay(session)
    phone.faults.slow("click", after=3)
    under_way = background(pay, session)
    eventually(lambda: len(phone.inputs) == 2)

    worker.stop(signal.SIGKILL)
    queued = background(pay, session)
    with team.redis.client(team.redis_database) as redis:
        eventually(lambda: redis.llen(f"worker.{worker.name}"))
    assert pay(other).code is None
    worker.start()

    assert [tap.result().code for tap in (under_way, queued)] == ["ERR_OUTCOME_UNKNOWN"] * 2
    assert tapped(phone) == ["Pay"] * 2
    pays_once_more(team, session, phone, answered)


def test_a_worker_is_killed_during_a_flow(team, worker, session, phone, background):
    running = background(run, session, "key a\nwait text Unicorn timeout_ms=100000\nkey b")
    run_id = eventually(lambda: team.query("SELECT run_id FROM sessions_app_runstep"))[0][0]

    worker.stop(signal.SIGKILL)
    phone.show(screen(button("Unicorn"), button("Pay", (40, 900, 1040, 1040))))
    worker.start()

    assert (running.result().exit_code, keys_pressed(phone)) == (3, [29])
    [(key,)] = team.query("SELECT key FROM sessions_app_run WHERE id = %s", run_id)
    status = get(team.web, "task status", run_id=key)
    assert [step["state"] for step in status["steps"]] == ["passed", "not run", "not run"]
    assert get(team.web, "trace show", id=status["trace_id"])["outcome"] == "undetermined"
    pays_once_more(team, session, phone)
    assert keys_pressed(phone) == [29]


@pytest.mark.slow
def test_a_worker_is_killed_at_a_breakpoint(team, worker, session, phone, background):
    with Jvms(phone.android, {SHOP: programs.java()}) as jvms:
        app = App(session, jvms)
        phone.launch(SHOP)
        app.click("nothing")
        assert app.jvm.catches_up(60)
        app.do("attach", package=SHOP)
        app.stop_at("Shop.java", "count", "count 3")
        waiting = background(app, "events", wait=True, timeout_ms=100_000)

        worker.stop(signal.SIGKILL)

        app.await_printed("counted 3")
        worker.start()
        assert waiting.result().exit_code == 3
        assert app.do("status")["status"] == "not_attached"
        team.wait_for(worker)
        app.do("attach", package=SHOP)
        app.do("detach")


def test_a_frozen_worker_is_given_up_and_sends_nothing_when_it_thaws(team, background):
    # Long enough that only the freeze ends its term, and no stall of a busy machine does.
    worker = team.new_worker("frozen", {"AGENTWEB_WORKER_LAPSE_SECONDS": "8"}).start()
    team.workers.remove(worker)
    team.wait_for(worker)
    session, phone = pay_screen(team, worker), worker.phone
    bundle = finished_bundle(team.web, fail(session)["url"])["bundle"]["bundle_id"]
    team.query("UPDATE traces_bundle SET is_complete = false WHERE key = %s RETURNING id", bundle)
    waiting = begin_tap_on_later(session, phone)
    flow = background(run, session, "wait text Later timeout_ms=100000\nback")
    unfinished = "SELECT 1 FROM sessions_app_run WHERE verdict = ''"
    eventually(lambda: team.query(unfinished))
    assert "still being read" in get(team.web, "failure show", id=bundle)["summary"]

    worker.process.send_signal(signal.SIGSTOP)

    assert json.load(waiting.getresponse())["error"]["code"] == "ERR_OUTCOME_UNKNOWN"
    refused = pay(session)
    assert (refused.code, refused.error["context"]["input_sent"]) == ("ERR_WORKER_LOST", False)
    team.wait_for(worker, "worker lost")
    health = team.web.call("health")
    assert (health["status"], "frozen" in health["warning"]) == ("degraded", True)
    assert flow.result().exit_code == 3
    eventually(lambda: not team.query(unfinished))
    assert "stopped before" in finished_bundle(team.web, bundle)["bundle"]["missing"]["log"]
    phone.show(screen(button("Later"), button("Pay", (40, 900, 1040, 1040))))
    worker.process.send_signal(signal.SIGCONT)
    team.wait_for(worker)
    pays_once_more(team, session, phone)
    assert (tapped(phone), keys_pressed(phone)) == (["Pay"], [])

    session.do("session stop")
    worker.stop()
    assert team.state_of(worker) == "absent"


def test_redis_restarts_during_a_tap(team, session, phone, background):
    phone.faults.slow("click", after=1)
    under_way = background(pay, session)
    eventually(lambda: phone.inputs)

    team.redis.stop()
    refused = pay(session)
    team.redis.start()

    assert (refused.code, refused.error["context"]["input_sent"]) == ("ERR_SERVICE_UNAVAILABLE", False)
    assert (under_way.result().code, tapped(phone)) == (None, ["Pay"])
    pays_once_more(team, session, phone, under_way.result())


def test_the_debugger_panels_question_is_refused_while_redis_is_away(team, session):
    with socket_at(team.web, "/ws/debugger/", {"Authorization": f"Bearer {team.web.token}"}) as panel:
        panel.send(json.dumps({"type": "follow", "session_id": session.id}))
        assert json.loads(panel.recv(timeout=20))["type"] == "update"

        team.redis.stop()
        try:
            panel.send(json.dumps({"type": "ask", "id": 1, "question": {"about": "threads"}}))
            answer = json.loads(panel.recv(timeout=20))["answer"]
        finally:
            team.redis.start()

    assert answer["error"]["code"] == "ERR_SERVICE_UNAVAILABLE"
    comes_back(session)


def test_redis_refuses_every_write_for_a_while(team, session, phone):
    with team.redis.client() as redis:
        # As when its disk is full: it answers each write with an error, and reading a queue is a write.
        redis.config_set("min-replicas-to-write", 1)
        refused = pay(session)
        eventually(lambda: redis.info("commandstats")["cmdstat_brpop"]["rejected_calls"] >= len(team.workers))
        redis.config_set("min-replicas-to-write", 0)

    assert (refused.code, refused.error["context"]["input_sent"]) == ("ERR_SERVICE_UNAVAILABLE", False)
    pays_once_more(team, session, phone)
    assert tapped(phone) == ["Pay"]


def test_the_deadline_counts_the_time_that_a_token_took_to_check(team, worker, phone, background):
    person = member(team.web, "operator")
    phone.show(screen(button("Pay")))
    session_id = person.call("session start", device_serial=worker.address)["session_id"]
    unread = team.web.call("token create", name="new", user=person.name)["secret"]
    headers = within(500) | {"Authorization": f"Bearer {unread}"}
    with psycopg.connect(team.env["DATABASE_URL"]) as other_process:
        other_process.execute("LOCK TABLE accounts_token")
        tap = background(team.web.call, "action tap", session_id=session_id, ref="text:Pay", headers=headers)
        eventually(lambda: team.query("SELECT 1 FROM pg_locks WHERE waitstart < now() - interval '0.7 s'"))

    assert (tap.result().code, phone.inputs) == ("ERR_DEADLINE", [])


def test_a_tap_that_redis_delivers_twice_is_sent_once(team, worker, session, phone, background):
    queue = f"worker.{worker.name}"
    with team.redis.client(team.redis_database) as redis, redis.monitor() as monitor:
        answer = background(session, "action type", text="correct-horse-77")
        while not (seen := monitor.next_command()["command"]).startswith(f"LPUSH {queue}"):
            pass
        answer.result()
        assert "correct-horse" not in seen
        worker.process.send_signal(signal.SIGSTOP)
        # The first goes to the read that the worker had already begun.
        taps = [background(pay, session) for _ in range(2)]
        message = eventually(lambda: redis.lindex(queue, 0))
        redis.lpush(queue, message)
        worker.process.send_signal(signal.SIGCONT)

    assert [tap.result().code for tap in taps] == [None, None]
    comes_back(session)
    assert tapped(phone) == ["Pay"] * 2


def test_postgres_restarts_during_a_tap(team, session, phone, background):
    earlier = pay(session)
    phone.faults.slow("click", after=1)
    under_way = background(pay, session)
    eventually(lambda: len(phone.inputs) == 2)

    team.postgres.stop()
    listing = team.web.call("device list")
    team.postgres.start()

    assert (listing.code, listing.exit_code) == ("ERR_SERVICE_UNAVAILABLE", 3)
    assert (under_way.result().code, tapped(phone)) == (None, ["Pay"] * 2)
    pays_once_more(team, session, phone, earlier, under_way.result())


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "stopped"])
def test_a_web_process_takes_its_callers_waiting_taps_along(team, session, phone, how):
    answered = pay(session)
    waiting = begin_tap_on_later(session, phone)

    team.web.stop(how)
    waiting.close()
    team.web.start(port=team.port)

    eventually(lambda: ("action tap", "ERR_DEADLINE") in steps_of(team, session).values())
    phone.show(screen(button("Later"), button("Pay", (40, 900, 1040, 1040))))
    pays_once_more(team, session, phone, answered)
    assert tapped(phone) == ["Pay"] * 2


@pytest.mark.slow
def test_a_web_process_takes_no_request_before_it_can_serve_it(team, background):
    web, port = team.new_web(), free_port()
    with psycopg.connect(team.env["DATABASE_URL"]) as other_process:
        other_process.execute("LOCK TABLE django_migrations")
        starting = background(web.start, port=port)
        eventually(lambda: team.query("SELECT 1 FROM pg_locks WHERE NOT granted"))

        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port))

    assert starting.result().call("health").code is None
    web.stop()


def test_a_client_that_drops_takes_its_waiting_tap_along(team, session, phone):
    begin_tap_on_later(session, phone).close()

    eventually(lambda: ("action tap", "ERR_DEADLINE") in steps_of(team, session).values())
    phone.show(screen(button("Later"), button("Pay", (40, 900, 1040, 1040))))
    pays_once_more(team, session, phone)
    assert tapped(phone) == ["Pay"]


def restart_adb(worker):
    worker.adb.restart()
    worker.adb.connect(int(worker.serial.rpartition(":")[2]))


def unplug(worker):
    worker.adb.disconnect(worker.serial)
    worker.adb.connect(int(worker.serial.rpartition(":")[2]))


def kill_automation(worker):
    worker.phone.kill_automation()


@pytest.mark.parametrize("fault", [restart_adb, unplug, kill_automation])
def test_the_way_to_the_phone_breaks_during_a_tap(team, worker, session, phone, background, fault):
    phone.faults.slow("click", after=3)
    under_way = background(pay, session)
    eventually(lambda: phone.inputs)

    fault(worker)

    answer = under_way.result()
    assert (answer.code, answer.error["context"]["input_sent"]) == ("ERR_OUTCOME_UNKNOWN", True)
    assert len(calls(phone, "click")) == 1
    pays_once_more(team, session, phone, answer)


@pytest.mark.slow
def test_the_disk_of_the_database_and_the_logs_fills_up(team, session, phone, disk):
    if not disk.is_mount():
        pytest.skip("Only root can mount a disk to fill.")
    with pytest.raises(OSError, match=str(errno.ENOSPC)):
        (disk / "filler").write_bytes(bytes(64 << 20))
    answers = []
    try:
        while sum(answer.code == "ERR_SERVICE_UNAVAILABLE" for answer in answers) < 3:
            assert len(answers) < 400, "Every step still found room."
            answers.append(pay(session))
    finally:
        (disk / "filler").unlink()

    # Once a step has found no room, input is refused.
    assert [answer.code for answer in answers[:-3]] == [None] * len(tapped(phone))
    eventually(lambda: {answer["diagnostic_id"] for answer in answers} <= steps_of(team, session).keys())
    pays_once_more(team, session, phone, *answers)
