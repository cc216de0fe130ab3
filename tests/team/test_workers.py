"""Workers on several hosts, behind several web processes."""

import json
import socket
import threading
from contextlib import contextmanager, suppress

import pytest

from agentweb.core.wording import MASK
from devices.virtual import VirtualPhone
from tests.support.adb import free_port
from tests.support.scenes import button, screen, tapped
from tests.support.server import Server, Session, eventually
from tests.team.support import pay_screen


@contextmanager
def one_port_for(*ports):
    """Each connection to it reaches the next of these ports, so that two phones get one serial."""

    def copy(source, target):
        with suppress(OSError), source:
            while data := source.recv(65536):
                target.sendall(data)

    def accept():
        for port in ports:
            ends = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
            for pair in (ends, ends[::-1]):
                pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=copy, args=pair, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield listener.getsockname()[1]


def test_two_hosts_have_a_device_with_the_same_serial(team):
    north, south = team.workers
    with (
        VirtualPhone() as first,
        VirtualPhone() as second,
        one_port_for(first.listen(), second.listen()) as port,
    ):
        serial, _ = north.adb.connect(port), south.adb.connect(port)
        try:
            eventually(lambda: team.web.call("device list", as_text=True).text.count(f"{serial}@") == 2)
            for phone in (first, second):
                phone.show(screen(button("Pay")))

            refused = team.web.call("session start", device_serial=serial)
            session = team.web.open_session(f"{serial}@south")
            session.do("action tap", ref="text:Pay")

            assert refused.error["context"]["serials"] == [f"{serial}@north", f"{serial}@south"]
            assert (tapped(first), tapped(second)) == ([], ["Pay"])
            session.do("session stop")
        finally:
            for worker in team.workers:
                worker.adb.disconnect(serial)
    eventually(lambda: len(team.web.call("device list")["devices"]) == 2)


@pytest.mark.slow
def test_a_session_and_its_refs_are_the_same_through_any_web_process(team):
    worker, other_web = team.workers[1], team.new_web().start()
    session = pay_screen(team, worker)

    answer = Session(other_web, session.id).do("action tap", ref=session.ref_of(label="Pay"))

    assert (answer.code, tapped(worker.phone), team.workers[0].phone.inputs) == (None, ["Pay"], [])
    assert other_web.call("session list")["sessions"][0]["url"] == f"{team.web.url}/sessions/{session.id}/"
    other_web.stop()


def test_what_names_no_device_names_its_worker(team):
    refused = team.web.call("emulator start", avd_name="Pixel")
    unknown = team.web.call("emulator start", avd_name="Pixel", worker="west")

    assert (refused.code, unknown.code) == ("ERR_TARGET_REQUIRED", "ERR_WORKER_LOST")
    assert "north, south" in refused.error["message"]


def test_a_boot_on_demand_names_its_worker_in_the_device(team):
    refused = team.web.call("measure span", span="OpenCart", boot=True, serial="emulator-5584")

    assert refused.code == "ERR_TARGET_REQUIRED"
    assert "@WORKER" in refused.error["remediation"]


def test_a_comment_is_masked_with_what_only_the_worker_knows(team):
    worker = team.workers[0]
    session = team.web.open_session(worker.address)
    session("action type", text="Tangerine-4410", secret=True)

    added = team.web.call("failure comment", id=session.id, step=1, text="It was Tangerine-4410.")

    assert added["comment"]["text"] == f"It was {MASK}."


@pytest.mark.slow
def test_a_second_worker_of_one_name_is_refused_and_harms_nothing(team, tmp_path):
    north = team.workers[0]
    session = pay_screen(team, north)

    ran = Server(tmp_path, north.env).cli("worker", "--name", "north")

    assert (ran.returncode, "Another worker named north" in ran.stdout) == (1, True)
    session.do("action tap", ref="text:Pay")
    assert tapped(north.phone) == ["Pay"]


def test_a_worker_with_another_key_is_named_as_the_cause(team):
    north = team.workers[0]
    session = pay_screen(team, north)
    [(key_id,)] = team.query("SELECT key_id FROM devices_worker WHERE name = 'north'")
    team.query("UPDATE devices_worker SET key_id = 'another' WHERE name = 'north'")
    try:
        eventually(lambda: session("ui snapshot").code)
        refused = session("action tap", ref="text:Pay")
    finally:
        team.query("UPDATE devices_worker SET key_id = %s WHERE name = 'north'", key_id)

    assert ("another secret key" in refused.error["message"], north.phone.inputs) == (True, [])
    session.do("ui snapshot")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "changes", "cause"),
    [
        ("worker", {"REDIS_URL": ""}, "needs REDIS_URL"),
        ("worker", {"REDIS_URL": "redis://:hunter2@127.0.0.1?colour=red"}, "'colour'"),
        ("worker --name a@b", {}, "cannot be a worker's name"),
        ("serve --demo", {}, "has no devices"),
        ("serve --host ::2", {"AGENTWEB_PUBLIC_URL": ""}, "Set AGENTWEB_PUBLIC_URL"),
        ("worker", {"AGENTWEB_SECRET_KEY": "short"}, "50 or more random characters"),
        ("worker", {"AGENTWEB_PUBLIC_URL": "phones.example.com/x"}, "not a scheme and a host"),
        ("worker", {"DATABASE_URL": "mysql://me:hunter2@127.0.0.1/x"}, "DATABASE_URL is not of the form"),
        (
            "worker",
            {"DATABASE_URL": f"postgres://me:hunter2@127.0.0.1:{free_port()}/x"},
            "Connection refused",
        ),
        ("worker", {"REDIS_URL": f"redis://:hunter2@127.0.0.1:{free_port()}"}, "Redis cannot be used"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_in_the_set_up_is_named(team, tmp_path, words, changes, cause):
    ran = Server(tmp_path, team.env | changes).cli(*words.split(), "--json")

    error = json.loads(ran.stdout)["error"]
    assert cause in f"{error['message']} {error['remediation']}"
    assert "hunter2" not in ran.stdout + ran.stderr


@pytest.mark.slow
def test_another_programs_database_is_left_alone(team, tmp_path):
    theirs = team.postgres.new_database()
    team.postgres.query(theirs, "CREATE TABLE invoices (id int)")

    ran = Server(tmp_path, team.env | {"DATABASE_URL": team.postgres.url(theirs)}).cli("serve", "--port", "0")

    assert "another program's tables, such as invoices" in ran.stdout
    assert team.postgres.query(theirs, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [
        ("invoices",)
    ]
