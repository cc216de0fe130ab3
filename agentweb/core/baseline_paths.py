"""Where a check's baselines lie in the caller's repository. The client and a flow's reader both ask this."""

import os
import posixpath
from typing import Any

FOLDER = "baselines"


def place_of(fields: dict[str, Any]) -> tuple[str, bool] | None:
    """The path that a check reads and writes, and whether that is a folder with a file for each profile."""
    is_picture = "name" in fields
    given: list[Any] = (
        [fields.get("baselines", FOLDER), fields["name"]] if is_picture else [fields.get("accepted")]
    )
    if not all(isinstance(part, str | os.PathLike) and part for part in given):
        return None
    path = posixpath.normpath(posixpath.join(*given))
    return path, is_picture and not path.lower().endswith(".png")
