"""`agentweb ui parse`: a saved dump as a snapshot, without a server."""

import sys

from agentweb.cli import printing
from agentweb.cli.arguments import UsageError
from agentweb.cli.local import argument, local, option
from agentweb.client.table import Fields
from agentweb.core.errors import Code, CommandError
from agentweb.core.local_files import expanded, unreadable
from devices.screen import MAX_DUMP_BYTES, Listing, Screen, read_screen


@local(
    "ui parse",
    option("--full", "set", "List every node."),
    option("--bounds", "set", "Add each element's bounds to the text."),
    option("--audit", "set", "List its accessibility faults, as `ui audit` does."),
    option("--density", "int", "With --audit: the device's dots per inch, to check the sizes of targets."),
    option("--picture", "str", "With --audit: its screenshot, to check contrast."),
    takes=argument("file", "The XML file, or - for stdin."),
    default_format="text",
)
def run(fields: Fields) -> int:
    """Show a saved dump as a snapshot. It needs no server."""
    screen = read_screen(_read(fields["file"]))
    if fields.keys() & {"audit", "density", "picture"}:
        return _audit(screen, fields)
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


def _audit(screen: Screen, fields: Fields) -> int:
    from PIL import Image

    from sessions_app.looks.audit.findings import audited_without_refs
    from sessions_app.looks.audit.rules import Audit

    if not fields.get("audit") or not 72 <= fields.get("density", 160) <= 1000:
        raise UsageError("--density, from 72 to 1000, and --picture go with --audit.", "ui parse")
    try:
        name = fields.get("picture")
        picture = Image.open(expanded(name), formats=["PNG", "JPEG"]).convert("RGB") if name else None
    except (OSError, SyntaxError, Image.DecompressionBombError) as fault:
        why = getattr(fault, "strerror", None) or "it is not a whole PNG or JPEG"
        raise CommandError(Code.FILE_NOT_FOUND, f"{name} cannot be read: {why}.", "Check the path.") from None
    audited = audited_without_refs(Audit(screen, fields.get("density"), picture))
    return printing.write_result(
        fields, audited.model_dump(mode="json", exclude={"diagnostic_id"}), "\n".join(audited.lines())
    )


def _damage(screen: Screen) -> list[str]:
    count = sum("\ufffd" in node.text + node.desc for node in screen.nodes)
    cause = "The file may be in another encoding than its first line declares."
    return [f"Characters could not be read in {count} of the texts. {cause}"] if count else []


def _read(name: str) -> bytes:
    """Reads at most one byte past the limit, which is enough for the parser to refuse the file."""
    try:
        with sys.stdin.buffer if name == "-" else expanded(name).open("rb") as file:
            return file.read(MAX_DUMP_BYTES + 1)
    except OSError as fault:
        hint = "Give the path of a dump, such as one saved from `agentweb ui snapshot --raw`."
        raise unreadable(name, fault, hint) from None
