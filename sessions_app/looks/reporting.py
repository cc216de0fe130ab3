"""A screenshot check's pictures, for a report and for the page of its step."""

from collections.abc import Iterator
from typing import Any

from traces.history.attachments import attaches
from traces.recording.story import Story, reply_of
from traces.report.model import Picture
from traces.store import files


@attaches
def screenshots(story: Story) -> Iterator[tuple[int, Picture]]:
    for step in story.steps:
        if step.command == "expect screenshot" and (picture := _picture_in(reply_of(step, story.read))):
            yield step.number, picture


def _picture_in(reply: dict[str, Any]) -> Picture | None:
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
