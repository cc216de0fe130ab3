"""Writes to standard output as UTF-8, whatever the locale says."""

import json
import os
import sys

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
    text = f"{error.code.wire_name}: {error.message}\nHint: {error.remediation}"
    write_result(as_json, {"status": "error", "error": error.as_json()}, text)
