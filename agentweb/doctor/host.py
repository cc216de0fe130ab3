"""Checks of this machine: the home, the disk, the database, the server, the SDK, the mirror and the proxy."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from agentweb import __version__, home
from agentweb.client import connection
from agentweb.client.endpoint import local_server_is_a_teams
from agentweb.core import installation
from agentweb.core.errors import CommandError
from agentweb.doctor.findings import Finding
from agentweb.server_info import is_outdated
from devices.emulators import sdk
from devices.mirror.scrcpy import release
from devices.proxy import program as mitmproxy

_LOW_BYTES, _FULL_BYTES = 2 << 30, 100 << 20
# Their tables are Django's to migrate.
_DJANGOS_APPS = ("auth", "contenttypes", "sessions")


def disk() -> Iterator[Finding]:
    nearest = home.nearest_existing()
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        fix = "In a sandbox, run this outside it. Otherwise set AGENTWEB_HOME to a writable folder."
        yield Finding("home", "problem", f"{nearest} is not a folder that can be written to.", fix)
        return
    yield Finding("home", "ok", str(home.directory()))
    free = shutil.disk_usage(nearest).free
    message = f"{free / (1 << 30):.1f} GiB are free."
    if free >= _LOW_BYTES:
        yield Finding("disk", "ok", message)
    else:
        fix = "Free some space, as with `agentweb gc`, or move AGENTWEB_HOME to another disk."
        yield Finding("disk", "problem" if free < _FULL_BYTES else "warning", message, fix)


def _is_workers_home() -> bool:
    return os.path.exists(home.directory() / "heartbeat")  # noqa: PTH110


def database() -> Iterator[Finding]:
    if local_server_is_a_teams() or _is_workers_home():
        yield Finding("database", "note", "It is a team's Postgres.", "Check it with `agentweb ready`.")
        return
    path = home.directory() / "agentweb.sqlite3"
    if not os.path.exists(path):  # noqa: PTH110
        yield Finding("database", "ok", "There is none yet. The first start makes it.")
        return
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=5)) as opened:
            verdict = opened.execute("PRAGMA quick_check(1)").fetchone()[0]
            has_table = opened.execute(
                "SELECT 1 FROM sqlite_master WHERE name = 'django_migrations'"
            ).fetchone()
            applied = (
                opened.execute("SELECT app, name FROM django_migrations").fetchall() if has_table else []
            )
    except sqlite3.Error as fault:
        verdict, applied = str(fault), []
    # SQLite cannot even read a database beside which it may not write.
    if home.is_read_only() or not os.access(path, os.W_OK):
        fix = "In a sandbox, run this outside it. Otherwise make it writable."
        yield Finding("database", "problem", f"{path} is read-only here, so it was not checked.", fix)
    elif verdict != "ok":
        message = f"{path} cannot be used: {verdict}."
        fix = "Run `agentweb daemon stop`. Then restore the file, or move it away to start afresh."
        yield Finding("database", "problem", message, fix)
    elif any(app not in _DJANGOS_APPS and not _has_migration(app, name) for app, name in applied):
        fix = "Upgrade agentweb, or set another AGENTWEB_HOME."
        yield Finding("database", "problem", f"{path} was written by a newer release.", fix)
    else:
        yield Finding("database", "ok", f"{path.stat().st_size / 1e6:.1f} MB, and sound.")


def _has_migration(app: str, name: str) -> bool:
    package = Path(__file__).parents[1]
    return any((root / app / "migrations" / f"{name}.py").exists() for root in (package, package.parent))


def server() -> Iterator[Finding]:
    """It never starts one."""
    if health := connection.local_health():
        if (info := home.read_server_info()) and is_outdated(info):
            message = "agentweb was upgraded while it ran."
            yield Finding("server", "problem", message, installation.HOW_TO_RESTART)
        elif health.get("version") == __version__:
            yield Finding("server", "ok", f"It is running (pid {health.get('pid')}).")
        else:
            message = f"It is v{health.get('version')}, and this program is v{__version__}."
            yield Finding(
                "server", "warning", message, "Run `agentweb daemon stop`. The next command starts it."
            )
    elif _is_workers_home() and home.is_locked():
        yield Finding("server", "ok", "A team's worker is running on this home.")
    elif home.is_locked():
        fix = f"Unless it is starting, {home.how_to_end_holder()}. See {home.log_file()}."
        yield Finding("server", "problem", "It holds the home, and does not answer.", fix)
    else:
        yield Finding("server", "ok", "It is not running. The first command starts it.")


def remote_server(url: str) -> Iterator[Finding]:
    try:
        listed = connection.to_url(url).get("/devices")
    except CommandError as fault:
        yield Finding.of("server", fault)
        return
    if "devices" not in listed:
        said = listed.get("error", {}).get("message", "The answer did not come from agentweb.")
        yield Finding("server", "problem", said, "Check AGENTWEB_URL and AGENTWEB_TOKEN.")
        return
    yield Finding("server", "ok", "The one at AGENTWEB_URL answers. Run doctor on its machine for the rest.")
    if listed.get("warning"):
        yield Finding("adb", "problem", "The server cannot reach adb.", listed["warning"])
    for device in listed["devices"]:
        remedy = device.get("remedy")
        yield Finding(
            device["serial"], "warning" if remedy else "ok", f"Its state is {device['state']}.", remedy
        )


def emulators() -> Iterator[Finding]:
    try:
        program, names = sdk.find_emulator(), sdk.list_avds()
    except CommandError as fault:
        yield Finding("sdk", "note", f"{fault.message} Only `emulator start` needs it.", fault.remediation)
        return
    if names:
        yield Finding("sdk", "ok", f"{program}, with {', '.join(names)}.")
    else:
        yield Finding(
            "sdk", "note", f"{program} has no AVDs.", "Make one with Android Studio or `avdmanager`."
        )


def mirror() -> Iterator[Finding]:
    found = release.find(home.directory())
    if isinstance(found, release.Server):
        yield Finding("mirror", "ok", f"It streams H.264 with scrcpy {found.version}, from {found.path}.")
    else:
        cause, run, fix = found.rpartition(" Run ")
        yield Finding(
            "mirror", "note", f"It sends JPEG pictures, which is slower. {cause}", run.lstrip() + fix
        )


def proxy() -> Iterator[Finding]:
    if found := mitmproxy.find(mitmproxy.environment_in(home.directory())):
        yield Finding("network", "ok", f"It captures requests with {found}.")
    else:
        message = f"There is no mitmdump. The first `network start` installs mitmproxy {mitmproxy.VERSION}."
        yield Finding("network", "note", message, "That takes uv or Python 3.12, and a package index.")
