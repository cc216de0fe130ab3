"""`debug attach`, `detach`, `status`, `ping` and `mapping`."""

import threading
import time
from collections import defaultdict
from typing import Annotated, Any, Literal

from agentweb.core.errors import Code, CommandError
from agentweb.core.file_fields import Upload
from agentweb.core.schema import Done, Output, Positional, when_present
from agentweb.core.table import Where, command
from devices.control.packages import check_package_name
from devices.debugger import attaching
from devices.debugger.errors import DebugCode
from devices.debugger.source.mapping import MAX_BYTES, Mapping
from devices.debugger.source.retrace import LoadedMapping
from sessions_app.debugger import panel  # noqa: F401 (registers its task with the worker)
from sessions_app.debugger.attachment import Attachment, attachment_of
from sessions_app.debugger.calls import DebugCall
from sessions_app.debugger.publishing import tell_pages
from sessions_app.debugger.status import Status, status_of
from sessions_app.session.calls import SessionInput
from sessions_app.session.live import LiveSession
from traces.store.uploads import open_upload

_attaching: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
_MAPPING_LOAD_S = 120.0


class AttachInput(SessionInput):
    package: str
    """The app. It must be running, and be a debuggable build."""
    process: str | None = None
    """One of its processes, such as :sync, or a pid. Without it, the only one or the main one."""
    keep_suspended: bool = False
    """Hold an app that `app launch --wait-debugger` started, until `debug resume`."""


@command("debug attach", "/debug/attach", where=Where.WORKER, changes_device=True)
def attach(call: DebugCall, args: AttachInput) -> Status:
    """Attach a debugger to a running app."""
    check_package_name(args.package)
    with _attaching[call.phone.serial]:
        if (earlier := attachment_of(call.session)) and not earlier.ending:
            raise CommandError(
                DebugCode.ALREADY_ATTACHED,
                f"This session is attached to {earlier.process.name} (pid {earlier.process.pid}).",
                "Run `agentweb debug detach` first. For a second process, open a second session.",
            )
        process = attaching.find_process(call.phone, call.deadline, args.package, args.process)
        if earlier:
            earlier.close()
        loaded = call.session.mapping
        attachment = Attachment(call.session, process)
        attachment.open(call.deadline, loaded.mapping if loaded else None, keep_suspended=args.keep_suspended)
    if not call.session.is_open:
        attachment.close()
        call.admit()
    reply = status_of(call.session)
    if args.keep_suspended and not reply.suspended:
        reply.warning = (
            "The app was not waiting, so it runs. `app launch --wait-debugger` holds it at its start."
        )
    return reply


class Detached(Output):
    status: Literal["detached"] = "detached"
    session_id: str

    def lines(self) -> list[str]:
        return ["✓ Detached"]


@command("debug detach", "/debug/detach", where=Where.WORKER, changes_device=True)
def detach(call: DebugCall, args: SessionInput) -> Detached:
    """Remove every breakpoint, let the app run, and disconnect."""
    call.attachment.close()
    return Detached(session_id=call.session.id)


@command(
    "debug status",
    "/debug/status",
    also_at="/debug/status/{session_id}",
    method="GET",
    where=Where.WORKER,
    in_history=False,
)
def status(call: DebugCall, args: SessionInput) -> Status:
    """Show whether a debugger is attached, and which threads it holds."""
    return status_of(call.session)


class Pong(Done):
    session_id: str
    bridge: dict[str, Any]
    """The debugger is part of the server, so this always has `pong`."""
    vm_ms: float | None = when_present("When attached: the time of a round trip to the VM.")

    def lines(self) -> list[str]:
        return [
            "✓ Ready"
            + ("; not attached" if self.vm_ms is None else f"; the VM answered in {self.vm_ms:g} ms")
        ]


@command("debug ping", "/debug/ping", where=Where.WORKER, in_history=False)
def ping(call: DebugCall, args: SessionInput) -> Pong:
    """Check that the debugger and, if one is attached, the app's VM answer."""
    reply = Pong(session_id=call.session.id, bridge={"pong": True})
    if attachment_of(call.session):
        asked_at = time.monotonic()
        call.debugger.count_threads()
        reply.vm_ms = round((time.monotonic() - asked_at) * 1000, 1)
    return reply


class MappingInput(SessionInput):
    path: Annotated[str, Positional(), Upload()]
    """The mapping.txt of the installed build."""

    def patience_s(self) -> float:
        return _MAPPING_LOAD_S


class MappingLoaded(Output):
    status: Literal["loaded"] = "loaded"
    path: str
    class_count: int
    member_count: int

    def lines(self) -> list[str]:
        return [f"✓ Loaded {self.class_count} classes and {self.member_count} members"]


@command("debug mapping load", "/debug/mapping/load", where=Where.WORKER)
def load_mapping(call: DebugCall, args: MappingInput) -> MappingLoaded:
    """Use an R8 or ProGuard mapping for breakpoints, stacks, values and crashes. It needs no debugger."""
    if not args.path.strip():
        raise CommandError(DebugCode.INVALID_MAPPING_PATH, "The path is empty.", "Name a mapping.txt.")
    with open_upload(call.caller, args.path) as upload:
        if upload.size > MAX_BYTES:
            raise CommandError(
                Code.TOO_LARGE, f"A mapping may have {MAX_BYTES >> 20} MiB.", "Check the file."
            )
        mapping = Mapping(upload.file)
    use_mapping(call.session, LoadedMapping(upload.name, mapping))
    return MappingLoaded(path=args.path, class_count=mapping.class_count, member_count=mapping.member_count)


class MappingCleared(Output):
    status: Literal["cleared"] = "cleared"

    def lines(self) -> list[str]:
        return ["✓ Cleared"]


@command("debug mapping clear", "/debug/mapping/clear", where=Where.WORKER)
def clear_mapping(call: DebugCall, args: SessionInput) -> MappingCleared:
    """Go back to the names in the installed app."""
    use_mapping(call.session, None)
    return MappingCleared()


def use_mapping(session: LiveSession, loaded: LoadedMapping | None) -> None:
    attachment = attachment_of(session)
    if attachment and not attachment.ending:
        attachment.debugger.use_mapping(loaded.mapping if loaded else None)
    session.mapping = loaded
    tell_pages(session.id)
