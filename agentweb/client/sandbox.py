"""Errors for a coding agent's sandbox, in which the server can be neither reached nor started."""

import os
import socket

from agentweb.core.errors import Code, CommandError

_USE_MCP = "Use agentweb's MCP tools, which run outside it, or ask to run this command outside the sandbox."


def _is_codex() -> bool:
    return any(name.startswith(("CODEX_SANDBOX", "CODEX_THREAD_ID")) for name in os.environ)


def sockets_denied() -> CommandError:
    whose, setting = "A sandbox or a permission", "Your user can allow local sockets in its settings."
    if _is_codex():
        whose = "Codex's sandbox"
        setting = (
            "Your user can allow it with `--sandbox workspace-write`, and `network_access = true` under "
            "[sandbox_workspace_write] in ~/.codex/config.toml."
        )
    message = f"{whose} denies this command the socket to agentweb's server. Nothing was sent or started."
    return CommandError(Code.SERVER_UNREACHABLE, message, f"{_USE_MCP} {setting}")


def require_sockets() -> None:
    try:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
        if hasattr(socket, "AF_UNIX"):
            socket.socket(socket.AF_UNIX).close()
    except PermissionError:
        raise sockets_denied() from None


def read_only_home(folder: object) -> CommandError:
    return CommandError(
        Code.SERVER_UNREACHABLE,
        f"No server is running, and none can start: {folder} is read-only"
        + (" in Codex's sandbox." if _is_codex() else "."),
        "In a sandbox, have `agentweb daemon start` run outside it. "
        "Otherwise set AGENTWEB_HOME to a folder that you can write to.",
    )
