"""An outcome, encoded for the caller."""

import errno
import logging
from dataclasses import dataclass, field
from typing import Any

from django.db import InterfaceError, OperationalError

from agentweb.core import installation
from agentweb.core.calls import Call, Job, current_diagnostic_id
from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import ErrorReply, Output

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reply:
    http_status: int
    media_type: str
    body: bytes
    exit_code: int
    diagnostic_id: str
    error_code: str | None
    reports_crash: bool = False
    request_as_kept: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, output: Output, diagnostic_id: str, *, as_text: bool = False) -> "Reply":
        output.diagnostic_id = diagnostic_id
        if document := output.document():
            media_type, body = document
        elif as_text:
            media_type, body = "text/plain; charset=utf-8", output.text().encode(errors="replace")
        else:
            media_type, body = "application/json", output.model_dump_json().encode()
        error_code = output.error.code if output.error else None
        status, exit_code = output.http_status(), int(output.exit_code())
        crashed, kept = bool(output.crashes), output.request_as_kept()
        return cls(status, media_type, body, exit_code, diagnostic_id, error_code, crashed, kept)

    def headers(self) -> dict[str, str]:
        return {
            "content-type": self.media_type,
            "content-length": str(len(self.body)),
            "cache-control": "no-store",
            "x-diagnostic-id": self.diagnostic_id,
            "x-exit-code": str(self.exit_code),
        }


def explain(fault: Exception, diagnostic_id: str) -> CommandError:
    if isinstance(fault, CommandError):
        return fault
    logger.error("Request %s failed", diagnostic_id, exc_info=fault)
    if isinstance(fault, OperationalError | InterfaceError):
        return CommandError(
            Code.SERVICE_UNAVAILABLE,
            "The database does not answer, or cannot be written to.",
            "Try again in a moment. If it goes on, check that it runs and that its disk has room.",
        )
    if isinstance(fault, OSError) and fault.errno in (errno.ENOSPC, errno.EDQUOT):
        return CommandError(
            Code.SERVICE_UNAVAILABLE, "The server's disk is full.", "Free some, as with `agentweb gc`."
        )
    if installation.was_replaced():
        message = "agentweb failed, since it was upgraded as it ran. Input may have reached the device."
        return CommandError(Code.SERVER_OUTDATED, message, installation.HOW_TO_RESTART)
    return CommandError(
        Code.INTERNAL,
        f"agentweb failed with {type(fault).__name__}. Any input may or may not have reached the device.",
        f"Take a snapshot before going on, and report this with entry {diagnostic_id} of daemon.log.",
    )


def failure(job: Job, fault: Exception) -> ErrorReply:
    return ErrorReply.of(explain(fault, job.diagnostic_id), of_check=job.command.is_check)


def run(call: Call) -> tuple[Output, Reply]:
    """Runs a handler between its call's listeners. Whatever happens, the caller gets a reply."""
    job = call.job
    current_diagnostic_id.set(job.diagnostic_id)
    output = _run_in_turn(call)
    listeners = call.listeners()
    for finish in [*(each.conclude for each in listeners), *(each.record for each in listeners)]:
        try:
            finish(call, output)
        except Exception as fault:
            # What happened on the device stays true, and one listener's fault must not cost the step.
            logger.exception("Request %s was not recorded in full", job.diagnostic_id)
            output.warn(f"This step was not recorded in full ({type(fault).__name__}).")
    try:
        return output, Reply.of(output, job.diagnostic_id, as_text=job.as_text)
    except Exception as fault:
        return output, Reply.of(failure(job, fault), job.diagnostic_id, as_text=job.as_text)


def _run_in_turn(call: Call) -> Output:
    job = call.job
    try:
        with call.turn():
            call.admit()
            for listener in call.listeners():
                listener.before_handler(call)
            try:
                output: Output = job.command.handler(call, job.args)
            except Exception as fault:
                output = failure(job, fault)
            for listener in call.listeners():
                listener.after_handler(call, output)
            return output
    except Exception as fault:
        return failure(job, fault)


def answered(call: Call, reply: Reply) -> None:
    for listener in call.listeners():
        try:
            listener.answered(call, reply.body)
        except Exception:
            # The caller has gone, so only the log can tell. The other listeners still have their work.
            logger.exception("Request %s failed after its reply", call.job.diagnostic_id)
