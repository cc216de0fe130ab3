"""The `agentweb` program."""

import gc
import os
import sys

from agentweb.cli import printing, remote
from agentweb.cli.arguments import HelpWanted, UsageError, parse_fields, split_command
from agentweb.client.connection import require_posix
from agentweb.client.table import Fields, Spec, specs_for
from agentweb.core import installation
from agentweb.core.errors import CommandError
from agentweb.core.verdicts import ExitCode


def main() -> int:
    words = ["version"] if sys.argv[1:] == ["--version"] else sys.argv[1:] or ["--help"]
    # What has been imported lives to the end. This spares the collector a walk through it at exit.
    gc.freeze()
    try:
        if words[0] == "__complete":
            from agentweb.cli.completion import complete

            return complete(*words[1:3])
        return _run(words, specs_for(words))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _prefer_own_modules() -> None:
    """A project's own devices.py or celery.py, on PYTHONPATH or in the working directory, is not ours."""
    standard_library, ours = os.path.dirname(os.__file__), os.path.dirname(installation.FOLDER)  # noqa: PTH120
    # Python puts both before its standard library.
    theirs = sys.path[: sys.path.index(standard_library)] if standard_library in sys.path else []
    sys.path.sort(key=lambda entry: entry in theirs and entry != ours)


def _run(words: list[str], specs: dict[str, Spec]) -> int:
    fields: Fields = {}
    try:
        name, rest = split_command(words, specs)
        spec = specs[name]
        fields = parse_fields(name, spec, rest)
        if "runs" not in spec:
            return remote.run(name, fields)
        if spec.get("needs_posix"):
            require_posix(f"`agentweb {name}`")
        _prefer_own_modules()
        module, _, function = spec["runs"].partition(":")
        return int(getattr(__import__(module, fromlist=[function]), function)(fields))
    except HelpWanted as wanted:
        from agentweb.cli.help import help_for

        printing.write(help_for(wanted.topic, specs))
        return ExitCode.DONE
    except UsageError as misuse:
        from agentweb.cli.help import usage

        more = " ".join(["agentweb", *misuse.command.split(), "--help"])
        print(f"{misuse}\nUsage: {usage(misuse.command, specs)}\nSee `{more}`.", file=sys.stderr)
        return ExitCode.USAGE
    except CommandError as error:
        return printing.write_error(fields, error)
