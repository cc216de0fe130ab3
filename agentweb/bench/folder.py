"""The one folder in which a benchmark writes and deletes."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentweb.bench.codes import BenchCode
from agentweb.core.errors import CommandError

MARK = ".agentweb-bench"
_MARK_TEXT = "`agentweb bench` made this folder. It replaces results and deletes state in it.\n"
_CHOOSE_ANOTHER = "Name a new or empty folder with --output."


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.state = self.path / "state"

    def clear(self, inside: Path) -> None:
        if not (self.path / MARK).is_file() or self.path not in inside.resolve().parents:
            raise _refusal(f"{inside} is not inside a folder that the benchmark marked as its own.")
        if inside.exists():
            shutil.rmtree(inside)


@contextmanager
def claimed(path: Path) -> Iterator[Folder]:
    """Marks a new or empty folder, and keeps a second run out of it."""
    folder = Folder(path)
    mark = folder.path / MARK
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
        if not mark.is_file():
            if any(folder.path.iterdir()):
                raise _refusal(f"{folder.path} holds files, and the benchmark did not make it.")
            mark.write_text(_MARK_TEXT)
        lock = mark.open()
    except OSError as fault:
        raise _refusal(f"{folder.path} cannot be used for results: {fault.strerror}.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise _refusal(f"Another benchmark is running in {folder.path}.") from None
        yield folder


def _refusal(message: str) -> CommandError:
    return CommandError(BenchCode.BENCH_CANNOT_RUN, message, _CHOOSE_ANOTHER)
