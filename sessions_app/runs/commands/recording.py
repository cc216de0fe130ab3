"""`task record`."""

import re
from typing import Annotated

from pydantic import Field

from agentweb.core.calls import Call
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Role
from agentweb.core.schema import Done, when_present
from agentweb.core.table import Where, command
from sessions_app.flows.compiling import compile_flow
from sessions_app.flows.reports import printable
from sessions_app.flows.variables import Variables
from sessions_app.models import Session
from sessions_app.runs.recording import Recording
from traces.history.codes import ArchiveCode
from traces.history.commands.archives import OutputPath, SourceInput, story_from
from traces.store import files
from traces.store.downloads import save_copy


class RecordInput(SourceInput):
    id: Annotated[str | None, Field(max_length=500)] = None
    """A trace or a session, by its id or link. Without it, your open session."""
    name: Annotated[str | None, Field(max_length=200)] = None
    """The flow's name. Without it, the trace's label, or else its file's name."""
    before_crash: bool = False
    """End before the input that crashed the app."""
    reset: Annotated[str | None, Field(max_length=255, pattern=r"^[A-Za-z0-9_.]+$")] = None
    """A package whose data the flow first deletes, so that each run starts alike."""
    leave_out: Annotated[list[int], Field(max_length=1000)] = []
    """The number of a step to do without, such as one that cannot be recorded. It may be repeated."""
    output_path: OutputPath = None
    """Save the script as this file, or in this folder."""


class Recorded(Done):
    script: str
    params: list[str]
    """The variables that stand for what was masked."""
    file: str
    """Its name, for `artifact get`."""
    file_name: str
    output_path: str | None = when_present("Where it was saved.")

    def lines(self) -> list[str]:
        return [f"✓ Done -> {self.output_path}" if self.output_path else printable(self.script.rstrip("\n"))]

    def text(self) -> str:
        # The script has its warnings as comments, and must stay a script when it is piped to a file.
        return super().text() if self.output_path else f"{self.lines()[0]}\n"


@command("task record", "/tasks/record", where=Where.WEB, role=Role.VIEWER)
def record(call: Call, args: RecordInput) -> Recorded:
    """Write a trace or a session as an .aea script, with selectors for refs and clicks."""
    if args.path is None and args.id is None:
        args = args.model_copy(update={"id": _own_session(call)})
    with story_from(call.caller, args) as story:
        recording = Recording(story, args.reset, args.before_crash, args.leave_out)
        recording.write()
    if lost := recording.unrecordable:
        told = " ".join(f"Step {place}, {why}." for place, why in list(lost.items())[:10])
        flags = " ".join(f"--leave-out {place}" for place in list(lost)[:10])
        message = f"Nothing was written, since the script would not do what was done. {told}"
        raise CommandError(ArchiveCode.TRACE_INVALID, message, f"To do without, add {flags}.", steps=[*lost])
    if not recording.statement_count:
        message = " ".join(["The trace has no step that a script can repeat.", *recording.warnings[:3]])
        raise CommandError(
            ArchiveCode.TRACE_INVALID, message, "Run `agentweb trace start`, act or click, and stop it."
        )
    name = (args.name or story.trace.label).strip()
    script = recording.script(name)
    file_name = (re.sub(r"\W+", "-", name).strip("-").lower()[:60] or "recorded-flow") + ".aea"
    warnings = recording.warnings[:10]
    try:
        compile_flow(file_name, script, Variables(validating=True))
    except CommandError as fault:
        message = f"Nothing was written, since the script would not run. {fault.message}"
        raise CommandError(
            ArchiveCode.TRACE_INVALID, message, "Do without that step: --leave-out N."
        ) from None
    if recording.params:
        passed = [
            f"{'--secret' if Variables().is_secret(key) else '-e'} {key}=VALUE" for key in recording.params
        ]
        warnings.append(f"Run it with {' '.join(passed)}.")
    file = files.put(script.encode(errors="replace"), "aea")
    return Recorded(
        script=script,
        params=list(recording.params),
        file=file,
        file_name=file_name,
        output_path=save_copy(call.caller, file, args.output_path, file_name) if args.output_path else None,
        warning=" ".join(warnings) or None,
    )


def _own_session(call: Call) -> str:
    own = Session.objects.filter(owner_id=call.caller.user_id).order_by("-created_at")
    still_open = list(own.open().values_list("pk", flat=True)[:5])
    if len(still_open) == 1:
        return still_open[0]
    latest = ", ".join(still_open or own.values_list("pk", flat=True)[:5])
    raise CommandError(
        Code.TARGET_REQUIRED,
        f"You have {'several sessions' if still_open else 'no session'} open, so name what to record.",
        f"Give a session's id, the latest first: {latest}." if latest else "See `agentweb trace list`.",
    )
