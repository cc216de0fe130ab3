"""Declares a command that runs in the CLI's own process. `scripts/generate` copies it to the table."""

from collections.abc import Callable
from typing import Any

from agentweb.client.table import Argument, Fields, Option, Spec

Handler = Callable[[Fields], int]

LOCAL_COMMANDS: dict[str, Spec] = {}


def local(
    name: str, *options: Option, takes: Argument | None = None, **facts: Any
) -> Callable[[Handler], Handler]:
    """The handler's docstring is its help. For a command of the server, the server's declaration wins."""

    def declare(handler: Handler) -> Handler:
        runs, arguments = f"{handler.__module__}:{handler.__name__}", [takes] if takes else []
        spec: Any = {"summary": handler.__doc__, "runs": runs, "options": options, "arguments": arguments}
        LOCAL_COMMANDS[name] = spec | facts
        return handler

    return declare


def option(flags: str, kind: Any, help_text: str, field: str = "", value: Any = True) -> Option:
    """Without `field`, it is named after the first flag."""
    field = field or flags.split()[0].removeprefix("--").replace("-", "_")
    return Option(field=field, flags=flags.split(), kind=kind, help=help_text, value=value)


def argument(field: str, help_text: str, *, many: bool = False, required: bool = True) -> Argument:
    return Argument(field=field, required=required, many=many, help=help_text)
