"""`agentweb serve`, as the terminal sees it."""

import json
import logging
import os
import sys
import threading
import webbrowser
from contextlib import suppress

from agentweb import __version__, home
from agentweb.cli import printing
from agentweb.cli.arguments import Fields, UsageError
from agentweb.server import run
from agentweb.server.sockets import DEFAULT_PORT


def checked_port(fields: Fields, command: str) -> int | None:
    port: int | None = fields.get("port")
    if port is not None and not 0 <= port < 2**16:
        raise UsageError("--port takes 0 to 65535.", command)
    return port


def serve(fields: Fields) -> int:
    port = checked_port(fields, "serve")

    def on_ready(ready: run.Ready) -> None:
        link = home.sign_in_link(ready.info)
        if fields.get("json"):
            printing.write(json.dumps({**ready.info, "link": link, "demo_serial": ready.demo_serial}) + "\n")
        else:
            printing.write(_banner(ready, link, moved=port is None and not link.count(f":{DEFAULT_PORT}/")))
        if not fields.get("no_browser") and _has_display():
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    with suppress(KeyboardInterrupt):
        run.serve(port, fields.get("demo", "never"), on_ready)
    logging.shutdown()
    # A command's thread may be stuck on a device that hangs, and Python would wait for it.
    os._exit(0)


def _has_display() -> bool:
    """Without one, Python would open a text browser in this terminal."""
    return sys.platform == "darwin" or any(map(os.environ.get, ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"]))


def _banner(ready: run.Ready, link: str, *, moved: bool) -> str:
    lines = [f"agentweb {__version__} is ready. Ctrl-C stops it.", "", f"  Dashboard  {link}"]
    lines += [f"  API        {ready.info['url']}/api/v1/docs", f"  State      {home.directory()}"]
    lines += [f"  {'' if index else 'Devices':<11}{line}" for index, line in enumerate(ready.device_lines)]
    if ready.demo_serial:
        lines += [
            "",
            f"{ready.demo_serial} is a virtual phone: a stand-in to try things on, not real Android.",
        ]
    if moved:
        lines += ["", f"Port {DEFAULT_PORT} is taken by another program, so a free one is used."]
    return "\n".join(lines) + "\n"
