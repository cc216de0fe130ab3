"""`agentweb backup` and `restore`. They open the database themselves, so they need no running server."""

import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from agentweb import home
from agentweb.cli import printing
from agentweb.cli.arguments import UsageError
from agentweb.cli.local import argument, local, option
from agentweb.client.table import Fields
from agentweb.core.errors import CommandError, ErrorCode
from agentweb.core.local_files import destination, unreadable, writing_whole
from agentweb.core.wording import counted
from agentweb.operations.codes import OperationsCode

if TYPE_CHECKING:
    from agentweb.operations.backup.archive import Manifest

_CHECK_DATABASE = "Check that the database runs and has room, and DATABASE_URL if that is set."


@local("backup", takes=argument("file", "A new file, a folder, or - for stdout."), needs_posix=True)
def backup(fields: Fields) -> int:
    """Write the database and all stored files to one zip. The server may keep running."""
    if fields["file"] != "-":
        target = destination(fields["file"], time.strftime("agentweb-%Y%m%d-%H%M%S.zip", time.gmtime()))
        if target.is_file():
            raise CommandError(
                OperationsCode.BACKUP_FAILED, f"{target} exists.", "Give a new name, or a folder."
            )
        return _back_up(str(target), _durably_writing(target), fields)
    if sys.stdout.isatty():
        raise UsageError("A backup is a zip. Send it to a file or a pipe.", "backup")
    sink = sys.stdout.buffer
    with redirect_stdout(sys.stderr):
        try:
            return _back_up("-", _flushing(sink), fields)
        except CommandError as error:
            return printing.write_error(fields, error)


def _back_up(path: str, writing: AbstractContextManager[IO[bytes]], fields: Fields) -> int:
    # It holds every tree, log and password hash.
    os.umask(0o077)
    with _django("No backup was written", OperationsCode.BACKUP_FAILED), writing as sink:
        from agentweb.operations.backup.making import make

        made = make(sink)
    lost = made.left_out
    left_out = counted(len(lost), "stored file")
    warning = f"It lacks {left_out}, lost or damaged: {lost[0]}{'…' * (len(lost) > 1)}" if lost else None
    _report(fields, "Backed up", made.manifest, warning, path=path, left_out=lost)
    return 0


@contextmanager
def _durably_writing(target: Path) -> Iterator[IO[bytes]]:
    with writing_whole(target) as sink, _flushing(sink):
        yield sink


@contextmanager
def _flushing(sink: IO[bytes]) -> Iterator[IO[bytes]]:
    yield sink
    sink.flush()
    if stat.S_ISREG(os.fstat(sink.fileno()).st_mode):
        os.fsync(sink.fileno())


@local(
    "restore",
    option("--check", "set", "Only check that the backup is whole, and that this release reads it."),
    takes=argument("file", "The backup, or - for stdin."),
    needs_posix=True,
)
def restore(fields: Fields) -> int:
    """Load a backup into a stopped server that holds no data, whether it works alone or for a team."""
    with _source(fields["file"]) as source, _django("Nothing was restored", OperationsCode.RESTORE_FAILED):
        from agentweb.operations.backup import archive, emptiness, restoring

        with archive.opened_and_checked(source) as (members, manifest):
            if fields.get("check"):
                _report(fields, "The backup is whole:", manifest)
                return 0
            home.create()
            if home.take_lock() is None:
                raise emptiness.still_running(f"A server is running on {home.directory()}.")
            notes = restoring.restore(members, manifest)
    _report(fields, "Restored", manifest, " ".join(notes))
    return 0


@contextmanager
def _source(given: str) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        try:
            source = sys.stdin.buffer if given == "-" else stack.enter_context(Path(given).open("rb"))
            if not source.seekable():
                # A zip is read from its end. The home is the place that has room for all of it.
                copy = stack.enter_context(tempfile.TemporaryFile(dir=home.create()))
                shutil.copyfileobj(source, copy)
                source = copy
        except OSError as fault:
            raise unreadable(repr(given), fault, "Give the zip that `agentweb backup` wrote.") from None
        yield source


@contextmanager
def _django(outcome: str, code: ErrorCode) -> Iterator[None]:
    import django
    from django.db import Error

    os.environ |= {
        "DJANGO_SETTINGS_MODULE": "agentweb.settings",
        "PGAPPNAME": f"agentweb-{os.urandom(6).hex()}",
    }
    django.setup()
    try:
        yield
    except OSError as fault:
        cause = f"{fault.strerror or fault}{f' ({fault.filename})' if fault.filename else ''}"
        raise CommandError(
            code, f"{outcome}: {cause}.", "Check the path, and the disk's free space."
        ) from None
    except Error as fault:
        said = str(fault).partition("\n")[0]
        raise CommandError(code, f"{outcome}: {said}.", _CHECK_DATABASE) from None


def _report(fields: Fields, done: str, manifest: "Manifest", warning: str | None = None, **more: Any) -> None:
    facts = {"rows": manifest.rows, "files": manifest.files, "created_at": manifest.created_at}
    reply = {"status": "done", **facts, "release": manifest.release, **more}
    reply |= {"warning": warning} if warning else {}
    line = f"✓ {done} {manifest.rows} rows and {manifest.files} files, as of {manifest.created_at}"
    line += f" -> {more['path']}" if more.get("path", "-") != "-" else ""
    printing.write_result(fields, reply, line + (f"\nWarning: {warning}" if warning else ""))
