"""`daemon start`, `stop` and `status`."""

import os
from contextlib import suppress
from pathlib import Path

from agentweb import home
from agentweb.cli import printing
from agentweb.cli.arguments import UsageError
from agentweb.cli.local import local, option
from agentweb.client import connection, launching
from agentweb.client.endpoint import to_current_server
from agentweb.client.table import Fields
from agentweb.core.errors import CommandError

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


def checked_port(fields: Fields, command: str) -> int | None:
    port: int | None = fields.get("port")
    if port is not None and not 0 <= port < 2**16:
        raise UsageError("--port takes 0 to 65535.", command)
    return port


@local("daemon start", *SERVING, needs_posix=True)
def start(fields: Fields) -> int:
    """Run the server in the background, and print its link."""
    port = checked_port(fields, "daemon start")
    options = [] if port is None else ["--port", str(port)]
    options += ["--host", fields["host"]] if "host" in fields else []
    options += [_DEMO_FLAGS[fields["demo"]]] if "demo" in fields else []
    running = to_current_server() or launching.wait_for_holder()
    (running or launching.launch(options, os.environ)).stream.close()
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
    if home.read_server_info() is None:
        with suppress(CommandError):
            if connected := launching.wait_for_holder():
                connected.stream.close()
    if home.is_locked():
        launching.stop()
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
