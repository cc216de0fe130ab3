"""`trace start` and `trace stop`."""

from typing import Annotated

from pydantic import Field

from agentweb.core.errors import CommandError
from agentweb.core.schema import Done, Flags, quoted, when_present
from agentweb.core.table import Where, command
from sessions_app.session.calls import SessionCall, SessionInput
from traces.history import archive, tracing
from traces.history.commands.archives import MissingFiles, OutputPath, missing_files
from traces.history.commands.reading import TraceEntry, entry_of
from traces.history.verdicts import refusals_of
from traces.models import Trace
from traces.store import files
from traces.store.downloads import save_copy
from traces.store.uploads import local_path

# The archive of many huge screens takes minutes. A device that hangs is waited for as long.
_ARCHIVING_S = 300.0


class StartInput(SessionInput):
    label: Annotated[str | None, Field(max_length=200, pattern=r"^[^\x00]*$"), Flags("--label", "-l")] = None
    """A name for this journey. Runs with the same label can be compared."""


class TraceStarted(TraceEntry, Done):
    def lines(self) -> list[str]:
        return [f"✓ Tracing {self.trace_id}: {self.url}"]


@command("trace start", "/trace/start", where=Where.LANE, in_history=False)
def start(call: SessionCall, args: StartInput) -> TraceStarted:
    """From now on, also record a picture before and after each step, and each step's log."""
    call.record_crashes_so_far()
    recorder = call.session.recorder
    reply = TraceStarted(**entry_of(tracing.start(recorder, call.phone, args.label or "", call.deadline)))
    if fault := recorder.log and recorder.log.fault:
        reply.warning = f"The steps will have no log, and a crash may go unreported: {fault}."
    return reply


class StopInput(SessionInput):
    output_path: OutputPath = None
    """Save the archive as this file, or in this folder."""

    def patience_s(self) -> float:
        return _ARCHIVING_S


class ArchivedTrace(TraceEntry):
    file: str
    """Its name, for `artifact get`."""
    file_name: str
    path: str | None = when_present("Where it is on the server's disk. Only the local owner is told.")
    missing_files: MissingFiles = missing_files()
    warning: str | None = when_present("What the archive lacks.")

    def line(self) -> str:
        label = f" {quoted(self.label)}" if self.label else ""
        return f"{self.trace_id}{label} {self.verdict_line()}: {self.url} -> {self.path or self.file}"


class TraceStopped(ArchivedTrace, Done):
    def lines(self) -> list[str]:
        return [f"✓ Stopped {self.line()}"]


def archived(call: SessionCall, trace: Trace) -> ArchivedTrace:
    """Writes a stopped trace's archive. That may take a while, so it first frees the device."""
    call.leave_turn()
    written = tracing.write_archive(trace)
    path = files.path_for(call.caller, trace.archive_file)
    return ArchivedTrace(
        **entry_of(trace),
        refusals=refusals_of(trace),
        file=trace.archive_file,
        file_name=trace.key + archive.SUFFIX,
        path=path,
        missing_files=written.missing_files or None,
        warning=written.warning,
    )


@command("trace stop", "/trace/stop", where=Where.LANE, in_history=False)
def stop(call: SessionCall, args: StopInput) -> TraceStopped:
    """End the trace, and write its .aea-trace.zip."""
    if args.output_path:
        local_path(call.caller, args.output_path)
    call.record_crashes_so_far()
    reply = TraceStopped(**vars(archived(call, tracing.end(call.session.recorder))))
    if args.output_path:
        try:
            reply.path = save_copy(call.caller, reply.file, args.output_path, reply.file_name)
        except CommandError as fault:
            fault.message = f"Trace {reply.trace_id} is stopped. {fault.message}"
            raise
    return reply
