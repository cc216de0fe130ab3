"""A copy of the command table that needs no Django. `scripts/generate` writes it to commands.json."""

import json
import os
from collections.abc import Iterable
from functools import cache
from typing import Any, Literal, NotRequired, TypedDict

# Not through pathlib, which is slow to import.
_TABLE_FILE = os.path.join(os.path.dirname(__file__), "commands.json")  # noqa: PTH118, PTH120
_MOST_WORDS = 3

Fields = dict[str, Any]


class Option(TypedDict):
    field: str
    flags: list[str]
    # `set` stores `value`, `key` stores under the key `value` of a map, and `list` may be repeated.
    kind: Literal["str", "int", "float", "set", "key", "list"]
    help: str
    value: NotRequired[Any]


class Argument(TypedDict):
    field: str
    required: bool
    many: bool
    help: str


class Spec(TypedDict):
    summary: str
    arguments: list[Argument]
    options: list[Option]
    # The `module:function` that the CLI calls in place of sending the request as it is.
    runs: NotRequired[str]
    needs_posix: NotRequired[bool]
    route: NotRequired[str]
    method: NotRequired[str]
    changes_device: NotRequired[bool]
    is_check: NotRequired[bool]
    # Whether a flow may have it as a step, and which of its fields a flow must then not show.
    is_statement: NotRequired[bool]
    typed: NotRequired[list[str]]
    has_file: NotRequired[bool]
    # The fields that name local files to send, and whether each may name a folder.
    uploads: NotRequired[dict[str, bool]]
    # The field that says where the reply's file goes, and whether it is saved even without that.
    saves_as: NotRequired[str]
    always_saves: NotRequired[bool]
    # It may take many minutes, and with `has_progress` says how far it has come.
    is_long: NotRequired[bool]
    has_progress: NotRequired[bool]
    # `agentweb.core.table.ClientHints` explains these.
    default_format: NotRequired[str]
    steps_in: NotRequired[str]
    has_no_time_limit: NotRequired[bool]
    filters_by_device: NotRequired[bool]
    has_baselines: NotRequired[bool]
    is_download: NotRequired[bool]
    exported_by: NotRequired[tuple[str, str]]


def load_specs() -> dict[str, Spec]:
    specs: dict[str, Spec] = json.loads(_table())
    return specs


def specs_for(words: list[str]) -> dict[str, Spec]:
    """Parses only the line of the command that the words begin with, or the whole table if they name none."""
    table = _table()
    for count in range(1, min(len(words), _MOST_WORDS) + 1):
        start = table.find(f"\n{json.dumps(' '.join(words[:count]))}: ".encode())
        if start >= 0:
            specs: dict[str, Spec] = json.loads(
                b"{%b}" % table[start : table.index(b"\n", start + 1)].rstrip(b",\r")
            )
            return specs
    return load_specs()


@cache
def _table() -> bytes:
    with open(_TABLE_FILE, "rb") as file:  # noqa: PTH123
        return file.read()


def spec_of(name: str) -> Spec:
    return specs_for([name])[name]


def next_words(group: str, names: Iterable[str]) -> list[str]:
    """What may follow the words of `group` in a command's name."""
    start = f"{group} ".lstrip()
    return list({name.removeprefix(start).split()[0]: None for name in names if name.startswith(start)})
