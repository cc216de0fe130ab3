"""Adds each screenshot check's pictures to a report."""

from collections.abc import Iterator

from traces.history.attachments import attaches
from traces.history.compared import picture_in
from traces.recording.story import Story, reply_of
from traces.report.model import Picture


@attaches
def screenshots(story: Story) -> Iterator[tuple[int, Picture]]:
    for step in story.steps:
        if step.command == "expect screenshot" and (picture := picture_in(reply_of(step, story.read))):
            yield step.number, picture
