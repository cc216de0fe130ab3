"""Where the home is, and its server.json. Without pathlib, which would add 15% to each CLI call."""

import json
import os
import sys
from typing import NotRequired, TypedDict

# ruff: noqa: PTH111, PTH118, PTH123


class ServerInfo(TypedDict):
    url: str
    token: str
    pid: int
    socket: str
    # Its workers are on other hosts, so files are uploaded and downloaded.
    team: NotRequired[bool]


def home_path() -> str:
    if chosen := os.environ.get("AGENTWEB_HOME"):
        return os.path.expanduser(chosen)
    if sys.platform == "darwin":
        return os.path.expanduser("~/Library/Application Support/agentweb")
    return os.path.join(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "agentweb")


def read_server_info() -> ServerInfo | None:
    try:
        with open(os.path.join(home_path(), "server.json"), "rb") as file:
            info: ServerInfo = json.load(file)
    except (OSError, ValueError):
        return None
    return info if isinstance(info, dict) and info.keys() >= ServerInfo.__required_keys__ else None
