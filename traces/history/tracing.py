"""Starting and stopping a trace within a session."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import timezone

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.fleet.phone import Phone
from devices.logcat.log_tail import LogTail
from traces.failures import bundles
from traces.history.archive.writing import Written, store_archive
from traces.history.verdicts import verdict_of
from traces.models import Step, Trace, facts_of
from traces.recording import backlog, camera
from traces.recording.codes import TraceCode
from traces.recording.recorder import Recorder, open_recorders

logger = logging.getLogger(__name__)

_BUNDLES_FINISH_S = 10.0


def start(recorder: Recorder, phone: Phone, label: str, deadline: Deadline) -> Trace:
    with recorder.lock:
        if active := recorder.started:
            raise CommandError(
                TraceCode.TRACE_ACTIVE,
                f"Trace {active.key} is already active in this session.",
                "Go on in it. If you started it, you can end it with `agentweb trace stop`.",
                trace_id=active.key,
            )
        log = LogTail(phone.link, deadline, required=False)
        try:
            recorder.started = Trace.objects.create(
                kind=Trace.Kind.STARTED,
                label=recorder.secrets.mask(label)[:200],
                session_key=recorder.trace.session_key,
                device=phone.device,
                device_facts=facts_of(phone.device),
                parent=recorder.trace,
                first_number=recorder.last_number + 1,
            )
        except BaseException:
            log.close()
            raise
        recorder.log = log
    bundles.announce()
    return recorder.started


def ensure_following(recorder: Recorder, phone: Phone, deadline: Deadline) -> None:
    """After a restart, or when the device has come back."""
    with recorder.lock:
        if recorder.started and (recorder.log is None or recorder.log.has_ended):
            recorder.catch_up_on_log()
            recorder.log = LogTail(phone.link, deadline, required=False)


def stop(recorder: Recorder) -> None:
    """The trace is stopped even if its archive then cannot be written."""
    write_archive(end(recorder))


def end(recorder: Recorder) -> Trace:
    camera.finish(recorder)
    with recorder.lock:
        trace = recorder.started
        if trace is None:
            raise CommandError(
                TraceCode.TRACE_NOT_ACTIVE,
                "No trace is active in this session.",
                "Start one with `agentweb trace start`. `agentweb trace export SESSION` needs none.",
            )
        backlog.try_now()
        recorder.catch_up_on_log()
        trace.last_number = recorder.last_number
        trace.stopped_at = timezone.now()
        trace.verdict = verdict_of(trace)
        trace.save(update_fields=["last_number", "stopped_at", "verdict"])
        if recorder.log:
            recorder.log.close()
        recorder.started = recorder.log = None
    bundles.announce()
    return trace


def write_archive(trace: Trace) -> Written:
    give_up_at = time.monotonic() + _BUNDLES_FINISH_S
    while trace.bundles.filter(is_complete=False).exists() and time.monotonic() < give_up_at:
        time.sleep(0.02)
    written = store_archive(trace)
    trace.archive_file = written.file
    trace.save(update_fields=["archive_file"])
    return written


@contextmanager
def set_aside(recorder: Recorder) -> Iterator[None]:
    """Makes room for a trace within the active one, which has all the same steps when it goes on."""
    with recorder.lock:
        recorder.catch_up_on_log()
        if recorder.log:
            recorder.log.close()
        outer, recorder.started, recorder.log = recorder.started, None, None
    try:
        yield
    finally:
        with recorder.lock:
            if outer and Trace.objects.filter(pk=outer.pk, stopped_at=None).exists():
                recorder.started = outer


def stop_all() -> None:
    for recorder in open_recorders():
        try:
            if recorder.started:
                stop(recorder)
        except Exception:
            logger.exception("A trace of %s was not archived", recorder.trace.session_key)


def page_of_step(recorder: Recorder, step: Step) -> str:
    trace = recorder.trace_with(step)
    return f"{trace.url}{trace.place_of(step.number)}/"
