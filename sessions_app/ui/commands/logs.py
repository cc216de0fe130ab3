"""`artifact logs`."""

import re
import secrets
import threading
import time
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Flags, RestOnly, when_present
from agentweb.core.table import Where, command
from devices.logcat.log_filters import LogFilter, level_named, logcat_start
from devices.logcat.log_tail import LogTail
from devices.parsers.processes import pids_of
from sessions_app.session.calls import SessionCall, SessionOrDeviceInput
from sessions_app.ui.codes import ArtifactCode
from sessions_app.ui.commands.screenshots import Stored
from traces.masking import secrets_of
from traces.recording.logs import masked_log

_LONGEST_POLL_S = 5.0
_FOLLOWER_LAPSES_S = 20.0
_MOST_FOLLOWERS = 32

Word = Annotated[str, Field(max_length=255)]


class LogsInput(SessionOrDeviceInput):
    package: Annotated[Word | None, Flags("--package", "--app", "-p")] = None
    """Only this app's lines, also from its processes that have died, and lines that name it."""
    level: Word | None = None
    """The lowest level: verbose, debug, info, warn, error or fatal, or their first letters."""
    log_type: Annotated[Word | None, Flags("--type")] = None
    """The same as level."""
    since: Word | None = None
    """A number of entries, a time such as 12-25 09:30:00 or in ISO 8601, or an age such as 5m."""
    follow: bool = False
    """Print new lines until interrupted. Over REST: answer with those that come within 5 seconds."""
    cursor: Annotated[Word | None, RestOnly()] = None
    """With follow: the cursor of the last reply, sent within 20 seconds."""


class Logs(Stored):
    line_count: int
    output: str | None = when_present("With follow: the lines, in place of a file.")
    cursor: str | None = when_present("With follow: what to send next.")

    def lines(self) -> list[str]:
        return [f"{super().lines()[0]} ({self.line_count} lines)"] if self.output is None else [self.output]

    def headline(self) -> str:
        return f"{self.line_count} lines"


@dataclass
class _Follower:
    serial: str
    tail: LogTail
    wanted: LogFilter
    heard_at: float


_followers: dict[str, _Follower] = {}


@command("artifact logs", "/artifacts/logs", where=Where.WORKER, in_history=False)
def logs(call: SessionCall, args: LogsInput) -> Logs:
    """Save the device's log, or follow it. Secrets are masked."""
    if args.follow and args.cursor:
        return _poll(call, args.cursor)
    wanted = LogFilter(_level(args), args.package or "")
    start = logcat_start(args.since, lambda: _device_time(call)) if args.since else None
    _learn_processes(call, wanted)
    if not args.follow:
        lines = wanted.apply(masked_log(call.phone, call.deadline, start))
        reply = Logs(line_count=len(lines))
        reply.store(call, "".join(f"{line}\n" for line in lines).encode(errors="replace"), "log")
        call.keep_artifact(reply.file)
        return reply
    if len(_followers) >= _MOST_FOLLOWERS:
        raise CommandError(
            Code.QUEUE_FULL, f"{_MOST_FOLLOWERS} callers follow logs already.", "End one of them."
        )
    key = secrets.token_hex(8)
    _followers[key] = _Follower(
        call.phone.serial, LogTail(call.phone.link, call.deadline), wanted, time.monotonic()
    )
    threading.Thread(target=_end_when_left, args=[key], name="log-follower", daemon=True).start()
    earlier = wanted.apply(masked_log(call.phone, call.deadline, start)) if start else []
    return Logs(line_count=len(earlier), output="\n".join(earlier), cursor=f"{key}:0")


def _level(args: LogsInput) -> str:
    level = level_named(args.level, ArtifactCode.INVALID_LOG_LEVEL) if args.level else None
    of_type = level_named(args.log_type, ArtifactCode.INVALID_LOG_TYPE) if args.log_type else None
    if level and of_type and level != of_type:
        raise CommandError(
            ArtifactCode.CONFLICTING_LOG_FILTERS, "--level and --type differ.", "Give only one."
        )
    return level or of_type or "V"


def _device_time(call: SessionCall) -> float:
    printed = call.shell("date +%s").output.strip()
    return float(printed) if printed.isdecimal() else time.time()


def _learn_processes(call: SessionCall, wanted: LogFilter) -> None:
    if wanted.package:
        wanted.pids |= pids_of(wanted.package, call.shell(call.phone.process_query).output)


def _poll(call: SessionCall, cursor: str) -> Logs:
    parts = re.fullmatch(r"(\w+):(\d{1,15})", cursor)
    follower = _followers.get(parts[1]) if parts else None
    if not parts or follower is None or follower.serial != call.phone.serial:
        raise CommandError(
            Code.NOT_FOUND, "The cursor is unknown, or has lapsed.", "Follow again without it."
        )
    follower.heard_at = time.monotonic()
    lines, last = follower.tail.after(int(parts[2]), min(_LONGEST_POLL_S, call.deadline.check() / 2))
    if follower.tail.has_ended and not lines:
        raise call.phone.link.lost()
    if follower.wanted.has_strangers(lines):
        _learn_processes(call, follower.wanted)
    masked = list(map(secrets_of(call.phone.device.pk).mask_log_line, follower.wanted.apply(lines)))
    return Logs(line_count=len(masked), output="\n".join(masked), cursor=f"{parts[1]}:{last}")


def _end_when_left(key: str) -> None:
    while (left_s := _followers[key].heard_at + _FOLLOWER_LAPSES_S - time.monotonic()) > 0:
        time.sleep(left_s)
    _followers.pop(key).tail.close()
