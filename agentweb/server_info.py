"""Where the home is, and its server.json. Without pathlib, which would add 15% to each CLI call."""

import json
import os
import sys
from typing import NotRequired, TypedDict

from agentweb import __version__
from agentweb.core import installation

# ruff: noqa: PTH111, PTH118, PTH123


class ServerInfo(TypedDict):
    url: str
    token: str
    pid: int
    socket: str
    # Its workers are on other hosts, so files are uploaded and downloaded.
    team: NotRequired[bool]
    # Its release, where that is installed, and how the files were when it started.
    version: NotRequired[str]
    installed_in: NotRequired[str]
    stamp: NotRequired[str]


_TYPES = {"url": str, "token": str, "pid": int, "socket": str}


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
    except (OSError, ValueError, RecursionError):
        return None
    is_whole = isinstance(info, dict) and all(type(info.get(key)) is kind for key, kind in _TYPES.items())
    return info if is_whole else None


def is_outdated(info: ServerInfo) -> bool:
    """Whether the server's files have been replaced, or this program has a newer server than that."""
    if "stamp" not in info:
        return installation.HAS_SERVER
    if installation.stamp_of(str(info.get("installed_in"))) != info["stamp"]:
        return True
    return installation.HAS_SERVER and _numbers(str(info.get("version"))) < _numbers(__version__)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]
