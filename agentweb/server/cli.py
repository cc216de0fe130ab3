"""`agentweb serve` and `agentweb worker`: their options and what they print."""

import json
import logging
import os
import sys
import threading
import webbrowser
from contextlib import suppress
from typing import NoReturn

from agentweb import __version__, home
from agentweb.cli import printing
from agentweb.cli.commands.daemon import DEMO, SERVING, checked_port
from agentweb.cli.local import local, option
from agentweb.client.table import Fields
from agentweb.core.verdicts import ExitCode
from agentweb.server import run, startup, team_worker
from agentweb.server.demo import things_to_try
from agentweb.server.sockets import DEFAULT_PORT, LOOPBACK


@local("serve", *SERVING, option("--no-browser", "set", "Do not open the dashboard."), needs_posix=True)
def serve(fields: Fields) -> int:
    """Run the server and the dashboard in the foreground."""
    port = checked_port(fields, "serve")

    def on_ready(ready: run.Ready) -> None:
        link = home.sign_in_link(ready.info)
        if ready.info.get("team"):
            # A service's output is often shipped elsewhere, so it gets no token.
            facts = {"url": ready.info["url"], "pid": ready.info["pid"], "site_url": ready.site_url}
            printing.write(json.dumps(facts) + "\n" if fields.get("json") else _team_banner(ready))
            return
        if fields.get("json"):
            printing.write(json.dumps({**ready.info, "link": link, "demo_serial": ready.demo_serial}) + "\n")
        else:
            printing.write(_banner(ready, link, moved=port is None and not link.count(f":{DEFAULT_PORT}/")))
        if not fields.get("no_browser") and _has_display():
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    with suppress(KeyboardInterrupt):
        run.serve(fields.get("host", LOOPBACK), port, fields.get("demo", "never"), on_ready)
    _exit()


@local(
    "worker",
    option("--name", "str", "Its name in SERIAL@WORKER. Without it, the last one, or the host's."),
    DEMO,
    needs_posix=True,
)
def work(fields: Fields) -> int:
    """Offer this host's devices to a team's server. It needs DATABASE_URL and REDIS_URL."""

    def on_ready(ready: team_worker.Ready) -> None:
        if fields.get("json"):
            facts = {"worker": ready.name, "pid": os.getpid(), "demo_serial": ready.demo_serial}
            printing.write(json.dumps(facts) + "\n")
        else:
            lines = [f"agentweb {__version__} works as {ready.name}. Ctrl-C stops it.", ""]
            printing.write("\n".join([*lines, *_under("Devices", ready.device_lines), ""]))

    with suppress(KeyboardInterrupt):
        team_worker.work(fields.get("name"), fields.get("demo", "never"), on_ready)
    _exit()


def _exit() -> NoReturn:
    logging.shutdown()
    # A command's thread may be stuck on a device that hangs, and Python would wait for it.
    os._exit(ExitCode.FAILED if startup.has_failed.is_set() else ExitCode.DONE)


def _has_display() -> bool:
    """Without one, Python would open a text browser in this terminal."""
    return sys.platform == "darwin" or any(map(os.environ.get, ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"]))


def _under(title: str, lines: list[str]) -> list[str]:
    return [f"  {'' if index else title:<11}{line}" for index, line in enumerate(lines)]


def _team_banner(ready: run.Ready) -> str:
    lines = [f"agentweb {__version__} serves a team. Ctrl-C stops it.", "", f"  Dashboard  {ready.site_url}/"]
    lines += [f"  Listening  {ready.info['url']}", *_under("Devices", ready.device_lines), ""]
    return "\n".join(
        [*lines, "Invite the first admin, from here: agentweb user invite NAME --role admin", ""]
    )


def _banner(ready: run.Ready, link: str, *, moved: bool) -> str:
    lines = [f"agentweb {__version__} is ready. Ctrl-C stops it.", "", f"  Dashboard  {link}"]
    lines += [f"  API        {ready.info['url']}/api/v1/docs", f"  State      {home.directory()}"]
    lines += _under("Devices", ready.device_lines)
    if ready.demo_serial:
        lines += [
            "",
            f"{ready.demo_serial} is a virtual phone: a stand-in to try things on, not real Android.",
            *things_to_try(home.directory(), ready.demo_serial),
        ]
    if moved:
        lines += ["", f"Port {DEFAULT_PORT} is taken by another program, so a free one is used."]
    return "\n".join(lines) + "\n"
