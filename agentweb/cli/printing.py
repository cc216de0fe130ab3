"""Writes to standard output as UTF-8, whatever the locale says."""

import json
import os
import sys
from typing import Any

from agentweb.core.errors import CommandError


def write(content: str | bytes) -> None:
    """Text for a reader, in colour on a terminal."""
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM", "dumb") != "dumb":
        from agentweb.cli.colour import painted

        content = painted(content if isinstance(content, str) else content.decode(errors="replace"))
    write_plain(content)


def write_plain(content: str | bytes) -> None:
    sys.stdout.buffer.write(content if isinstance(content, bytes) else content.encode(errors="replace"))
    sys.stdout.buffer.flush()


def write_json(value: object) -> None:
    write_plain(json.dumps(value, indent=2) + "\n")


def write_result(as_json: bool | None, value: object, text: str) -> None:
    if as_json:
        write_json(value)
    else:
        write(text + "\n")


def write_error(error: CommandError, as_json: bool | None) -> None:
    problem = error.as_json()
    write_result(as_json, {"status": "error", "error": problem}, error_text(problem))


def error_text(error: dict[str, Any]) -> str:
    return f"{error['code']}: {error['message']}\nHint: {error['remediation']}"


def asides(reply: dict[str, Any]) -> list[str]:
    """The warning and the crashes that any reply may have."""
    crashes = [f"! {one['package']} {one['kind']}: {one['summary']!r}" for one in reply.get("crashes", ())]
    return ([f"Warning: {reply['warning']}"] if reply.get("warning") else []) + crashes
