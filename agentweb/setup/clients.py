"""What each client must be told, and in which of its files."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from agentweb.setup.editing import Keys
from agentweb.skill.installing import NAME, absolute, folder_of

# They choose the server and the device. Clients pass only some variables on, so their settings hold these.
VARIABLES = (
    "AGENTWEB_URL",
    "AGENTWEB_HOME",
    "XDG_STATE_HOME",
    "ANDROID_SERIAL",
    "ANDROID_ADB_SERVER_HOST",
    "ANDROID_ADB_SERVER_PORT",
    "ANDROID_HOME",
    "ANDROID_SDK_ROOT",
)
# agentweb ends each command by its own deadline, and a flow may run for long.
_CALL_LIMIT_S = 3600
# The keys of an earlier entry that would contradict the new one.
_REPLACED = {"type", "url", "httpUrl", "headers", "http_headers", "env_http_headers", "bearer_token_env_var"}
_REPLACED |= {"trust", "default_tools_approval_mode"}


class Change(NamedTuple):
    path: Path
    keys: Keys
    # Takes the present value, or None.
    update: Callable[[Any], Any]
    # Only what is ours, since the user's part of a value may hold a secret.
    shown: object


def _entry(path: Path, table: str, ours: dict[str, Any]) -> Change:
    def update(old: Any) -> dict[str, Any]:
        kept = {key: value for key, value in dict(old or {}).items() if key not in _REPLACED}
        env = {name: value for name, value in dict(kept.pop("env", {})).items() if name not in VARIABLES}
        return kept | ours | {"env": env | ours["env"]}

    return Change(path, (table, NAME), update, ours)


def _claude(server: dict[str, Any], *, asks: bool) -> list[Change]:
    rule = f"mcp__{NAME}"

    def update(old: Any) -> list[str] | None:
        if not isinstance(old, list | None):
            raise ValueError("permissions.allow is not a list")
        if (rule in (old or ())) != asks:
            return old
        return [each for each in old or () if each != rule] + [rule] * (not asks)

    state = absolute(os.environ.get("CLAUDE_CONFIG_DIR") or "~") / ".claude.json"
    shown = f"{'without' if asks else 'with'} {rule}"
    return [
        _entry(state, "mcpServers", {"type": "stdio", **server}),
        Change(folder_of("claude") / "settings.json", ("permissions", "allow"), update, shown),
    ]


def _codex(server: dict[str, Any], *, asks: bool) -> list[Change]:
    # Or a variable that is set later would move its shell to another phone, and leave its tools behind.
    passed_on = [name for name in (*VARIABLES, "AGENTWEB_TOKEN") if name not in server["env"]]
    ours = {"env_vars": passed_on, "tool_timeout_sec": _CALL_LIMIT_S}
    ours |= {} if asks else {"default_tools_approval_mode": "approve"}
    return [_entry(folder_of("codex") / "config.toml", "mcp_servers", server | ours)]


def _gemini(server: dict[str, Any], *, asks: bool) -> list[Change]:
    ours = {"timeout": _CALL_LIMIT_S * 1000, "trust": not asks}
    return [_entry(folder_of("gemini") / "settings.json", "mcpServers", server | ours)]


CLIENTS = {"claude": _claude, "codex": _codex, "gemini": _gemini}
