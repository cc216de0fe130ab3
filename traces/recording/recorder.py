"""Writes each command to its session's history, and tells whoever is watching."""

import json
import logging
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from agentweb.core import events
from agentweb.core.calls import Call, Job
from agentweb.core.schema import Output, Typed
from agentweb.core.wording import MASK
from devices.fleet.phone import Observation
from devices.logcat.log_tail import LogTail
from traces.masking import secrets_of
from traces.models import Step, Trace
from traces.recording import backlog, room, write_ahead
from traces.recording.trees import TreeStore
from traces.store import files

logger = logging.getLogger(__name__)

LARGEST_REPLY_IN_A_ROW = 8000
_MOST_LOG_LINES_A_STEP = 2000


@dataclass(frozen=True)
class KeptIf:
    """Marks the values of a `Typed` field that hold no secret, and that a replay needs."""

    pattern: str


@dataclass
class Observations:
    """What a command saw of the screen."""

    before: Observation | None = None
    after: Observation | None = None
    origins: dict[str, list[str]] = field(default_factory=dict)
    typed_secret: bool = False
    # Its flow goes on from its error. It keeps the error's code, and is stored with the exit code 0.
    is_excused: bool = False


def group_of(trace_id: int) -> str:
    return f"trace.{trace_id}"


def _request_of(job: Job, output: Output | None) -> dict[str, Any]:
    """The request as it is stored, with typed text masked. The text that a check looks for is kept."""
    fields = job.args.model_dump(mode="json", exclude_defaults=True)
    fields.pop("session_id", None)
    for name in () if job.command.is_check else job.command.typed_fields & fields.keys():
        markers = job.command.input_type.model_fields[name].metadata
        if not any(isinstance(it, KeptIf) and re.fullmatch(it.pattern, fields[name]) for it in markers):
            fields[name] = MASK
    return fields | (output.request_as_kept() if output else {})


def _reply_of(output: Output) -> dict[str, Any]:
    left_out: dict[str, Any] = {"elements": True, "diff": {"elements"}, "diagnostic_id": True}
    reply = output.model_dump(mode="json", exclude=left_out)
    return reply | dict.fromkeys(reply.keys() & _typed_keys(type(output)), MASK)


@cache
def _typed_keys(output_type: type[Output]) -> frozenset[str]:
    fields = output_type.model_fields.items()
    return frozenset(each.serialization_alias or name for name, each in fields if Typed() in each.metadata)


