"""Restarts a local server that is older than its own files, if nobody would notice."""

import json
import os
from contextlib import suppress

from agentweb import __version__, home
from agentweb.client import connection, launching
from agentweb.core import installation
from agentweb.core.errors import Code, CommandError
from agentweb.server_info import ServerInfo, is_outdated


def restart() -> None:
    import fcntl

    if not os.access(home.directory(), os.W_OK):
        raise outdated("it cannot be restarted from here")
    with (home.directory() / "restart.lock").open("w") as lock:
        # Whoever comes second finds it done.
        fcntl.flock(lock, fcntl.LOCK_EX)
        info = home.read_server_info()
        if not (info and is_outdated(info)):
            return
        options, environment = _as_it_was_started(info)
        if not _is_idle():
            raise outdated("it is in use")
        launching.stop()
        # Links that are open in a browser keep working.
        at = options.index("--port") if "--port" in options else len(options)
        options[at : at + 2] = "--port", info["url"].rpartition(":")[2]
        launching.launch(options, environment).stream.close()


def outdated(why: str) -> CommandError:
    message = f"The server has been running since before agentweb was upgraded to {__version__}, and {why}."
    return CommandError(Code.SERVER_OUTDATED, message, installation.HOW_TO_RESTART)


def _as_it_was_started(info: ServerInfo) -> tuple[list[str], dict[str, str]]:
    if installation.HAS_SERVER and not info.get("team"):
        import psutil

        with suppress(psutil.Error):
            process = psutil.Process(info["pid"])
            words, usual = process.cmdline()[1:], launching.SERVE
            if words[: len(usual)] == usual:
                return words[len(usual) :], process.environ()
    raise outdated("it is not a daemon that this program can restart")


def _is_idle() -> bool:
    def ask(method: str, path: str, key: str) -> list[dict[str, object]]:
        if (connected := connection.to_local_server()) is None:
            raise LookupError
        return list(json.loads(connected.request(method, path, b"", 30).body)[key])

    try:
        sessions, work = ask("GET", "/sessions", "sessions"), ask("POST", "/work/list", "work")
    except (CommandError, LookupError, ValueError):
        return False
    return all(each["lapsed"] for each in sessions) and all(each["state"] != "running" for each in work)
