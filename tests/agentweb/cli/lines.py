"""Command lines as the help and the manual show them."""

import shlex

from agentweb.cli.arguments import HelpWanted, parse_fields, split_command
from agentweb.cli.commands.batch import compile_lines
from agentweb.core.table import COMMANDS
from devices.screen.selectors import parse_target
from tests.support.server import SPECS


def words_of(line):
    """Up to a comment, a pipe or a redirection."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars="<>|&;")
    lexer.whitespace_split = True
    words = list(lexer)
    return words[: next((at for at, word in enumerate(words) if set(word) <= set("<>|&;") and word), None)]


def check(line):
    """Raises unless the CLI would take the line, and the server its request."""
    try:
        name, rest = split_command(words_of(line)[1:], SPECS)
        fields = parse_fields(name, SPECS[name], rest)
    except HelpWanted:
        return
    if name == "batch":
        fields["commands"] = compile_lines(
            ["wait idle"] if fields["commands"] == ["-"] else fields["commands"]
        )
    if "route" in SPECS[name] and ("runs" not in SPECS[name] or name == "batch"):
        COMMANDS[name].validate(
            {key: value for key, value in fields.items() if key not in ("json", "pull", "output")}
        )
    if not fields.get("ref", "X").isupper():
        parse_target(fields["ref"])
