"""The `agentweb` program."""

import gc
import os
import sys

from agentweb import __version__
from agentweb.cli import printing, remote
from agentweb.cli.arguments import Fields, HelpWanted, UsageError, parse_fields, split_command
from agentweb.cli.connection import require_posix
from agentweb.cli.spec import Spec, specs_for
from agentweb.core.errors import CommandError
from agentweb.core.verdicts import ExitCode

ON_THE_SERVERS_HOST = ("serve", "worker", "daemon", "virtual", "bench", "backup", "restore", "ready")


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


def _run(words: list[str], specs: dict[str, Spec]) -> int:
    fields: Fields = {}
    try:
        name, rest = split_command(words, specs)
        spec = specs[name]
        fields = parse_fields(name, spec, rest)
        if "runs" not in spec:
            return remote.run(name, spec, fields)
        return _run_here(name, spec["runs"], fields)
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
        printing.write_error(error, fields.get("json"))
        return error.code.exit_code


def _run_here(name: str, runs: str, fields: Fields) -> int:
    from importlib import import_module

    if name.split()[0] in ON_THE_SERVERS_HOST:
        require_posix(f"`agentweb {name}`")
    module, _, function = runs.partition(":")
    return int(getattr(import_module(f"agentweb.cli.{module}"), function)(fields))


def version(fields: Fields) -> int:
    printing.write_result(fields.get("json"), {"version": __version__}, f"agentweb v{__version__}")
    return ExitCode.DONE
