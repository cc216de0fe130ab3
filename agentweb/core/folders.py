"""The folders in which an MCP agent may name files. `agentweb mcp` and the server apply the same rule."""

import os
from collections.abc import Sequence
from pathlib import Path

from agentweb.core.errors import Code, CommandError


def is_within(path: str | Path, folders: Sequence[str], home: str | Path, *, to_write: bool = True) -> bool:
    """Never a hidden file or agentweb's own state: those hold keys, hooks and the client's permissions."""
    if "\0" in str(path):
        return False
    real, state = Path(os.path.realpath(path)), Path(os.path.realpath(home))
    if not to_write and real.is_relative_to(state / "files"):
        # A stored file, whose path came in a reply.
        return True
    return any(
        real.is_relative_to(folder)
        and not any(part.startswith(".") for part in real.relative_to(folder).parts)
        and (Path(folder).is_relative_to(state) or not real.is_relative_to(state))
        for folder in folders
    )


def require_within(
    path: str | Path, folders: Sequence[str], home: str | Path, *, to_write: bool = True
) -> None:
    """`folders` are real paths. A caller that has none may name any file."""
    if folders and not is_within(path, folders, home, to_write=to_write):
        raise CommandError(
            Code.FORBIDDEN,
            f"{str(path)[:300]!r} is hidden, or outside the folders open to MCP: {', '.join(folders)}.",
            "Use a path in one of them, or ask your user to add `--folder FOLDER` to `agentweb setup` "
            "or `agentweb mcp`.",
        )
