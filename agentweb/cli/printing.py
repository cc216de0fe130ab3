"""Writes to standard output as UTF-8, whatever the locale says."""

import json
import os
import sys

from agentweb.client.errors import error_text
from agentweb.client.table import Fields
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


def write_result(fields: Fields, value: object, text: str, exit_code: int = 0) -> int:
    """Prints the value with `--json`, and otherwise the text. Returns the exit code."""
    write_json(value) if fields.get("json") else write(text + "\n")
    return exit_code


def add_warning(reply: Fields, warning: str) -> None:
    reply["warning"] = " ".join(filter(None, [reply.get("warning"), warning]))


def write_error(fields: Fields, error: CommandError) -> int:
    return write_result(fields, error.as_reply(), error_text(error.as_json()), error.code.exit_code)
