"""Turns the command lines of `agentweb batch` into the request's commands."""

import json
import re
import shlex
import sys

from agentweb.cli import remote
from agentweb.cli.arguments import HelpWanted, UsageError, parse_fields, split_command
from agentweb.cli.local import local
from agentweb.client import sending
from agentweb.client.table import Fields, Spec, load_specs

_MAX_INPUT_BYTES = 4 * 1024 * 1024
_CURLY_QUOTED = re.compile(r"(^|[\s:=])[“‘„]")
_COMMENT = re.compile(r"\s#\s")
_STRAIGHT_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*\"""")


@local("batch")
def batch(fields: Fields) -> int:
    return remote.run("batch", fields | {"commands": compile_lines(fields["commands"])})


def compile_lines(arguments: list[str]) -> list[Fields]:
    lines = _read_stdin() if arguments == ["-"] else arguments
    specs = load_specs()
    commands = []
    for number, line in enumerate(lines, start=1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            if _CURLY_QUOTED.search(_STRAIGHT_QUOTED.sub("", line)):
                raise ValueError("Curly quotes do not quote. Use straight ones")
            words = _words(line)
            name, rest = split_command(words[1:] if words[0] == "agentweb" else words, specs)
            fields = parse_fields(name, specs[name], rest)
            if "route" not in specs[name] or _saves_a_file(specs[name], fields):
                raise ValueError("It runs only by itself, not in a batch")
        except (UsageError, HelpWanted, ValueError) as fault:
            raise UsageError(f"Nothing was run. Line {number}: {str(fault).rstrip('.')}.", "batch") from None
        fields.pop("json", None)
        sending.upload_files(specs[name], fields)
        commands.append({"command": name} | fields)
    if not commands:
        raise UsageError("Nothing was run. The input holds no command.", "batch")
    return commands


def _words(line: str) -> list[str]:
    """Splits a line as a shell does, and also at the no-break spaces of a line copied from a page."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.whitespace += "\u00a0"
    words = list(lexer)
    if _COMMENT.search(_STRAIGHT_QUOTED.sub("x", line)):
        raise ValueError("A comment needs a line of its own, and a # that is text needs quotes")
    return words


def _saves_a_file(spec: Spec, fields: Fields) -> bool:
    return bool(spec.get("always_saves") or fields.keys() & {"pull", "output", spec.get("saves_as")})


def _read_stdin() -> list[str]:
    data = sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1)
    if len(data) > _MAX_INPUT_BYTES:
        raise UsageError(f"The input is over {_MAX_INPUT_BYTES >> 20} MiB. Split it.", "batch")
    try:
        # Like JSON, a command begins with ASCII, which is what tells UTF-16 from UTF-8.
        return re.split(r"\r\n|\r|\n", data.decode(json.detect_encoding(data)))
    except UnicodeError:
        raise UsageError("The input is not UTF-8 or UTF-16. Save it as UTF-8.", "batch") from None
