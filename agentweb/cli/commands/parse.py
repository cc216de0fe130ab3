"""`agentweb ui parse`: a saved dump as a snapshot, without a server."""

import sys
from pathlib import Path

from agentweb.cli import printing
from agentweb.cli.local import argument, local, option
from agentweb.client.table import Fields
from agentweb.core.errors import Code, CommandError
from devices.screen import MAX_DUMP_BYTES, Listing, Screen, read_screen


@local(
    "ui parse",
    option("--full", "set", "List every node."),
    option("--bounds", "set", "Add each element's bounds to the text."),
    takes=argument("file", "The XML file, or - for stdin."),
    default_format="text",
)
def run(fields: Fields) -> int:
    """Show a saved dump as a snapshot. It needs no server."""
    screen = read_screen(_read(fields["file"]))
    listing = Listing(screen, 1, "full" if fields.get("full") else "compact")
    warnings = _damage(screen)
    if not fields.get("json"):
        sys.stderr.writelines(f"Warning: {warning}\n" for warning in warnings)
        printing.write(listing.text(bounds=bool(fields.get("bounds"))).rstrip("\n") + "\n")
        return 0
    doubts: dict[str, object] = {"warnings": warnings} if warnings else {}
    if screen.doubt:
        doubts = {"incomplete": screen.doubt, "warnings": [screen.doubt, *warnings]}
    snapshot = {"context": screen.context_json(), "elements": listing.elements_json(), **doubts}
    printing.write_json({"schema_version": 2, "generation": 1, **snapshot})
    return 0


def _damage(screen: Screen) -> list[str]:
    count = sum("\ufffd" in node.text + node.desc for node in screen.nodes)
    cause = "The file may be in another encoding than its first line declares."
    return [f"Characters could not be read in {count} of the texts. {cause}"] if count else []


def _read(name: str) -> bytes:
    """Reads at most one byte past the limit, which is enough for the parser to refuse the file."""
    try:
        with sys.stdin.buffer if name == "-" else Path(name).expanduser().open("rb") as file:
            return file.read(MAX_DUMP_BYTES + 1)
    except OSError as fault:
        raise CommandError(
            Code.FILE_NOT_FOUND,
            f"{name} cannot be read: {fault.strerror}.",
            "Give the path of a dump, such as one saved from `agentweb ui snapshot --raw`.",
        ) from None
