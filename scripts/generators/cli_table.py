"""Writes agentweb/client/commands.json: the server's commands and the CLI's own."""

import json
from types import UnionType
from typing import Annotated, Any, Union, cast, get_args, get_origin

from pydantic.fields import FieldInfo

from agentweb.cli.local import LOCAL_COMMANDS, option
from agentweb.client.table import Argument, Option, Spec
from agentweb.core.file_fields import SaveAs, Upload
from agentweb.core.schema import Flags, KeysBy, Positional, RestOnly, SetBy
from agentweb.core.table import COMMANDS, Command
from sessions_app.runs.asking import can_be_a_step


def cli_table() -> str:
    """One command a line, which keeps it quick to load and its diffs short."""
    specs: dict[str, Any] = {name: _spec(command) for name, command in _by_group()}
    for name, own in sorted(LOCAL_COMMANDS.items()):
        specs[name] = own | specs.get(name, {})
    lines = (f"{json.dumps(name)}: {json.dumps(spec)}" for name, spec in specs.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _by_group() -> list[tuple[str, Command]]:
    """In the order of use, with groups that are not named here after them."""
    first = ["device", "session", "ui", "action", "wait", "expect", "app", "batch"]
    rank = {group: index for index, group in enumerate(first)}
    return sorted(COMMANDS.items(), key=lambda entry: rank.get(entry[0].split()[0], len(first)))


def _spec(command: Command) -> Spec:
    fields = command.input_type.model_fields
    spec = Spec(
        summary=command.summary,
        route=command.route,
        method=command.method,
        changes_device=command.changes_device,
        has_file="file" in command.output_type.model_fields,
        arguments=[
            Argument(field=name, required=f.is_required(), many=_plain_type(f) is list, help=_help(f))
            for name, f in fields.items()
            if Positional() in f.metadata
        ],
        options=[each for name, field in fields.items() for each in _options(name, field)],
    )
    for name, field in fields.items():
        for marker in field.metadata:
            if isinstance(marker, Upload):
                spec.setdefault("uploads", {})[name] = marker.folders
            elif isinstance(marker, SaveAs):
                spec["saves_as"], spec["always_saves"] = name, marker.always
    if command.is_check:
        spec["is_check"] = True
    if can_be_a_step(command):
        spec["is_statement"] = True
        if typed := sorted(command.typed_fields):
            spec["typed"] = typed
    if _takes_minutes(command):
        spec["is_long"] = True
    if "work_id" in fields and RestOnly() in fields["work_id"].metadata:
        spec["has_progress"] = True
    return cast(Spec, {**spec, **command.client})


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
        not field.is_required()
        and field.default not in (None, "", [])
        and not isinstance(field.default, bool)
    )
    return (field.description or "") + (f" Default: {field.default}." if has_default else "")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _options(name: str, field: FieldInfo) -> list[Option]:
    flags = "" if Positional() in field.metadata else _flag(name)
    for marker in field.metadata:
        if isinstance(marker, RestOnly):
            return []
        if isinstance(marker, SetBy):
            values = marker.value_by_flag.items()
            return [
                option(_flag(f), "set", f"The same as {name} {v} in a request.", name, v) for f, v in values
            ]
        if isinstance(marker, KeysBy):
            keys = marker.key_by_flag.items()
            return [
                option(_flag(f), "key", f"The filter {key}. All must hold.", name, key) for f, key in keys
            ]
        if isinstance(marker, Flags):
            flags = " ".join(marker.names)
    if not flags:
        return []
    if _plain_type(field) is not bool:
        kind = {int: "int", float: "float", list: "list"}.get(_plain_type(field), "str")
        return [option(flags, kind, _help(field), name)]
    opposite = "--no-" + flags.split()[0].removeprefix("--")
    switch_off = [option(opposite, "set", "Do not.", name, False)] if field.default else []
    return [option(flags, "set", _help(field), name), *switch_off]
