"""A worker command's hold on a session, through which it submits one command at a time."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from agentweb.core.calls import Deadline, Job
from agentweb.core.errors import Code, CommandError, code_named
from agentweb.core.table import find_command
from devices.fleet import leases
from devices.fleet.inventory import fleet
from sessions_app.session.calls import SessionCall
from sessions_app.session.crashes import SeenCrash
from sessions_app.session.incidents import FlowStep
from sessions_app.session.live import LiveSession, live_session
from sessions_app.session.submitting import Outcome, call_within, perform
from traces.masking import secrets_of

# For ending a trace or a session, which is done even after the deadline.
TIDYING_S = 20.0

_driven: set[str] = set()
_claiming = threading.Lock()


def as_error(error: dict[str, Any]) -> CommandError:
    return CommandError(code_named(error["code"]), error["message"], error["remediation"], **error["context"])


class Driver:
    session: LiveSession

    def __init__(self, job: Job) -> None:
        self.job = job
        self.phone = fleet.phone(job.route.serial)
        self.secrets = secrets_of(self.phone.device.pk)
        # What the server can open, for each of the caller's files that a flow names.
        self.files: dict[str, str] = {}
        self.updates_baselines = False
        # Called with the name of each command that worked. What it raises becomes that command's outcome.
        self.after_command: Callable[[str], None] = lambda name: None
        self.owns_session = not job.route.session_id
        # Crashes in the replies of its own commands, such as `trace start`, which its caller never sees.
        self.unheard: list[SeenCrash] = []

    def submit(
        self, name: str, fields: dict[str, Any], deadline: Deadline, flow_step: FlowStep | None = None
    ) -> Outcome:
        """It never raises for the command's failure."""
        try:
            command = find_command(name)
            call = call_within(self.job, command, command.validate(fields), deadline)
        except CommandError as refusal:
            return Outcome.refused(refusal)
        if isinstance(call, SessionCall):
            call.flow_step = flow_step
        outcome = perform(call)
        if isinstance(call, SessionCall) and not flow_step:
            self.unheard += call.crashes_told
        try:
            if not outcome.error:
                self.after_command(name)
        except CommandError as fault:
            return outcome if outcome.reply.get("crashes") else Outcome.refused(fault)
        return outcome

    def require(self, name: str, fields: dict[str, Any], deadline: Deadline) -> dict[str, Any]:
        outcome = self.submit(name, fields, deadline)
        if outcome.error:
            raise as_error(outcome.error)
        return outcome.reply

    def close_session(self) -> None:
        if self.session.is_open:
            self.submit("session stop", {}, Deadline.after(TIDYING_S))


@contextmanager
def driving(job: Job, *, ready_by: Deadline | None = None, only_if_free: bool = False) -> Iterator[Driver]:
    """Without a session in the job's route, it opens one for as long as it lasts."""
    driver, serial = Driver(job), job.route.serial
    if driver.owns_session:
        leases.require_no_other_holder(driver.phone.device.pk, job.caller)
    with _claiming:
        if serial in _driven:
            hint = "Wait for it, or use another device. `agentweb task list` shows what is running."
            raise CommandError(Code.DEVICE_BUSY, f"A flow is already running on {serial}.", hint)
        if only_if_free and not driver.owns_session:
            hint = "Use another device, or wait. If you started that session, you can stop it."
            raise CommandError(Code.DEVICE_BUSY, f"{serial} has an open session.", hint)
        _driven.add(serial)
    try:
        if driver.owns_session:
            opened = driver.require("session start", {"free": only_if_free}, ready_by or job.deadline)
            driver.job = replace(job, route=replace(job.route, session_id=opened["session_id"]))
        driver.session = live_session(driver.job.route.session_id, driver.phone)
        try:
            yield driver
        finally:
            driver.session.crashes.give_back(driver.unheard)
            if driver.owns_session:
                driver.close_session()
    finally:
        _driven.discard(serial)
