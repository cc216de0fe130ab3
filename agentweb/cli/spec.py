"""What the CLI knows of each command. `scripts/generate` writes it to commands.json."""

import json
import os
from typing import Any, Literal, NotRequired, TypedDict

# Not through pathlib, which is slow to import.
_TABLE_FILE = os.path.join(os.path.dirname(__file__), "commands.json")  # noqa: PTH118, PTH120
_MOST_WORDS = 3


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
    # Either a route on the server, or the `module:function` that runs in the CLI's own process.
    route: NotRequired[str]
    method: NotRequired[str]
    changes_device: NotRequired[bool]
    has_file: NotRequired[bool]
    # The fields that name local files to send, and whether each may name a folder.
    uploads: NotRequired[dict[str, bool]]
    # The field that says where the reply's file goes, and whether it is saved even without that.
    saves_as: NotRequired[str]
    always_saves: NotRequired[bool]
    # It may take many minutes, and with `has_progress` says how far it has come.
    is_long: NotRequired[bool]
    has_progress: NotRequired[bool]
    runs: NotRequired[str]


def option(field: str, flags: str, kind: Any, help_text: str, value: Any = True) -> Option:
    return Option(field=field, flags=flags.split(), kind=kind, help=help_text, value=value)


JSON = option("json", "--json", "set", "Print the reply as JSON.")
FORMAT = option("format", "--format -f", "str", "text, which is far shorter, or json. Default: json.")
PULL = [
    option("pull", "--pull", "set", "Copy the file to the working directory."),
    option("output", "--output -o", "str", "Copy it to this file, or into this folder."),
]


def load_specs() -> dict[str, Spec]:
    specs: dict[str, Spec] = json.loads(_table())
    return specs


def specs_for(words: list[str]) -> dict[str, Spec]:
    """Only the command that the words begin with, which has a line of its own. All, if they name none."""
    table = _table()
    for count in range(1, min(len(words), _MOST_WORDS) + 1):
        start = table.find(f"\n{json.dumps(' '.join(words[:count]))}: ".encode())
        if start >= 0:
            specs: dict[str, Spec] = json.loads(
                b"{%b}" % table[start : table.index(b"\n", start + 1)].rstrip(b",\r")
            )
            return specs
    return load_specs()


def _table() -> bytes:
    with open(_TABLE_FILE, "rb") as file:  # noqa: PTH123
        return file.read()


def options_of(spec: Spec) -> list[Option]:
    taken = {flag for own in spec["options"] for flag in own["flags"]}
    pull = [shared for shared in PULL if spec.get("has_file") and shared["flags"][0] not in taken]
    extra = pull + ([FORMAT] if spec.get("route") == "/ui/snapshot" else [])
    return [*spec["options"], *extra, JSON]
