"""`daemon start`, `stop` and `status`."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentweb import home
from agentweb.cli import connection, printing
from agentweb.cli.arguments import Fields
from agentweb.cli.connection import Connection, NoAnswerError
from agentweb.core.errors import Code, CommandError, code_named

_START_TIMEOUT_S = 90
_STOP_TIMEOUT_S = 30
_DEMO_FLAGS = {"always": "--demo", "without-device": "--demo-if-no-device"}


def launch(options: list[str], *, was_asked_for: bool = False) -> Connection:
    """Starts a server in the background. If another CLI wins the race, its server is used."""
    # In a developer's shell these are about their own project, so only a deliberate start heeds them.
    unheeded = () if was_asked_for else home.TEAM_VARIABLES
    inherited = {name: value for name, value in os.environ.items() if name not in unheeded}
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


def _health() -> dict[str, Any] | None:
    if connected := connection.to_local_server():
        with suppress(NoAnswerError, ValueError):
            health: dict[str, Any] = json.loads(connected.request("GET", "/health", b"", "*/*", 10).body)
            return health
    return None


def start(fields: Fields) -> int:
    options = ["--port", str(fields["port"])] if "port" in fields else []
    options += ["--host", fields["host"]] if "host" in fields else []
    options += [_DEMO_FLAGS[fields["demo"]]] if "demo" in fields else []
    running = connection.to_local_server()
    (running or launch(options, was_asked_for=True)).stream.close()
    info = home.read_server_info()
    assert info is not None
    link = home.sign_in_link(info)
    text = f"Daemon {'already running' if running else 'started'} (pid {info['pid']})\nDashboard: {link}"
    result = {"status": "done", "started": not running, "pid": info["pid"], "url": info["url"], "link": link}
    if running and options:
        result["warning"] = "It keeps the options that it was started with. Run `agentweb daemon stop` first."
        text += f"\nWarning: {result['warning']}"
    printing.write_result(fields.get("json"), result, text)
    return 0


def stop(fields: Fields) -> int:
    if not home.is_locked():
        printing.write_result(fields.get("json"), {"status": "done", "stopped": False}, "Daemon not running")
        return 0
    info, health = home.read_server_info(), _health()
    # A pid from a file may belong to another program by now.
    if not info or not health or health.get("pid") != info["pid"]:
        raise CommandError(
            Code.DAEMON_IDENTITY,
            f"A process holds {home.directory()} and does not answer as its daemon, so it was not signalled.",
            "If it is starting, try again in a moment. Otherwise end it by the pid in server.json.",
        )
    os.kill(info["pid"], signal.SIGTERM)
    give_up_at = time.monotonic() + _STOP_TIMEOUT_S
    while home.is_locked():
        if time.monotonic() > give_up_at:
            raise CommandError(
                Code.DAEMON_IDENTITY,
                f"The daemon (pid {info['pid']}) has not stopped.",
                "End it with `kill -9`.",
            )
        time.sleep(0.02)
    printing.write_result(fields.get("json"), {"status": "done", "stopped": True}, "Daemon stopped")
    return 0


def status(fields: Fields) -> int:
    info, health = home.read_server_info(), _health()
    printing.write_json(
        {
            "pid": info and info["pid"],
            "pid_running": bool(info) and home.is_locked(),
            "pid_matches_daemon": bool(info and health and health.get("pid") == info["pid"]),
            "socket": info and info["socket"],
            "socket_exists": bool(info and Path(info["socket"]).exists()),
            "url": info and info["url"],
            "home": str(home.directory()),
            "health": health,
        }
    )
    return 0
