"""Markers for the fields of a command that name a file on the caller's machine."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Upload:
    """Marks a `str` or `list[str]` field whose file the handler reads with `open_upload`."""

    # A folder is allowed too. It arrives as a tar archive.
    folders: bool = False


@dataclass(frozen=True)
class SaveAs:
    """Marks the field that says where the reply's `file` goes. The CLI keeps it, and downloads to there."""

    # Without a value, the CLI still saves the file, in the working directory.
    always: bool = False
