"""The server's log and the request log."""

import os
from pathlib import Path
from typing import Any

from agentweb import home
from agentweb.core.errors import Code, CommandError
from agentweb.settings import environment


def _rotating(path: Path, older_files: int, **options: str) -> dict[str, Any]:
    return {
        "class": "logging.handlers.RotatingFileHandler",
        "filename": path,
        "maxBytes": 10 * 1024 * 1024,
        "backupCount": older_files,
        "encoding": "utf-8",
        "errors": "backslashreplace",
        "delay": True,
        **options,
    }


def _handlers() -> dict[str, dict[str, Any]]:
    chosen = os.environ.get("AGENTWEB_LOG", "").strip().lower() or "files"
    if chosen == "json":
        return {
            name: {"class": "logging.StreamHandler", "formatter": "json"} for name in ("server", "requests")
        }
    if chosen == "files":
        return {
            "server": _rotating(home.log_file(), 1, formatter="text"),
            "requests": _rotating(environment.HOME / "diagnostics" / "requests.ndjson", 3),
        }
    raise CommandError(
        Code.CANNOT_START,
        f"AGENTWEB_LOG is {chosen[:40]!r}.",
        "Give json, for JSON lines on standard error, or files.",
    )


LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "agentweb.operations.logs.TextFormatter"},
        "json": {"()": "agentweb.operations.logs.JsonFormatter"},
    },
    "filters": {"not_too_often": {"()": "agentweb.operations.logs.NotTooOften"}},
    "handlers": _handlers(),
    # Never lower: uiautomator2 logs typed text at debug level.
    "root": {"handlers": ["server"], "level": "WARNING"},
    "loggers": {
        "agentweb.requests": {"handlers": ["requests"], "level": "INFO", "propagate": False},
        "psycopg.pool": {"filters": ["not_too_often"]},
        "django.request": {"level": "ERROR"},
    },
}
