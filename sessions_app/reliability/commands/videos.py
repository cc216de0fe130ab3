"""Recordings of the screen: for a set time, or from `record start` until `record stop`."""

import threading
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import IO, Annotated

from django.db import connection
from pydantic import Field

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from agentweb.core.local_files import MAX_FILE_BYTES
from agentweb.core.schema import Flags
from agentweb.core.table import Where, command
from devices.fleet import work
from devices.fleet.codes import WorkCode
from devices.reliability.video import LONGEST_PART_S, Camera, Video
from sessions_app.reliability.commands.captures import Duration, capturing
from sessions_app.session.artifacts import (
    CaptureInput,
    Kept,
    SavingInput,
    WorkInput,
    check_duration,
    check_name,
    keep,
    local_copy,
)
from sessions_app.session.calls import SessionCall
from sessions_app.session.device_calls import TRANSFER_S, OnDevice, TargetInput
from traces.store import files

_LONGEST_S = 7200
_POLL_S = 0.1

BitRate = Annotated[int, Field(ge=100_000, le=200_000_000)]


class Filmed(Kept):
    remote_path: str
    duration_seconds: int
    """How long it was to last at most."""
    recorded_seconds: float
    """How long it ran. The video ends at the screen's last change, so it may be shorter."""
    bit_rate: int | None
    parts: int
    """Up to Android 13, each 180 seconds are recorded apart, with a short gap between them."""


def _keep_video(
    call: SessionCall, content: IO[bytes], video: Video, seconds: int, rate: int | None
) -> Filmed:
    notes = [f"It ended early: {video.cut_short}."] if video.cut_short else []
    if video.is_folder:
        notes.append("Its parts are separate files. Joining them needs one orientation, and agentweb[h264].")
    return Filmed(
        **keep(call, content, "screen", "tar" if video.is_folder else "mp4"),
        remote_path=video.remote_path,
        duration_seconds=seconds,
        recorded_seconds=video.seconds,
        bit_rate=rate,
        parts=video.parts,
        warning=" ".join(notes) or None,
    )


def _check_size(seconds: int, bit_rate: int | None) -> None:
    """Now, and not once the video has been made and cannot be fetched."""
    if (bit_rate or 0) * seconds / 8 > MAX_FILE_BYTES:
        message = f"{seconds} s at {bit_rate} bits a second could be over {MAX_FILE_BYTES >> 30} GiB."
        raise CommandError(Code.TOO_LARGE, message, "Lower the duration or --bit-rate.")


class ScreenrecordInput(CaptureInput):
    duration_seconds: Duration = 10
    """From 1 to 180 seconds."""
    bit_rate: BitRate | None = None
    """In bits a second. Without it, Android's 20,000,000."""


@command("reliability screenrecord", "/reliability/screenrecord", where=Where.WORKER)
def screenrecord(call: SessionCall, args: ScreenrecordInput) -> Filmed:
    """Record the screen for some seconds. The video is not masked."""
    check_duration(
        args.duration_seconds, LONGEST_PART_S, " For longer, use `agentweb reliability record start`."
    )
    _check_size(args.duration_seconds, args.bit_rate)
    with capturing(call, args) as (running, content):
        video = Camera(call, running, args.bit_rate).record(content, args.duration_seconds, threading.Event())
        return _keep_video(call, content, video, args.duration_seconds, args.bit_rate)


@dataclass
class _Recording:
    stop: threading.Event = field(default_factory=threading.Event)
    # The id of its work, once the device is recording.
    rolling: Future[str] = field(default_factory=Future)
    outcome: Future[Filmed] = field(default_factory=Future)


# By device. One that has ended by itself stays until it is stopped, or the next is started.
_recordings: dict[int, _Recording] = {}


class RecordInput(WorkInput, TargetInput):
    duration_seconds: Annotated[int, Flags("--max-duration")] = 1800
    """It ends by itself after this many seconds, up to 7200."""
    bit_rate: BitRate = 4_000_000
    """In bits a second."""


class RecordingStarted(OnDevice):
    work_id: str
    duration_seconds: int

    def lines(self) -> list[str]:
        return [
            f"✓ Recording for up to {self.duration_seconds} s. To end it: `agentweb reliability record stop`."
        ]


@command("reliability record start", "/reliability/record_start", where=Where.WORKER)
def record_start(call: SessionCall, args: RecordInput) -> RecordingStarted:
    """Start recording the screen in the background. The video is not masked."""
    check_duration(args.duration_seconds, _LONGEST_S)
    _check_size(args.duration_seconds, args.bit_rate)
    recording, waiting = _Recording(), call.deadline
    # From here on the call is the recording's, which outlasts this request.
    call.deadline = Deadline.after(args.duration_seconds + TRANSFER_S)
    threading.Thread(target=_record, args=[call, args, recording], name="recording", daemon=True).start()
    try:
        while not recording.rolling.done() and not recording.outcome.done():
            wait([recording.rolling], min(_POLL_S, waiting.check()))
    except CommandError:
        call.deadline.cancel()
        raise
    if not recording.rolling.done():
        recording.outcome.result()
    return RecordingStarted(
        serial=call.phone.serial, work_id=recording.rolling.result(), duration_seconds=args.duration_seconds
    )


def _record(call: SessionCall, args: RecordInput, recording: _Recording) -> None:
    try:
        with (
            work.tracked(call.job, call.phone.serial, call.deadline, call.phone) as running,
            files.scratch() as content,
        ):

            def announce() -> None:
                if not recording.rolling.done():
                    _recordings[call.phone.device.pk] = recording
                    recording.rolling.set_result(running.row.key)

            video = Camera(call, running, args.bit_rate).record(
                content, args.duration_seconds, recording.stop, announce
            )
            announce()
            filmed = _keep_video(call, content, video, args.duration_seconds, args.bit_rate)
            if not recording.stop.is_set() and not filmed.warning:
                filmed.warning = f"It had ended by itself, after {args.duration_seconds} s."
        recording.outcome.set_result(filmed)
    except Exception as fault:
        recording.outcome.set_exception(fault)
    finally:
        connection.close()


@command("reliability record stop", "/reliability/record_stop", where=Where.WORKER)
def record_stop(call: SessionCall, args: SavingInput) -> Filmed:
    """End the recording of the screen, and save it."""
    check_name(args)
    if not (recording := _recordings.get(call.phone.device.pk)):
        raise CommandError(
            WorkCode.WORK_NOT_ACTIVE,
            f"{call.phone.serial} is not being recorded.",
            "Start with `agentweb reliability record start`. Earlier videos are in `agentweb artifact list`.",
        )
    if not recording.outcome.done():
        work.require_own(recording.rolling.result(), call.caller)
    recording.stop.set()
    while not recording.outcome.done():
        wait([recording.outcome], min(_POLL_S, call.deadline.check()))
    if _recordings.get(call.phone.device.pk) is recording:
        del _recordings[call.phone.device.pk]
    filmed = recording.outcome.result().model_copy(update={"elapsed_ms": call.elapsed_ms()})
    filmed.file_name = args.filename or filmed.file_name
    filmed.path = local_copy(call, filmed.file, args.filename, "screen")
    return filmed
