"""The pictures of a screenshot check, as its reply names them."""

from typing import Any

from traces.report.model import Picture
from traces.store import files


def picture_in(reply: dict[str, Any]) -> Picture | None:
    """The reply may come from an archive, and hold anything."""

    def file(field: str) -> str:
        name = str(reply.get(field))
        return name if files.NAME.fullmatch(name) and name.endswith(".png") else ""

    if not file("actual_file"):
        return None
    changes = reply.get("changes")
    return Picture(
        title=str(reply.get("name")),
        file=file("actual_file"),
        baseline_file=file("baseline_file"),
        difference_file=file("diff_file"),
        notes=[str(change) for change in changes] if isinstance(changes, list) else [],
        command=str(reply.get("accept") or ""),
    )
