"""`agentweb baseline accept`."""

import re

from agentweb.cli import printing
from agentweb.cli.arguments import UsageError
from agentweb.cli.local import argument, local
from agentweb.client import transfer
from agentweb.client.table import Fields


@local(
    "baseline accept",
    arguments=[
        argument("file", "The `actual_file` of a screenshot check."),
        argument("path", "Its `baseline_path`, from the folder in which the check ran."),
    ],
)
def accept(fields: Fields) -> int:
    """Make the picture of a failed screenshot check its baseline. It needs no device."""
    if not re.fullmatch(r"[0-9a-f]{64}\.png", fields["file"]) or not fields["path"].lower().endswith(".png"):
        raise UsageError(
            "Give a stored picture, then the path of a PNG, as the failure shows.", "baseline accept"
        )
    saved = transfer.save(fields["file"], fields["path"], fields["file"])
    return printing.write_result(fields, {"status": "done", "path": str(saved)}, f"✓ Saved {saved}")
