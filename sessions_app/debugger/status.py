"""The state of a session's debugger."""

from typing import Any, Literal

from agentweb.core.errors import CommandError
from agentweb.core.schema import Output, when_present
from devices.debugger.errors import DebugCode
from devices.debugger.show.text import bare
from sessions_app.debugger.attachment import Attachment, attachment_of
from sessions_app.debugger.calls import ATTACH_AGAIN
from sessions_app.session.live import LiveSession

State = Literal["not_attached", "attached", "disconnected", "unresponsive"]


class Status(Output):
    status: State
    session_id: str
    package: str | None = when_present("The app.")
    process_name: str | None = when_present("Its process.")
    pid: int | None = when_present("Its process.")
    local_port: None = None
    """Always null: the debugger goes through the adb server, and forwards no port."""
    vm: str | None = when_present("The same as `vm_name`.")
    vm_name: str | None = when_present("Dalvik, on Android.")
    vm_version: str | None = when_present("As the VM gives it.")
    threads: int | None = when_present("The same as `thread_count`.")
    thread_count: int | None = when_present("With the daemons.")
    suspended: bool | None = when_present("Whether the debugger holds any thread.")
    keep_suspended: bool | None = when_present("As it was asked for.")
    stopped: list[dict[str, Any]] | None = when_present("The `thread` and `location` of each stop.")
    mapping: str | None = when_present("The file of the mapping that is loaded.")
    reason: str | None = when_present("Why it is disconnected or unresponsive.")
    detail: str | None = when_present("The same in words.")
    remediation: str | None = when_present("What to do about it.")

    def lines(self) -> list[str]:
        mapping = [f"Mapping: {bare(self.mapping)}"] if self.mapping else []
        process = bare(f"{self.process_name} (pid {self.pid})")
        if self.status == "not_attached":
            return ["Not attached", *mapping]
        if self.status != "attached":
            return [
                f"{process}: {self.status} ({self.reason}). {bare(self.detail)}",
                f"Hint: {self.remediation}",
            ]
        stops = [bare(f"Stopped: {each['thread']} at {each['location']}") for each in self.stopped or ()]
        held = ["Held at its start, until `debug resume`"] if self.suspended and not stops else []
        return [f"✓ Attached to {process}, {self.thread_count} threads", *stops, *held, *mapping]


def state_of(attachment: Attachment | None) -> State:
    """Without asking the VM."""
    return "not_attached" if attachment is None else "disconnected" if attachment.ending else "attached"


def status_of(session: LiveSession) -> Status:
    attachment, loaded = attachment_of(session), session.mapping
    reply = Status(status="not_attached", session_id=session.id, mapping=loaded.name if loaded else None)
    if attachment is None:
        return reply
    debugger = attachment.debugger
    reply.package, reply.process_name, reply.pid = attachment.process
    try:
        reply.threads = reply.thread_count = debugger.count_threads()
    except CommandError as fault:
        if fault.code is DebugCode.VM_UNRESPONSIVE:
            reply.status, reply.reason = "unresponsive", "no_answer"
            reply.detail, reply.remediation = fault.message, fault.remediation
        else:
            ending = attachment.ending or {"reason": "app_killed", "detail": fault.message}
            reply.status, reply.reason = "disconnected", ending["reason"]
            reply.detail, reply.remediation = ending["detail"], ATTACH_AGAIN
        return reply
    reply.status, reply.keep_suspended = "attached", attachment.keep_suspended
    reply.vm = reply.vm_name = debugger.machine.name
    reply.vm_version = debugger.machine.version
    reply.suspended = bool(debugger.holds.held)
    stops = list(debugger.holds.stops.values())
    reply.stopped = [{"thread": stop.name, "location": stop.record["location"]} for stop in stops]
    return reply
