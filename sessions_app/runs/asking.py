"""Submits the commands that a flow's steps ask for, and runs a handler when one of them is interrupted."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from django.conf import settings

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from agentweb.core.file_fields import Upload
from agentweb.core.permissions import Role
from agentweb.core.table import Command, Where, find_command
from agentweb.core.verdicts import Verdict
from devices.screen import Target, parse_target
from sessions_app.flows.errors import FlowCode, Problem, invalid
from sessions_app.flows.model import Fields, Flow, Request, Step
from sessions_app.runs.driver import Driver
from sessions_app.runs.results import Ended
from sessions_app.session.calls import SessionCall
from sessions_app.session.incidents import FlowStep, is_miss
from sessions_app.session.submitting import Outcome

# Given a step that failed, it may name a command to run in the place of the step's last.
Mend = Callable[[Ended], Request | None]

_HANDLED_SETTLES_MS = 3000
_THE_RUNS_OWN = ("session start", "session stop", "trace start", "trace stop")


class StepEndedError(Exception):
    """A command did not pass. Its outcome is the step's."""


@dataclass(frozen=True)
class _Serving:
    ended: Ended
    may_miss: bool
    settles: bool


class Asking:
    """Implements `flows.model.Running`: how a step's program or condition runs a command."""

    def __init__(
        self, driver: Driver, flow: Flow, deadline: Deadline, handle: Callable[[Step, int], None]
    ) -> None:
        self._driver, self._flow, self._deadline, self._handle = driver, flow, deadline, handle
        self._secrets = set(flow.secrets)
        # A handler's step comes on top of the one that it interrupted.
        self._serving: list[_Serving] = []
        self.handlers: list[tuple[Target, Step]] = []
        self.evaluator: Any = None
        self.values: dict[str, str] = {}
        self.serial = driver.phone.serial
        self.files: Mapping[str, str] = driver.files
        is_own_machine = driver.job.caller.is_local_owner and not driver.job.caller.folders
        self.script_hosts: Sequence[str] | None = None if is_own_machine else settings.SCRIPT_HOSTS

    @contextmanager
    def serving(self, ended: Ended, *, may_miss: bool, settles: bool) -> Iterator[None]:
        self._serving.append(_Serving(ended, may_miss, settles))
        try:
            yield
        finally:
            self._serving.pop()

    def add_handler(self, step: Step) -> None:
        assert step.trigger
        self.handlers.append((parse_target(step.trigger(self)), step))

    def remaining_s(self) -> float:
        return self._deadline.remaining_s()

    def keep_secret(self, value: str) -> None:
        if value:
            self._secrets.add(value)
            self._driver.secrets.add(value)

    def ask(self, command: str, /, **fields: Any) -> Fields:
        # Not in `holds`: a condition that wrote its baseline would always hold.
        if self._driver.updates_baselines and command == "expect screenshot":
            fields["update"] = True
        ended = self._submit(command, fields, may_miss=self._serving[-1].may_miss)
        if ended.verdict is not Verdict.PASSED:
            raise StepEndedError
        return ended.outcome.reply

    def holds(self, command: str, /, **fields: Any) -> bool:
        ended = self._submit(command, fields, may_miss=True)
        if is_miss(ended.outcome.output):
            ended.note, ended.request = ended.detail, None
            ended.outcome = Outcome(0, {"status": "done"}, ended.outcome.call)
            return False
        if ended.verdict is not Verdict.PASSED:
            raise StepEndedError
        ended.note = ""
        return True

    def glance(self, command: str, /, **fields: Any) -> Fields:
        ended = self._submit(command, fields, may_miss=True)
        outcome = ended.outcome
        is_unreadable = outcome.error_code == Code.SCREEN_UNREADABLE.wire_name
        if ended.crashes or (ended.verdict is Verdict.UNDETERMINED and not is_unreadable):
            raise StepEndedError
        if outcome.error:
            ended.request, ended.outcome = None, Outcome(0, {"status": "done"}, outcome.call)
        return outcome.reply

    def _submit(self, name: str, given: Fields, *, may_miss: bool) -> Ended:
        serving = self._serving[-1]
        ended, fields = serving.ended, {key: value for key, value in given.items() if value is not None}
        ended.save_as = fields.pop("save_as", ended.entry.step.save_as)
        ended.request, command = Request(name, dict(fields)), find_command(name)
        fields = _with_uploads(command, fields, self._driver.files)
        takes = command.input_type.model_fields
        if "secret" in takes and any(secret in str(fields.get("text", "")) for secret in self._secrets):
            fields["secret"] = True
        if command.where is Where.WEB and "session_id" in takes:
            fields["session_id"] = self._driver.session.id
        is_last = not ended.entry.step.requests or ended.request == ended.entry.step.requests[-1]
        if serving.settles and is_last and "settle" in takes:
            fields.setdefault("settle", True)
        # A handler's own steps are not interrupted.
        handlers = self.handlers if len(self._serving) == 1 else []
        about = FlowStep(self._flow.label, ended.entry.step.statement, ended.entry.repeat, may_miss)
        watched = replace(about, triggers=tuple(trigger for trigger, _ in handlers))
        for handlings in count(1):
            ended.outcome = self._driver.submit(name, fields, self._deadline, watched)
            if ended.outcome.error_code != FlowCode.STEP_INTERRUPTED.wire_name or ended.crashes:
                break
            self._handle(handlers[ended.outcome.reply["error"]["context"]["handler"]][1], handlings)
            # A dialog that is on its way out would be handled again.
            still = {"timeout_ms": _HANDLED_SETTLES_MS}
            ended.outcome = self._driver.submit(
                "wait idle", still, self._deadline, replace(about, may_miss=True)
            )
            if ended.crashes:
                break
        if ended.outcome.error_code == Code.SESSION_EXPIRED.wire_name:
            # Somebody stopped the session, which says nothing about the app.
            ended.outcome = replace(ended.outcome, exit_code=FlowCode.TASK_CANCELLED.exit_code)
        return ended


def can_be_a_step(command: Command) -> bool:
    """A flow keeps to its session. It often comes from a pull request, so it does not administer a server."""
    if command.where is not Where.WEB:
        return issubclass(command.call_type, SessionCall) and command.name not in _THE_RUNS_OWN
    administers = command.role is Role.ADMIN or command.handler.__module__.startswith("agentweb.accounts.")
    # One that is a coroutine waits on workers, as only a web process can.
    return not (administers or inspect.iscoroutinefunction(command.handler))


def _with_uploads(command: Command, fields: Fields, files: Mapping[str, str]) -> Fields:
    def handle_of(name: str) -> str:
        if name not in files:
            raise CommandError(Code.FILE_NOT_FOUND, f"{name} was not sent.", "Give its upload in `files`.")
        return files[name]

    fields = ({"files": dict(files)} if command.client.get("has_baselines") else {}) | fields
    for key, field in command.input_type.model_fields.items():
        if fields.get(key) and any(isinstance(mark, Upload) for mark in field.metadata):
            given = fields[key]
            fields[key] = [*map(handle_of, given)] if isinstance(given, list) else handle_of(given)
    return fields


def check_requests(flow: Flow, files: Mapping[str, str]) -> None:
    """Refuses a flow before its first step, as a batch is refused, if a command would not take its fields."""
    problems = []
    for step in flow.every_step():
        for name, fields in step.requests:
            try:
                command = find_command(name)
                command.validate(_with_uploads(command, fields, files))
            except CommandError as fault:
                problems.append(Problem(step.place, fault.message, fault.remediation))
    if problems:
        raise invalid(problems, is_json=flow.dialect == "json")
