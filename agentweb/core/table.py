"""The command table. REST, the CLI, the dashboard and the reference docs all come from it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, get_type_hints

from django.apps import apps
from pydantic import ValidationError

from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Role
from agentweb.core.schema import Input, Output, Typed

Handler = TypeVar("Handler", bound=Callable[..., Any])

JSON_OR_TEXT = ("application/json", "text/plain")


class Where(Enum):
    WEB = "web"  # needs no device
    WORKER = "worker"  # on the device's worker, beside its lane
    LANE = "lane"  # in turn with the device's other commands


class ClientHints(TypedDict, total=False):
    """What the CLI and the Python client must know of a command, beyond its fields."""

    # The CLI offers `--format text|json`, with this default.
    default_format: str
    # The field that holds other commands.
    steps_in: str
    has_no_time_limit: bool
    # Its `--device` only narrows a list, so ANDROID_SERIAL must not fill it in.
    filters_by_device: bool
    # Files of the caller's repository go with it, and back: see `agentweb.client.baselines`.
    has_baselines: bool
    # Its reply is a file's bytes.
    is_download: bool
    # The command that writes its `export_path`, and the reply's field to give that command.
    exported_by: tuple[str, str]


@dataclass(frozen=True)
class Command:
    name: str
    route: str
    # A second route with the same method, or none.
    also_at: str
    method: Literal["GET", "POST"]
    where: Where
    changes_device: bool
    # Its input is meant for what is on the screen, as a tap or a key is and a launch is not.
    is_action: bool
    is_check: bool
    role: Role
    in_history: bool
    client: ClientHints
    # The forms that its reply can take, the usual one first.
    media_types: tuple[str, ...]
    summary: str
    handler: Callable[..., Any]
    # `Call` or a subclass.
    call_type: type[Any]
    # `Listener`s for this command alone.
    listeners: tuple[Any, ...]
    input_type: type[Input]
    output_type: type[Output]

    @cached_property
    def typed_fields(self) -> frozenset[str]:
        fields = self.input_type.model_fields
        return frozenset(name for name, field in fields.items() if Typed() in field.metadata)

    def validate(self, fields: object) -> Input:
        try:
            return self.input_type.model_validate(fields)
        except ValidationError as invalid:
            # Pydantic's own message quotes the input, which may be a password.
            faults = [
                {"field": ".".join(map(str, fault["loc"])) or "body", "problem": fault["msg"]}
                for fault in invalid.errors(include_input=False, include_url=False)[:10]
            ]
            sentences = "; ".join(f"{fault['field']}: {fault['problem']}" for fault in faults)
            names = ", ".join(self.input_type.model_fields) or "no fields"
            raise CommandError(
                Code.INVALID_REQUEST,
                f"The request does not fit `{self.name}`. {sentences}.",
                f"It takes {names}. See `agentweb {self.name} --help`.",
                faults=faults,
            ) from None


COMMANDS: dict[str, Command] = {}


def command(
    name: str,
    route: str,
    *,
    where: Where,
    method: Literal["GET", "POST"] = "POST",
    changes_device: bool = False,
    is_action: bool = False,
    is_check: bool = False,
    role: Role = Role.OPERATOR,
    in_history: bool = True,
    client: ClientHints | None = None,
    media_types: tuple[str, ...] = JSON_OR_TEXT,
    also_at: str = "",
    listeners: tuple[Any, ...] = (),
) -> Callable[[Handler], Handler]:
    """Declares `handler(call, args) -> output`. Its annotations give the three types."""

    def declare(handler: Handler) -> Handler:
        if name in COMMANDS:
            raise ValueError(f"`{name}` is declared twice")
        call_type, input_type, output_type = get_type_hints(handler).values()
        if where is not Where.WEB and not hasattr(input_type, "locate"):
            raise ValueError(f"`{name}` runs on a worker, so its input must be a RoutedInput")
        COMMANDS[name] = Command(
            name=name,
            route=route,
            also_at=also_at,
            method=method,
            where=where,
            changes_device=changes_device,
            is_action=is_action,
            is_check=is_check,
            role=role,
            in_history=in_history,
            client=client or {},
            media_types=media_types,
            summary=inspect.getdoc(handler) or "",
            handler=handler,
            call_type=call_type,
            listeners=listeners,
            input_type=input_type,
            output_type=output_type,
        )
        return handler

    return declare


def find_command(name: str) -> Command:
    if name not in COMMANDS:
        raise CommandError(
            Code.INVALID_REQUEST, f"There is no command {name[:80]!r}.", "`agentweb --help` lists them."
        )
    return COMMANDS[name]


def discover_commands() -> None:
    """Imports each app's `commands`, and the `commands` and Celery `tasks` of each feature folder in it."""
    for app in apps.get_app_configs():
        for pattern in ("commands", "commands.py", "*/commands", "*/commands.py", "*/tasks.py"):
            for path in sorted(Path(app.path).glob(pattern)):
                import_module(".".join([app.name, *path.relative_to(app.path).with_suffix("").parts]))
