"""A trace's steps with their files, whether they come from the database or from an archive."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from agentweb.core.caches import MB, cached
from agentweb.core.errors import Code, CommandError
from agentweb.core.verdicts import ExitCode
from devices.fleet.phone import Observation
from devices.screen import BYTES_PER_CHARACTER, Listing, Screen
from traces.models import Bundle, Exchange, Step, Trace
from traces.store import files

Read = Callable[[str], bytes]


@dataclass
class Story:
    """From an archive, nothing here is saved yet."""

    trace: Trace
    steps: list[Step]
    read: Read = files.get
    bundles: list[Bundle] = field(default_factory=list)
    # The stored files that were asked for, and are lost.
    missing: set[str] = field(default_factory=set)
    # Only an archive's. Those of a stored trace may be too many to hold.
    exchanges: list[Exchange] | None = None

    @classmethod
    def of(cls, trace: Trace) -> "Story":
        steps = list(trace.all_steps())
        numbers = (steps[0].number, steps[-1].number) if steps else (0, 0)
        within = Bundle.objects.filter(step__trace_id=trace.root_id, step__number__range=numbers)
        story = cls(trace, steps, bundles=list(within.select_related("step").order_by("pk")))
        story.read = partial(read_noting, story.missing)
        return story

    def place_of(self, step: Step) -> int:
        return self.trace.place_of(step.number)

    def first_failure(self) -> Step | None:
        """A step with a bundle says more than a refusal that the agent got past."""
        with_bundle = [bundle.step for bundle in self.bundles if bundle.kind != Bundle.Kind.REQUESTED]
        return next(iter(with_bundle), None) or next(filter(has_failed, self.steps), None)


def read_noting(missing: set[str], name: str) -> bytes:
    try:
        return files.get(name)
    except CommandError as fault:
        if fault.code is Code.FILE_NOT_FOUND:
            missing.add(name)
        raise


def if_stored(name: str, read: Read = files.get) -> bytes | None:
    """For what shows a step, which has to do without a file that is lost."""
    try:
        return read(name) if name else None
    except CommandError as fault:
        if fault.code is not Code.FILE_NOT_FOUND:
            raise
        return None


def log_of(name: str, read: Read = files.get) -> str:
    content = if_stored(name, read)
    return "The log's file is lost.\n" * bool(name) if content is None else content.decode(errors="replace")


def has_failed(step: Step) -> bool:
    return step.crashed or step.exit_code != ExitCode.DONE


def outcome_of(exit_code: int, crashed: bool, error_code: str = "", *, event: bool = False) -> str:
    if crashed:
        return "crashed"
    if error_code and exit_code == ExitCode.DONE:
        return "skipped"
    if exit_code == ExitCode.UNDETERMINED:
        return "undetermined"
    if exit_code != ExitCode.DONE:
        return "failed"
    # What happened between commands, such as a breakpoint that could not be set, is no success.
    return "event" if event else "done"


def is_event(command: str, route: str) -> bool:
    """A command has a route, except in the step that stands for `artifact bundle`."""
    return not route and command != "bundle"


def step_outcome(step: Step) -> str:
    return outcome_of(step.exit_code, step.crashed, step.error_code, event=is_event(step.command, step.route))


def reply_of(step: Step, read: Read = files.get) -> dict[str, Any]:
    try:
        reply = json.loads(read(step.reply_file)) if step.reply_file else step.reply
    except (CommandError, ValueError, RecursionError):
        return {}
    return reply if isinstance(reply, dict) else {}


def toasts_of(reply: dict[str, Any]) -> list[str]:
    """An imported archive may hold anything there."""
    toasts = reply.get("toasts")
    return list(map(str, toasts)) if isinstance(toasts, list) else []


def error_of(step: Step, read: Read = files.get) -> dict[str, Any] | None:
    error = reply_of(step, read).get("error") if step.error_code else None
    return error if isinstance(error, dict) else None


def text_of(name: str, read: Read = files.get) -> str:
    return read(name).decode(errors="replace") if name else ""


@cached(4 * MB, 16, bytes_per_character=BYTES_PER_CHARACTER)
def _screen(dump: str, window_text: str) -> Screen:
    return Observation.of(dump, window_text).screen


def screen_of(tree_files: tuple[str, str] | None, read: Read = files.get) -> Screen | None:
    """None too if the files are gone or cannot be read, as those of a foreign archive may be."""
    try:
        return _screen(*(text_of(name, read) for name in tree_files)) if tree_files else None
    except CommandError:
        return None


def last_screen_of(step: Step, read: Read = files.get) -> Screen | None:
    return screen_of(step.tree_files("after") or step.tree_files("before"), read)


def screen_lines(screen: Screen | None) -> list[str]:
    """As a snapshot shows it, without the system bar, and without refs, which would mean nothing now."""
    if screen is None:
        return []
    lines = [line for line in Listing(screen, 0).lines if not line.labels]
    return [
        f"{screen.package}/{screen.activity or ''}",
        *(f"{' ' * line.indent}{line.body}" for line in lines),
    ]


def target_of(request: dict[str, Any]) -> str:
    """The part of a request that says what it was about."""
    if isinstance(filters := request.get("selector"), dict) and not request.get("ref"):
        return " ".join(f"{key}:{value}" for key, value in filters.items())
    names = ("ref", "direction", "package", "activity", "uri", "url", "text", "state")
    return next((str(request[name]) for name in names if request.get(name)), "")
