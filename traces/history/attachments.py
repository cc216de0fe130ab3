"""How a feature adds to a step in a report: its requests, say, or its pictures."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from traces.recording.story import Story, reply_of
from traces.report.model import Attachment, Picture
from traces.store import files

# Yields each attachment with the `number` of its step.
Source = Callable[[Story], Iterable[tuple[int, Attachment]]]

_sources: list[Source] = []


def attaches(source: Source) -> Source:
    """Declare it beside the feature's commands, so that every process has imported it."""
    _sources.append(source)
    return source


def attachments_of(story: Story) -> dict[int, list[Attachment]]:
    by_number = defaultdict(list)
    for source in _sources:
        for number, attachment in source(story):
            by_number[number].append(attachment)
    return by_number


@attaches
def _screenshots(story: Story) -> Iterator[tuple[int, Picture]]:
    taken = (step for step in story.steps if step.command in ("ui screenshot", "artifact screenshot"))
    for count, step in enumerate(taken, 1):
        if isinstance(file := reply_of(step, story.read).get("file"), str):
            yield step.number, Picture(title=f"Screenshot {count}", file=file)


@attaches
def _screenshot_checks(story: Story) -> Iterator[tuple[int, Picture]]:
    for step in story.steps:
        if step.command == "expect screenshot" and (picture := picture_in(reply_of(step, story.read))):
            yield step.number, picture


def picture_in(reply: dict[str, Any]) -> Picture | None:
    """The pictures that a screenshot check's reply names. One from an archive may hold anything."""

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
