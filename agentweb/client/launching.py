"""Starts this machine's server in the background."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress

from agentweb import home
from agentweb.client import connection
from agentweb.client.connection import Connection
from agentweb.core.errors import Code, CommandError, code_named

_START_TIMEOUT_S = 90


def launch(options: list[str], *, was_asked_for: bool = False) -> Connection:
    """If another process starts one at the same moment, this connects to whichever wins."""
    # In a developer's shell these belong to their own project, so only `daemon start` uses them.
    ignored = () if was_asked_for else home.TEAM_VARIABLES
    inherited = {name: value for name, value in os.environ.items() if name not in ignored}
    with tempfile.TemporaryFile() as printed:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "agentweb", "serve", "--no-browser", "--json", *options],
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=printed,
            cwd="/",
            env={**inherited, "AGENTWEB_HOME": str(home.directory())},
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


def _why_it_failed(printed: str) -> CommandError:
    with suppress(ValueError, KeyError):
        error = json.loads(printed)["error"]
        return CommandError(code_named(error["code"]), error["message"], error["remediation"])
    last_line = printed.strip().rpartition("\n")[2] or "it printed nothing"
    return CommandError(
        Code.SERVER_UNREACHABLE, f"The server did not start: {last_line}", "Run `agentweb serve` to see why."
    )