class Recorder:
    """One session's history, on the worker that owns its device."""

    def __init__(self, trace_id: int) -> None:
        self.trace = Trace.objects.get(pk=trace_id)
        self.secrets = secrets_of(self.trace.device_id or 0)
        self.started = self.trace.parts.filter(stopped_at=None).first()
        # Set while a started trace follows the device's log.
        self.log: LogTail | None = None
        self.lock = threading.RLock()
        self.last_number = write_ahead.recover(self.trace)
        self.ahead = write_ahead.WriteAhead(self.trace)
        self._last_number_saved = 0
        if not self.trace.stopped_at:
            self._save_ahead()
        self._last_step: Step | None = None
        self._its_log: list[str] = []
        self.keep_tree = TreeStore(self.secrets).keep

    def trace_with(self, step: Step) -> Trace:
        """The started trace if the step is in it, and else the session's history."""
        started = self.started
        return started if started and step.number >= started.first_number else self.trace

    def intend(self, call: Call, *, may_type_secret: bool = False) -> None:
        """Notes a command before its input, or refuses it if its step could not be recorded."""
        room.require()
        asked = self._asked(call, None)
        if may_type_secret and "ref" in asked["request"]:
            asked["request"]["ref"] = MASK
        with self.lock:
            self.ahead.intend(asked)
            if fault := self._save_ahead():
                raise room.refusal(f"The home cannot be written to: {fault.strerror}.")

    def record(self, call: Call, output: Output, seen: Observations) -> Step:
        """Runs before the reply is sent, so a step that was answered survives a crash."""
        step = Step()
        try:
            step = self._prepare(call, output, seen)
            self.add(step, _reply_of(output))
        except backlog.PostponedError:
            output.warn("This step is not recorded yet. It will be when the database takes it.")
        except Exception:
            with self.lock:
                # The number that is missing keeps its trace from passing.
                self.last_number += step.number is None
                self._save_ahead()
            raise
        return step

    def keeps_number_of(self, step: Step) -> bool:
        """Whether a link to it is safe: no other step will get its number, even after a kill."""
        return bool(step.pk) or step.number <= self._last_number_saved

    def _save_ahead(self) -> OSError | None:
        try:
            self.ahead.save(self.last_number)
        except OSError as fault:
            return fault
        self._last_number_saved = self.last_number
        return None

    def _asked(self, call: Call, output: Output | None) -> write_ahead.Columns:
        job = call.job
        return {
            "diagnostic_id": job.diagnostic_id,
            "actor_id": call.caller.user_id,
            "actor_name": call.caller.name,
            "in_browser": call.caller.in_browser,
            "command": job.command.name,
            "method": job.command.method,
            "route": job.command.route,
            "request": self.secrets.mask_json(_request_of(job, output)),
        }

    def _prepare(self, call: Call, output: Output, seen: Observations) -> Step:
        """The step for a command, with its files stored and its row not yet written."""
        job = call.job
        step = Step(
            **self._asked(call, output),
            headline=self.secrets.mask(output.headline())[:500],
            error_code=output.error.code if output.error else "",
            http_status=output.http_status(),
            exit_code=0 if seen.is_excused else output.exit_code(),
            typed_secret=seen.typed_secret,
            touches=output.touches(),
            origins=seen.origins,
            # The reply's own figure leaves out the time for a failure's bundle.
            elapsed_ms=getattr(output, "elapsed_ms", 0) or call.elapsed_ms(),
        )
        try:
            self._keep_files(step, seen)
        except Exception:
            logger.exception("The files of step %s were not stored", job.diagnostic_id)
            output.warn("This step is recorded without its screens, which could not be stored.")
        return step

    def _keep_files(self, step: Step, seen: Observations) -> None:
        if seen.before:
            step.before_dump_file, step.before_windows_file, _ = self.keep_tree(seen.before)
        if seen.after:
            step.after_dump_file, step.after_windows_file, _ = self.keep_tree(seen.after)

    def add(self, step: Step, reply: dict[str, Any]) -> None:
        reply = self.secrets.mask_json(reply)
        if "crashes" in reply:
            reply["crashes"] = self.secrets.past.mask_json(reply["crashes"])
        encoded = json.dumps(reply)
        step.reply_file = _text_file(encoded) if len(encoded) > LARGEST_REPLY_IN_A_ROW else ""
        step.reply = None if step.reply_file else reply
        with self.lock:
            # A number is never used again, since an insert that fails may yet have gone through.
            self.last_number += 1
            step.trace, step.number = self.trace, self.last_number
            self._its_log, self._last_step = [], step
            step.log_file = self._store_new_log_lines()
            self.ahead.intents.pop(step.diagnostic_id, None)
            try:
                backlog.write(step)
            except backlog.PostponedError:
                self.ahead.hold(step)
                self._save_ahead()
                raise
        events.hint(group_of(self.trace.pk), "step.recorded")

    def catch_up_on_log(self) -> None:
        """What a step set off is often logged after its reply, and before the next step begins."""
        with self.lock:
            step, started = self._last_step, self.started
            is_traced = step and started and step.number >= started.first_number
            if step and is_traced and (name := self._store_new_log_lines()):
                Step.objects.filter(pk=step.pk).update(log_file=name)

    def _store_new_log_lines(self) -> str:
        lines = self.log.take() if self.log else []
        room = _MOST_LOG_LINES_A_STEP - len(self._its_log)
        if not lines or room <= 0:
            return ""
        self._its_log += map(self.secrets.mask_log_line, lines[:room])
        if len(lines) >= room:
            self._its_log.append("--------- this step's further lines are left out")
        return _text_file("\n".join([*self._its_log, ""]))


def _text_file(text: str) -> str:
    """Empty if it cannot be stored, which must not cost its step."""
    try:
        return files.put(text.encode(errors="replace"), "txt")
    except Exception:
        logger.exception("A step's file was not stored")
        return ""


_recorders: dict[int, Recorder] = {}
_opening = threading.Lock()


def recorder_of(trace_id: int) -> Recorder:
    with _opening:
        if trace_id not in _recorders:
            _recorders[trace_id] = Recorder(trace_id)
        return _recorders[trace_id]


def open_recorders() -> list[Recorder]:
    return list(_recorders.values())


def forget(trace_id: int) -> None:
    if recorder := _recorders.pop(trace_id, None):
        recorder.ahead.discard()


def record_event(trace_id: int, name: str, headline: str, details: dict[str, Any]) -> None:
    """For what happens between commands. A full disk must not end the thread that reports it."""
    try:
        recorder = recorder_of(trace_id)
        with suppress(backlog.PostponedError):
            recorder.add(Step(command=name, headline=recorder.secrets.mask(headline)[:500]), details)
    except Exception:
        logger.exception("The event %s was not recorded", name)


def step_json(step: Step) -> dict[str, Any]:
    """As a session's timeline shows it."""
    return {
        "id": step.pk,
        "number": step.number,
        "diagnostic_id": step.diagnostic_id,
        "actor": step.actor_name,
        "in_browser": step.in_browser,
        "command": step.command,
        "request": step.request,
        "headline": step.headline,
        "error_code": step.error_code,
        "exit_code": int(step.exit_code),
        "touches": [list(touch) for touch in step.touches],
        "elapsed_ms": step.elapsed_ms,
        "finished_at": step.finished_at.isoformat(),
    }
