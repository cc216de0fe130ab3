"""`agentweb baseline accept`."""

import hashlib
import re
from pathlib import Path

from agentweb.cli import printing
from agentweb.cli.arguments import UsageError
from agentweb.cli.local import argument, local, option
from agentweb.client import transfer
from agentweb.client.table import Fields
from agentweb.core.errors import Code, CommandError
from agentweb.core.local_files import explaining_write_errors, writing_whole


@local(
    "baseline accept",
    option("--report", "str", "Take the picture from this report's folder, and not from the server."),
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
    file, saved = fields["file"], Path(fields["path"]).absolute()
    if "report" in fields:
        picture = _from_report(file, Path(fields["report"]))
        with (
            explaining_write_errors(saved, "Check the path."),
            writing_whole(saved, follow_link=False) as target,
        ):
            target.write(picture)
    else:
        try:
            saved = transfer.save(file, fields["path"], file)
        except CommandError as fault:
            fault.remediation += " If another server ran the check, add --report with its report's folder."
            raise
    return printing.write_result(fields, {"status": "done", "path": str(saved)}, f"✓ Saved {saved}")


def _from_report(file: str, folder: Path) -> bytes:
    """A report shortens the names of its files."""
    for path in folder.glob(f"files/{file[:8]}*.png"):
        if file.startswith(hashlib.sha256(content := path.read_bytes()).hexdigest()):
            return content
    message = f"{folder} does not hold that picture."
    raise CommandError(Code.FILE_NOT_FOUND, message, "Give the folder that `task test --report` wrote.")
