"""Files and folders on a caller's disk. The CLI and the server both write them, in the same way."""

import os
import shutil
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from agentweb.core.errors import Code, CommandError, ErrorCode

MAX_FILE_BYTES = 4 << 30
MAX_FOLDER_ENTRIES = 100_000


class TransferCode(ErrorCode):
    UNSAFE_ARCHIVE = 400, "An archive is damaged, or would write outside its folder."
    CANNOT_WRITE = 400, "A file could not be written, as on a full disk."


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.name[:40]}.{os.urandom(4).hex()}.part")


@contextmanager
def writing_whole(path: Path, *, follow_link: bool = True) -> Iterator[IO[bytes]]:
    """The file gets its name only once all of it is written.

    A link that the user names, such as /dev/stdout, stays a link. Where somebody else chooses the name,
    do not `follow_link`: one that was planted in a checkout could lead to any of the user's files.
    """
    if path.exists() and not path.is_file():
        # Renaming onto /dev/null or a pipe would replace it.
        with path.open("wb") as special:
            yield special
        return
    if follow_link and path.is_symlink():
        path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = _beside(path)
    try:
        with partial.open("xb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def explaining_write_errors(place: str | Path, remediation: str) -> Iterator[None]:
    try:
        yield
    except OSError as fault:
        message = f"{place} cannot be written: {fault.strerror or 'the copy failed'}."
        raise CommandError(TransferCode.CANNOT_WRITE, message, remediation) from None


def unreadable(name: str, fault: OSError, remediation: str = "Check the path.") -> CommandError:
    return CommandError(Code.FILE_NOT_FOUND, f"{name} cannot be read: {fault.strerror}.", remediation)


def expanded(given: str) -> Path:
    """Expands a leading `~`. `Path.expanduser` would raise for a name such as `~dump.xml`."""
    return Path(os.path.expanduser(given))  # noqa: PTH111


def destination(given: str, name: str) -> Path:
    """`given` is a file or, if it exists as one or ends in a slash, a folder to put `name` in."""
    target = expanded(given)
    plain_name = PurePosixPath(name).name
    if target.is_dir() or given.endswith(("/", os.sep)):
        target /= plain_name if plain_name not in ("", "..") else "pulled"
    return target.absolute()


def is_as_given(target: Path, given: str) -> bool:
    """Whether the caller named this `destination` itself, and not only its folder."""
    return target == expanded(given).absolute()


def pack_folder(folder: Path, archive: IO[bytes]) -> None:
    """Packs a folder as a tar archive. Links are stored as links, not followed."""
    with tarfile.open(fileobj=archive, mode="w|") as tar:
        for child in sorted(folder.iterdir()):
            tar.add(child, child.name)


def safe_members(tar: tarfile.TarFile) -> list[tarfile.TarInfo]:
    """Returns an archive's members, or raises if one points outside it."""
    members = []
    for member in tar:
        path = PurePosixPath(member.name)
        if path.is_absolute() or ".." in path.parts or "\0" in member.name:
            raise unsafe_archive(f"its entry {member.name[:100]!r} points outside the folder")
        members.append(member)
        if len(members) > MAX_FOLDER_ENTRIES:
            raise unsafe_archive(f"it has over {MAX_FOLDER_ENTRIES:,} entries")
    return members


def unsafe_archive(why: str) -> CommandError:
    return CommandError(
        TransferCode.UNSAFE_ARCHIVE, f"The folder was not copied: {why}.", "Copy its files one by one."
    )


def unpack_folder(archive: IO[bytes], folder: Path) -> None:
    """Writes only plain files and folders, and follows no link that is already there."""
    try:
        with tarfile.open(fileobj=archive, mode="r:") as tar:
            members = [member for member in safe_members(tar) if member.isdir() or member.isfile()]
            root = folder.resolve()
            for member in members:
                if not (root / member.name).resolve().is_relative_to(root):
                    raise unsafe_archive(f"{member.name[:100]!r} is a link here that leads out of {folder}")
            root.mkdir(parents=True, exist_ok=True)
            for member in members:
                if content := tar.extractfile(member):
                    with writing_whole(root / member.name, follow_link=False) as file:
                        shutil.copyfileobj(content, file)
                else:
                    (root / member.name).mkdir(parents=True, exist_ok=True)
    except tarfile.TarError as fault:
        raise unsafe_archive(f"its archive is damaged ({fault})") from None
