"""Writes each command to its session's history, and tells whoever is watching."""

import json
import logging
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import Max

from agentweb.core import events
from agentweb.core.calls import Call, Job
from agentweb.core.database import insert
from agentweb.core.redaction import MASK
from agentweb.core.request_log import masked_fields
from agentweb.core.schema import Output
from devices.log_tail import LogTail
from devices.phone import Observation
from traces import files
from traces.masking import secrets_of
from traces.models import Step, Trace

logger = logging.getLogger(__name__)

LARGEST_REPLY_IN_A_ROW = 8000
_MOST_LOG_LINES_A_STEP = 2000
_OUTPUTS_REMEMBERED = 4
# Well within the day for which a file that no row names is safe from collection.
_REMEMBERED_S = 3600


@dataclass(frozen=True)
class KeptIf:
    """Marks the values of a `Typed` field that hold no secret, and that a replay needs."""

    pattern: str


class TreeFiles(NamedTuple):
    dump_file: str
    windows_file: str
    was_masked: bool


class _Output(NamedTuple):
    """A dump or a list of windows that has been stored."""

    text: str
    secrets_version: int
    stored_at: float
    file: str
    was_masked: bool


@dataclass
class Witnessed:
    """What a command saw of the screen. Frames are masked JPEGs, and are taken only for a started trace."""

    before: Observation | None = None
    after: Observation | None = None
    before_frame: bytes | None = None
    after_frame: bytes | None = None
    origins: dict[str, list[str]] = field(default_factory=dict)
    typed_secret: bool = False


def group_of(trace_id: int) -> str:
    return f"trace.{trace_id}"


def _request_of(job: Job) -> dict[str, Any]:
    """What a check looks for, and a key that is no character, are not typed text, and a replay needs them."""
    is_named_key = re.fullmatch(r"(?i)(\w+\+)*[a-z_]*[a-z]{2}", getattr(job.args, "key", ""))
    if job.command.is_check or is_named_key:
        fields = job.args.model_dump(mode="json", exclude_defaults=True)
    else:
        fields = masked_fields(job)
    fields.pop("session_id", None)
    return fields


class Recorder:
    """One session's history, on the worker that owns its device."""

    def __init__(self, trace_id: int) -> None:
        self.trace = Trace.objects.get(pk=trace_id)
        self.secrets = secrets_of(self.trace.device_id or 0)
        self.started = self.trace.parts.filter(stopped_at=None).first()
        # Set while a started trace follows the device's log.
        self.log: LogTail | None = None
        self.lock = threading.RLock()
        self.last_number: int = self.trace.steps.aggregate(last=Max("number"))["last"] or 0
        self._last_step: Step | None = None
        self._its_log: list[str] = []
        self._outputs: list[_Output] = []

    def keep_tree(self, seen: Observation) -> TreeFiles:
        dump_file, was_masked = self._keep_output(seen.dump, self.secrets.mask_dump, "xml")
        windows_file, _ = self._keep_output(seen.window_text, self.secrets.mask_window_text, "txt")
        return TreeFiles(dump_file, windows_file, was_masked)

    def _keep_output(self, text: str, mask: Callable[[str], str], extension: str) -> tuple[str, bool]:
        """Its file, and whether it had to be masked. What was stored a moment ago costs nothing."""
        version, not_before = self.secrets.version, time.time() - _REMEMBERED_S
        for each in self._outputs:
            is_good = each.secrets_version == version and each.stored_at > not_before
            if is_good and each.file.endswith(extension) and each.text == text:
                return each.file, each.was_masked
        masked = mask(text)
        file = files.put(masked.encode(errors="replace"), extension)
        kept = _Output(text, version, time.time(), file, masked != text)
        self._outputs = [kept, *self._outputs[: _OUTPUTS_REMEMBERED - 1]]
        return file, kept.was_masked

    def prepare(self, call: Call, output: Output, seen: Witnessed) -> Step:
        """The step for a command, with its files stored and its row not yet written."""
        job = call.job
        step = Step(
            diagnostic_id=job.diagnostic_id,
            actor_id=call.caller.user_id,
            actor_name=call.caller.name,
            in_browser=call.caller.in_browser,
            command=job.command.name,
            method=job.command.method,
            route=job.command.route,
            request=self.secrets.mask_json(_request_of(job)),
            headline=self.secrets.mask(output.headline())[:500],
            error_code=output.error.code if output.error else "",
            http_status=output.http_status(),
            exit_code=output.exit_code(),
            crashed=bool(output.crashes),
            typed_secret=seen.typed_secret,
            touches=output.touches(),
            origins=seen.origins,
            # The reply's own figure leaves out the time for pictures taken afterwards.
            elapsed_ms=getattr(output, "elapsed_ms", 0) or call.elapsed_ms(),
        )
        if seen.before:
            step.before_dump_file, step.before_windows_file, _ = self.keep_tree(seen.before)
        if seen.after:
            step.after_dump_file, step.after_windows_file, _ = self.keep_tree(seen.after)
        step.before_frame_file = files.put(seen.before_frame, "jpg") if seen.before_frame else ""
        step.after_frame_file = files.put(seen.after_frame, "jpg") if seen.after_frame else ""
        return step

    def write(self, step: Step, output: Output) -> None:
        """Runs before the reply is sent, so a step that was answered survives a crash."""
        left_out: dict[str, Any] = {"elements": True, "diff": {"elements"}, "diagnostic_id": True}
        reply = output.model_dump(mode="json", exclude=left_out)
        # These repeat what was typed, or what the clipboard holds.
        if step.command.startswith("action "):
            reply |= dict.fromkeys(reply.keys() & {"text", "expected", "actual"}, MASK)
        self.add(step, reply)

    def add(self, step: Step, reply: dict[str, Any]) -> None:
        reply = self.secrets.mask_json(reply)
        if len(encoded := json.dumps(reply)) > LARGEST_REPLY_IN_A_ROW:
            step.reply_file = files.put(encoded.encode(), "txt")
        else:
            step.reply = reply
        with self.lock:
            step.trace, step.number = self.trace, self.last_number + 1
            self._its_log = []
            step.log_file = self._store_new_log_lines()
            insert(step)
            self.last_number, self._last_step = step.number, step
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
        return files.put("\n".join([*self._its_log, ""]).encode(errors="replace"), "txt")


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
    _recorders.pop(trace_id, None)


def record(trace_id: int, call: Call, output: Output, seen: Witnessed) -> None:
    recorder = recorder_of(trace_id)
    recorder.write(recorder.prepare(call, output, seen), output)


def record_event(trace_id: int, name: str, headline: str, details: dict[str, Any]) -> None:
    """For what happens between commands. A full disk must not end the thread that reports it."""
    try:
        recorder = recorder_of(trace_id)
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
