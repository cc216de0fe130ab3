"""What is derived from the command table: the CLI's copy of it, and the reference docs."""

import json
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from agentweb import local_commands
from agentweb.cli import spec as cli
from agentweb.cli.help import flags_of, usage
from agentweb.core.errors import every_code
from agentweb.core.field_help import described_fields
from agentweb.core.file_fields import SaveAs, Upload
from agentweb.core.schema import Flags, KeysBy, Output, Positional, RestOnly, SetBy
from agentweb.core.table import COMMANDS, Command

_GENERATED = "<!-- Written by scripts/generate from the command table. Do not edit. -->"


def cli_table() -> str:
    """One command a line, which keeps it quick to load and its diffs short."""
    specs = {name: _spec(command) for name, command in _by_group()} | local_commands.all_specs()
    lines = (f"{json.dumps(name)}: {json.dumps(spec)}" for name, spec in specs.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _by_group() -> list[tuple[str, Command]]:
    """In the order of use, with groups that are not named here after them."""
    first = ["device", "session", "ui", "action", "wait", "expect", "app", "batch"]
    rank = {group: index for index, group in enumerate(first)}
    return sorted(COMMANDS.items(), key=lambda entry: rank.get(entry[0].split()[0], len(first)))


def _spec(command: Command) -> cli.Spec:
    fields = described_fields(command.input_type)
    spec = cli.Spec(
        summary=command.summary,
        route=command.route,
        method=command.method,
        changes_device=command.changes_device,
        has_file="file" in command.output_type.model_fields,
        arguments=[
            cli.Argument(field=name, required=f.is_required(), many=_plain_type(f) is list, help=_help(f))
            for name, f in fields.items()
            if Positional() in f.metadata
        ],
        options=[option for name, field in fields.items() for option in _options(name, field)],
    )
    for name, field in fields.items():
        for marker in field.metadata:
            if isinstance(marker, Upload):
                spec.setdefault("uploads", {})[name] = marker.folders
            elif isinstance(marker, SaveAs):
                spec["saves_as"], spec["always_saves"] = name, marker.always
    if _takes_minutes(command):
        spec["is_long"] = True
    if "work_id" in fields and RestOnly() in fields["work_id"].metadata:
        spec["has_progress"] = True
    if command.cli_runs:
        spec["runs"] = command.cli_runs
    return spec


def _takes_minutes(command: Command) -> bool:
    """With its defaults. One whose patience depends on a required field says so in a `timeout_ms` field."""
    try:
        return command.input_type.model_construct().patience_s() > 60
    except AttributeError:
        return False


def _plain_type(field: FieldInfo) -> Any:
    annotation: Any = field.annotation
    while get_origin(annotation) in (Union, UnionType, Annotated):
        annotation = get_args(annotation)[0]
    return get_origin(annotation) or annotation


def _help(field: FieldInfo) -> str:
    has_default = (
        not field.is_required() and field.default is not None and not isinstance(field.default, bool)
    )
    return (field.description or "") + (f" Default: {field.default}." if has_default else "")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _options(name: str, field: FieldInfo) -> list[cli.Option]:
    flags = "" if Positional() in field.metadata else _flag(name)
    for marker in field.metadata:
        if isinstance(marker, RestOnly):
            return []
        if isinstance(marker, SetBy):
            values = marker.value_by_flag.items()
            return [
                cli.option(name, _flag(f), "set", f"The same as {name} {v} in a request.", v)
                for f, v in values
            ]
        if isinstance(marker, KeysBy):
            keys = marker.key_by_flag.items()
            return [
                cli.option(name, _flag(f), "key", f"The filter {key}. All must hold.", key) for f, key in keys
            ]
        if isinstance(marker, Flags):
            flags = " ".join(marker.names)
    if not flags:
        return []
    if _plain_type(field) is not bool:
        kind = {int: "int", float: "float", list: "list"}.get(_plain_type(field), "str")
        return [cli.option(name, flags, kind, _help(field))]
    opposite = "--no-" + flags.split()[0].removeprefix("--")
    switch_off = [cli.option(name, opposite, "set", "Do not.", False)] if field.default else []
    return [cli.option(name, flags, "set", _help(field)), *switch_off]


def _cell(text: str) -> str:
    return text.replace("|", "\\|")


def command_reference() -> str:
    specs = cli.load_specs()
    lines = [_GENERATED, "", "# Commands", ""]
    lines += [
        "Every command takes `--json` and `--help`. [The API](api.md) says what all routes and replies share."
    ]
    for name, spec in specs.items():
        lines += ["", f"## {name}", "", spec["summary"], "", f"`{usage(name, specs)}`"]
        command = COMMANDS.get(name)
        if command:
            lines[-1] += f" · `{command.method} /api/v1{command.route}`"
            lines[-1] += f" or `{command.also_at}`" if command.also_at else ""
        rows = [(a["field"].upper(), a["field"], a["help"]) for a in spec["arguments"]]
        rows += [
            (flags_of(o), o["field"], o["help"])
            for o in cli.options_of(spec)
            if o["help"] and o is not cli.JSON
        ]
        if rows:
            in_request = command.input_type.model_fields if command else {}
            lines += ["", "| CLI | Field | Meaning |", "|---|---|---|"]
            lines += [
                f"| `{form}` | {f'`{f}`' * (f in in_request)} | {_cell(text)} |" for form, f, text in rows
            ]
        if command and (own := _reply_fields(command)):
            lines += ["", f"Reply: {', '.join(f'`{field}`' for field in own)}."]
    return "\n".join(lines) + "\n"


def _reply_fields(command: Command) -> list[str]:
    fields = command.output_type.model_fields.items()
    return [field.serialization_alias or name for name, field in fields if name not in Output.model_fields]


def error_reference() -> str:
    lines = [_GENERATED, "", "# Errors", ""]
    lines += [
        "Exit code 3 means undetermined: the tool could not look or act, which says nothing about the app."
    ]
    lines += ["", "| Code | HTTP | Exit | Meaning |", "|---|---|---|---|"]
    lines += [
        f"| `{c.wire_name}` | {c.http_status} | {c.exit_code.value} | {c.meaning} |" for c in every_code()
    ]
    return "\n".join(lines) + "\n"
