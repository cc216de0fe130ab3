"""Backups of a server that works alone, and what a restore refuses."""

import fcntl
import io
import json
import random
import sqlite3
import threading
import zipfile
from contextlib import closing

import pytest

from agentweb.core.errors import CommandError
from agentweb.operations.backup import archive
from tests.agentweb.operations.support import assert_shows_the_released_home, members_of, unpack_released_home
from tests.support.adb import AdbServer
from tests.support.server import Server


@pytest.fixture(scope="module")
def adb():
    with AdbServer() as adb:
        yield adb


@pytest.fixture(scope="module")
def upgraded(adb, tmp_path_factory):
    """A server on the home that the first release left, and what that release answered."""
    home = tmp_path_factory.mktemp("released")
    answered = unpack_released_home(home)
    server = Server(home, adb.env).start()
    yield server, answered
    server.stop()


@pytest.fixture(scope="module")
def backup(upgraded):
    """Made while the server writes."""
    server, done, outcomes = upgraded[0], threading.Event(), []
    trace_id = upgraded[1]["pages"][0].split("/")[2]

    def keep_writing():
        while not done.wait(0.05):
            outcomes.append(server.call("trace pin", id=trace_id).code)

    (writer := threading.Thread(target=keep_writing)).start()
    made = server.cli("backup", "-", text=False)
    done.set()
    writer.join()
    assert (made.returncode, set(outcomes)) == (0, {None}), made.stderr
    assert made.stderr.decode().startswith("✓ Backed up ")
    return made.stdout


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as writing:
        for name, content in members.items():
            writing.writestr(name, content)
    return packed.getvalue()


def with_manifest(backup, **changes):
    members = members_of(backup)
    return zipped(members | {"backup.json": json.dumps(json.loads(members["backup.json"]) | changes)})


def refusal_of(content):
    try:
        with archive.opened_and_checked(io.BytesIO(content)):
            return None
    except CommandError as refusal:
        return refusal.message


def test_a_home_of_the_first_release_opens_whole(upgraded):
    assert_shows_the_released_home(*upgraded)


@pytest.mark.slow
def test_a_backup_restores_into_an_empty_home_once(adb, upgraded, backup, tmp_path):
    server = Server(tmp_path / "new", adb.env)
    assert server.cli("restore", "-", input=backup, text=False).returncode == 0
    with closing(sqlite3.connect(server.home / "agentweb.sqlite3")) as database:
        before = list(database.iterdump())

    again = server.cli("restore", "-", input=backup, text=False)

    assert (again.returncode, b"already holds data" in again.stdout) == (1, True)
    with closing(sqlite3.connect(server.home / "agentweb.sqlite3")) as database:
        assert list(database.iterdump()) == before
    try:
        assert_shows_the_released_home(server.start(), upgraded[1])
        assert b"is running" in server.cli("restore", "-", input=backup, text=False).stdout
    finally:
        server.stop()


def test_a_backup_holds_no_key_or_token(upgraded, backup):
    held = b"".join(members_of(backup).values())
    secrets = json.loads((upgraded[0].home / "secrets.json").read_text())
    assert [name for name, secret in secrets.items() if secret.encode() in held] == []


def test_a_backup_overwrites_nothing(upgraded, tmp_path):
    (tmp_path / "old.zip").write_text("last week's")
    assert "exists" in upgraded[0].cli("backup", str(tmp_path / "old.zip")).stdout
    assert (tmp_path / "old.zip").read_text() == "last week's"


@pytest.mark.slow
def test_a_backup_names_the_files_that_the_server_has_lost(tmp_path):
    unpack_released_home(tmp_path / "home")
    gone, cut, changed = (next(tmp_path.glob(f"home/files/*/*.{kind}")) for kind in ("jpg", "xml.gz", "png"))
    gone.unlink()
    cut.write_bytes(cut.read_bytes()[:-20])
    changed.write_bytes(b"another picture")

    made = json.loads(Server(tmp_path / "home", {}).cli("backup", str(tmp_path), "--json").stdout)

    assert set(made["left_out"]) == {gone.name, cut.stem, changed.name}
    [written] = tmp_path.glob("agentweb-*.zip")
    assert (written.stat().st_mode & 0o777, refusal_of(written.read_bytes())) == (0o600, None)


def test_gc_is_refused_while_a_backup_holds_the_lock(upgraded):
    with (upgraded[0].home / "gc.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert upgraded[0].call("gc", dry_run=True).code == "ERR_UPKEEP_RUNNING"


def test_each_kind_of_bad_backup_is_told_apart(backup):
    members = members_of(backup)
    picture = next(name for name in members if name.endswith(".png"))
    steps = "tables/traces.step.jsonl"
    bad = {
        "not an agentweb backup": [b"", b"SQLite format 3", zipped({"manifest.json": "{}"})],
        "its end is missing": [backup[: len(backup) // 2]],
        "saved as text": [backup[:999].decode("latin-1").encode("utf-16")],
        "never finished": [zipped({steps: members[steps]})],
        "newer agentweb": [
            with_manifest(backup, version=2, tables="anything"),
            with_manifest(backup, migrations=[["traces", "0099_next_year"]]),
        ],
        "does not have its checksum": [
            zipped(members | {picture: b"another"}),
            zipped(members | {steps: members[steps].partition(b"\n")[2]}),
            zipped({name: content for name, content in members.items() if name != steps}),
        ],
        "files that it lists": [
            zipped({name: content for name, content in members.items() if name != picture}),
            zipped({name.replace(picture, "files/../x"): content for name, content in members.items()}),
        ],
        "not a backup's manifest": [zipped(members | {"backup.json": "[]"})],
    }
    for cause, contents in bad.items():
        for content in contents:
            assert cause in refusal_of(content)


def test_a_flipped_bit_is_refused_or_changes_nothing(backup):
    chance, whole = random.Random(9), members_of(backup)
    # The end holds the zip's directory.
    for place in [*chance.sample(range(len(backup)), 10), *chance.sample(range(-6000, 0), 30)]:
        flipped = bytearray(backup)
        flipped[place] ^= 1 << chance.randrange(8)
        assert refusal_of(bytes(flipped)) or members_of(bytes(flipped)) == whole
