"""Leases and retries on Postgres, through two web processes and two workers."""

import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.support.people import member
from tests.support.scenes import button, screen, tapped
from tests.support.server import ROOT, eventually

STORES_ODD_VALUES = r"""
import django
django.setup()
from django.db import transaction
from devices.models import Device
from sessions_app.models import SettingChange

with transaction.atomic():
    odd, device = "a\0\ud83d" + "x" * 999, Device.objects.earliest("pk")
    Device.objects.filter(pk=device.pk).update(model=odd, sdk=10**30)
    change = SettingChange.objects.create(device=device, name=odd, before={odd: [odd]})
    change.refresh_from_db()
    stored = "a\ufffd\ufffd" + "x" * 999
    assert (change.name, change.before) == (stored, {stored: [stored]})
    assert Device.objects.get(model=odd).sdk == 2**63 - 1
    transaction.set_rollback(True)
"""


@pytest.fixture(scope="module")
def second_web(_shared_team):
    web = _shared_team.new_web().start()
    yield web
    web.stop()


@pytest.mark.slow
def test_a_race_through_two_web_processes_gives_each_device_once(team, second_web, background):
    other = member(team.web, "operator")
    callers = [team.web, second_web, other, replace(other, server=second_web)] * 2
    for _ in range(5):
        asked = [background(caller.call, "session start", free=True) for caller in callers]

        answers = [each.result() for each in asked]
        assert sorted(each["worker"] for each in answers if not each.code) == ["north", "south"]
        assert {each.code for each in answers} == {None, "ERR_DEVICE_BUSY"}
        team.web.close_sessions()


def test_a_retry_through_another_web_process_is_not_run(team, second_web, background):
    north = team.workers[0]
    north.phone.show(screen(button("Pay")))
    tap = {"session_id": team.web.open_session(north.serial).id, "ref": "text:Pay"}

    key = {"Idempotency-Key": "pay-once"}
    sent = [background(web.call, "action tap", headers=key, **tap) for web in [team.web, second_web] * 3]

    assert len({each.result().body for each in sent}) == 1
    assert tapped(north.phone) == ["Pay"]


@pytest.mark.slow
def test_the_same_serial_on_two_workers_is_told_apart(team):
    north, south = team.workers

    def twins():
        devices = team.web.call("device list")["devices"]
        return {each["address"]: each["free"] for each in devices if each["serial"] == north.serial}

    south.adb.connect(int(north.serial.rpartition(":")[2]))
    try:
        eventually(lambda: list(twins().values()) == [True, True])
        assert (
            team.web.call("session start", device_serial=north.serial, wait=True).code
            == "ERR_TARGET_REQUIRED"
        )
        started = team.web.call("session start", device_serial=north.address, free=True)

        assert started["device_address"] == north.address
        assert twins() == {north.address: False, f"{north.serial}@south": True}
        assert twins().keys() < team.web.call("health")["devices"].keys()
        assert f"device={north.address} " in team.web.call("session list", as_text=True).text
        assert f'data-start-session="{north.serial}@south"' in team.web.request("GET", "/").text
    finally:
        south.adb.disconnect(north.serial)
        eventually(lambda: len(twins()) == 1)


@pytest.mark.slow
def test_an_admin_releases_the_device_of_a_dead_worker(team):
    south, other = team.workers[1], member(team.web, "operator")
    session_id = other.call("session start", worker="south")["session_id"]
    south.stop(signal.SIGKILL)
    try:
        released = team.web.call("device release", serial=south.serial)
        assert released["closed_sessions"] == [session_id]
    finally:
        south.start()
        team.wait_for(south)

    assert other.call("action back", session_id=session_id).code == "ERR_LEASE_LOST"
    assert south.phone.inputs == []
    team.web.open_session(south.serial).do("action back")


@pytest.mark.slow
def test_postgres_takes_what_sqlite_does(team):
    env = team.web.env | {"DJANGO_SETTINGS_MODULE": "agentweb.settings"}

    subprocess.run([sys.executable, "-c", STORES_ODD_VALUES], env=env, cwd=ROOT, check=True)
