"""Starts this machine's server in the background."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress

from agentweb import home
from agentweb.client import connection, sandbox
from agentweb.client.connection import Connection
from agentweb.core import installation
from agentweb.core.errors import Code, CommandError, code_named

SERVE = ["-P", "-m", "agentweb", "serve", "--no-browser", "--json"]

_START_TIMEOUT_S = 90
_STOP_TIMEOUT_S = 30
# A running server writes a lost server.json again within a second.
_MENDING_S = 10


def launch(options: list[str], environment: Mapping[str, str] | None = None) -> Connection:
    """If another process starts one at the same moment, this connects to whichever wins."""
    sandbox.require_sockets()
    if connected := wait_for_holder():
        return connected
    if home.is_read_only():
        raise sandbox.read_only_home(home.directory())
    if environment is None:
        # In a developer's shell these belong to their own project, so only `daemon start` uses them.
        environment = {name: value for name, value in os.environ.items() if name not in home.TEAM_VARIABLES}
    with tempfile.TemporaryFile() as printed:
        process = subprocess.Popen(
            [*_server_program(), *options],
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=printed,
            cwd="/",
            env={**environment, "AGENTWEB_HOME": str(home.directory())},
            start_new_session=True,
        )
        give_up_at = time.monotonic() + _START_TIMEOUT_S
        while time.monotonic() < give_up_at and (process.poll() is None or home.is_locked()):
            if connected := connection.to_local_server():
                # A Python client outlives this call, and would be left with a zombie and a warning.
                threading.Thread(target=process.wait, daemon=True).start()
                return connected
            time.sleep(0.01)
        process.terminate()
        printed.seek(0)
        raise _why_it_failed(printed.read().decode(errors="replace"))


def _server_program() -> list[str]:
    if installation.HAS_SERVER:
        return [sys.executable, *SERVE]
    if program := shutil.which("agentweb"):
        return [program, *SERVE[SERVE.index("serve") :]]
    raise CommandError(
        Code.SERVER_UNREACHABLE,
        "No server is running, and only agentweb's client is installed here.",
        "Install agentweb as a tool on the PATH, or set AGENTWEB_URL and AGENTWEB_TOKEN.",
    )


def wait_for_holder() -> Connection | None:
    """A connection to the server that holds the home, or None once nothing does."""
    began = changed_at = time.monotonic()
    while home.is_locked():
        if connected := connection.to_local_server():
            return connected
        now = time.monotonic()
        if home.holder()[1] and now < began + _START_TIMEOUT_S:
            changed_at = now
        elif now > changed_at + _MENDING_S:
            raise CommandError(
                Code.SERVER_UNREACHABLE,
                f"A process holds {home.directory()}, and does not answer as its server.",
                f"Unless it is a worker or a restore, {home.how_to_end_holder()}.",
            )
        time.sleep(0.02)
    return None


def stop() -> None:
    """Stops the server that holds the home, and waits until it has let go."""
    info, health = home.read_server_info(), connection.local_health()
    # A pid from a file may belong to another program by now.
    if not info or health.get("pid") != info["pid"]:
        raise CommandError(
            Code.DAEMON_IDENTITY,
            f"A process holds {home.directory()} and does not answer as its daemon, so it was not signalled.",
            f"If it is starting, try again in a moment. Otherwise {home.how_to_end_holder()}.",
        )
    os.kill(info["pid"], signal.SIGTERM)
    give_up_at = time.monotonic() + _STOP_TIMEOUT_S
    while home.is_locked() and home.holder()[0] in (None, info["pid"]):
        if time.monotonic() > give_up_at:
            message = f"The daemon (pid {info['pid']}) has not stopped."
            raise CommandError(Code.DAEMON_IDENTITY, message, "End it with `kill -9`.")
        time.sleep(0.02)


def _why_it_failed(printed: str) -> CommandError:
    with suppress(ValueError, KeyError):
        error = json.loads(printed)["error"]
        return CommandError(code_named(error["code"]), error["message"], error["remediation"])
    last_line = printed.strip().rpartition("\n")[2] or "it printed nothing"
    return CommandError(
        Code.SERVER_UNREACHABLE, f"The server did not start: {last_line}", "Run `agentweb serve` to see why."
    )
