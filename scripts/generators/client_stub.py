"""Writes agentweb/client/commands.pyi: each command's signature and reply, from the command table."""

import keyword
from datetime import datetime
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from agentweb.client.commands import method_name, server_commands
from agentweb.core.file_fields import SaveAs, Upload
from agentweb.core.schema import Output, Positional
from agentweb.core.table import COMMANDS, Command

_HEAD = """\
# Written by scripts/generate from the command table. Do not edit.
# fmt: off
# ruff: noqa
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict, Unpack

from agentweb.client.table import Spec

def server_commands() -> dict[str, Spec]: ...
def method_name(command: str) -> str: ...

_Path = str | os.PathLike[str]
_Options = TypedDict("_Options", {"deadline_ms": int, "idempotency_key": str}, total=False)
"""


def client_stub() -> str:
    replies = _Replies()
    methods = [_method(COMMANDS[name], replies) for name in server_commands()]
    return "\n".join([_HEAD, *replies.lines, "", "class Commands:", *methods, ""])


def _method(command: Command, replies: "_Replies") -> str:
    # `call` takes a field whose name is a keyword.
    fields = {name: f for name, f in command.input_type.model_fields.items() if not keyword.iskeyword(name)}
    first = [
        name for name, field in fields.items() if Positional() in field.metadata and name != "session_id"
    ]
    named = [_parameter(name, field) for name, field in fields.items() if name not in first]
    spec = server_commands()[command.name]
    if spec.get("has_file") and "saves_as" not in spec and "output" not in fields:
        named.append("output: _Path = ...")
    parameters = ["self", *(_parameter(name, fields[name]) for name in first), *["*"] * bool(named), *named]
    signature = f"{method_name(command.name)}({', '.join(parameters)}, **options: Unpack[_Options])"
    summary = command.summary.replace("\\", "\\\\").replace('"', '\\"').replace("\n", " ")
    return f'    def {signature} -> {replies.name_of(command.output_type)}:\n        """{summary}"""'


def _parameter(name: str, field: FieldInfo) -> str:
    written = _written(field.annotation, None)
    if any(isinstance(marker, Upload | SaveAs) for marker in field.metadata):
        written = written.replace("str", "_Path")
    return f"{name}: {written}{'' if field.is_required() else ' = ...'}"


def _written(annotation: Any, replies: "_Replies | None") -> str:
    """A type as JSON carries it. Without `replies` it is a parameter's, which takes any sequence or map."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _written(parts[0], replies)
    if origin in (Union, UnionType):
        return " | ".join(dict.fromkeys(_written(part, replies) for part in parts))
    if origin is Literal:
        return f"Literal[{', '.join(repr(getattr(part, 'value', part)) for part in parts)}]"
    if origin in (list, tuple, set, frozenset):
        item = " | ".join(dict.fromkeys(_written(part, replies) for part in parts if part is not ...))
        return f"list[{item}]" if replies else f"Sequence[{item}]"
    if origin is dict:
        return f"{'dict' if replies else 'Mapping'}[str, {_written(parts[1], replies)}]"
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return f"Literal[{', '.join(repr(member.value) for member in annotation)}]"
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return replies.name_of(annotation) if replies else "Mapping[str, Any]"
    return {NoneType: "None", datetime: "str", str: "str", int: "int", float: "float", bool: "bool"}.get(
        annotation, "Any"
    )


class _Replies:
    """A TypedDict for each model that a reply holds."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._names: dict[type[BaseModel], str] = {}

    def name_of(self, model: type[BaseModel]) -> str:
        if model.model_config.get("extra") == "allow":
            return "dict[str, Any]"
        if model not in self._names:
            twins = sum(known.__name__ == model.__name__ for known in self._names)
            name = self._names[model] = f"_{model.__name__}{twins + 1 if twins else ''}"
            keys = {f.serialization_alias or key: self._value(f) for key, f in model.model_fields.items()}
            for key, computed in model.model_computed_fields.items():
                keys[computed.alias or key] = _written(computed.return_type, self)
            if issubclass(model, Output) and "file" in keys:
                keys["pulled_path"] = "NotRequired[str]"
            entries = ", ".join(f'"{key}": {value}' for key, value in keys.items() if value)
            self.lines.append(f'{name} = TypedDict("{name}", {{{entries}}})')
        return self._names[model]

    def _value(self, field: FieldInfo) -> str:
        if field.exclude:
            return ""
        written = _written(field.annotation, self)
        return f"NotRequired[{written.removesuffix(' | None')}]" if field.exclude_if else written
