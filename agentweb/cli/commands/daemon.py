"""`daemon start`, `stop` and `status`."""

import os
import signal
import time
from pathlib import Path

from agentweb import home
from agentweb.cli import printing
from agentweb.cli.local import local, option
from agentweb.client import connection
from agentweb.client.launching import launch
from agentweb.client.table import Fields
from agentweb.core.errors import Code, CommandError

_STOP_TIMEOUT_S = 30
_DEMO_FLAGS = {"always": "--demo", "without-device": "--demo-if-no-device"}

DEMO = option("--demo", "set", "Start a virtual phone too.", value="always")
SERVING = [
    option("--port", "int", "The port; 0 for any. Without it, 8642 if that is free."),
    option("--host", "str", "The address to listen on, with AGENTWEB_PUBLIC_URL. Else 127.0.0.1."),
    DEMO,
    option(
        "--demo-if-no-device", "set", "Start one only if no device is attached.", "demo", "without-device"
    ),
]


@local("daemon start", *SERVING, needs_posix=True)
def start(fields: Fields) -> int:
    """Run the server in the background, and print its link."""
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
    return printing.write_result(fields, result, text)


@local("daemon stop", needs_posix=True)
def stop(fields: Fields) -> int:
    """Stop the server."""
    if not home.is_locked():
        return printing.write_result(fields, {"status": "done", "stopped": False}, "Daemon not running")
    info, health = home.read_server_info(), connection.local_health()
    # A pid from a file may belong to another program by now.
    if not info or health.get("pid") != info["pid"]:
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
    return printing.write_result(fields, {"status": "done", "stopped": True}, "Daemon stopped")


@local("daemon status", needs_posix=True)
def status(fields: Fields) -> int:
    """Show the server's state as JSON. It never starts one."""
    info, health = home.read_server_info(), connection.local_health()
    printing.write_json(
        {
            "pid": info and info["pid"],
            "pid_running": bool(info) and home.is_locked(),
            "pid_matches_daemon": bool(info and health.get("pid") == info["pid"]),
            "socket": info and info["socket"],
            "socket_exists": bool(info and Path(info["socket"]).exists()),
            "url": info and info["url"],
            "home": str(home.directory()),
            "health": health or None,
        }
    )
    return 0
