"""`artifact logs`, and the checks on the log."""

import re
import secrets
import threading
import time
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Flags, Input, Positional, RestOnly, Typed, quoted, when_present
from agentweb.core.table import Where, command
from agentweb.core.wording import printable
from devices.logcat.log_filters import LogFilter, level_named, logcat_start
from devices.logcat.log_tail import LogTail
from devices.parsers.logcat import parse_line
from devices.parsers.processes import pids_of
from sessions_app.session.calls import SessionCall, SessionOrDeviceInput
from sessions_app.ui import conditions
from sessions_app.ui.codes import ArtifactCode
from sessions_app.ui.commands.checks import WaitInput, declare_check
from sessions_app.ui.commands.screenshots import Stored
from sessions_app.ui.conditions import Finding
from traces.recording.logs import masked_log

_LONGEST_POLL_S = 5.0
_FOLLOWER_LAPSES_S = 20.0
_MOST_FOLLOWERS = 32
_MOST_PRINTED = 200

Word = Annotated[str, Field(max_length=255)]
Pattern = Annotated[str, Field(min_length=1, max_length=2000)]


class FilterInput(Input):
    package: Annotated[Word | None, Flags("--package", "--app", "-p")] = None
    """Only this app's lines, also from its processes that have died, and lines that name it."""
    level: Word | None = None
    """The lowest level: verbose, debug, info, warn, error or fatal, or their first letters."""
    tag: Word | None = None
    """Only lines with exactly this tag."""


class LogsInput(SessionOrDeviceInput, FilterInput):
    pattern: Annotated[Pattern | None, Flags("--pattern", "--grep"), Typed()] = None
    """Only lines whose message has a match of this regular expression."""
    log_type: Annotated[Word | None, Flags("--type")] = None
    """The same as level."""
    since: Word | None = None
    """A number of entries, a time such as 12-25 09:30:00 or in ISO 8601, or an age such as 5m."""
    follow: bool = False
    """Print new lines until interrupted. Over REST: answer with those that come within 5 seconds."""
    cursor: Annotated[Word | None, RestOnly()] = None
    """With follow: the cursor of the last reply, sent within 20 seconds."""

    def wants_news(self) -> bool:
        return not self.follow


class Logs(Stored):
    line_count: int
    output: str | None = when_present("The last 200 lines. With follow, all of them, in place of a file.")
    cursor: str | None = when_present("With follow: what to send next.")

    def lines(self) -> list[str]:
        # An app must not be able to send a terminal its control codes.
        shown = [printable(line.expandtabs(4)) for line in self.output.split("\n")] if self.output else []
        if self.cursor:
            return shown
        part = f", of which the last {len(shown)} are above" * (self.line_count > len(shown))
        return [*shown, f"{super().lines()[0]} ({self.line_count} lines{part})"]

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
    """Print and save the device's log, or follow it. Secrets are masked."""
    if args.follow and args.cursor:
        return _poll(call, args.cursor)
    wanted = LogFilter(_level(args), args.package or "", args.tag or "", args.pattern or "")
    start = logcat_start(args.since, lambda: _device_time(call)) if args.since else None
    _learn_processes(call, wanted)
    if not args.follow:
        lines = wanted.apply(masked_log(call.phone, call.deadline, start))
        reply = Logs(line_count=len(lines), output="\n".join(lines[-_MOST_PRINTED:]))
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
    # An old `date` does not know %N.
    printed = re.match(r"\d+(\.\d{9})?", call.shell("date +%s.%N").output)
    return float(printed[0]) if printed else time.time()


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
    masked = follower.wanted.apply(list(map(call.secrets.mask_log_line, lines)))
    return Logs(line_count=len(masked), output="\n".join(masked), cursor=f"{parts[1]}:{last}")


def _end_when_left(key: str) -> None:
    while (left_s := _followers[key].heard_at + _FOLLOWER_LAPSES_S - time.monotonic()) > 0:
        time.sleep(left_s)
    _followers.pop(key).tail.close()


class LogCheckInput(WaitInput, FilterInput):
    pattern: Annotated[Pattern, Positional(), Typed()]
    """A regular expression, of which a line's message must have a match."""
    since: Word | None = None
    """Look further back than the last input: an age such as 5m, or a time."""


def _since_last_input(call: SessionCall) -> str:
    """An earlier line is no effect of what is being tested. Nor is one from before the session."""
    session_began, input_began = call.session.recorder.trace.log_since, call.phone.crashes.last_input_began
    if input_began is None or not re.fullmatch(r"\d+\.\d+", session_began):
        return session_began or "1.000"
    # The host's clock is read second, so any error only makes this earlier.
    logged_at = _device_time(call) - (time.monotonic() - input_began)
    return f"{logged_at:.6f}" if logged_at > float(session_began) else session_began


def _logged(call: SessionCall, args: LogCheckInput) -> Finding:
    level = level_named(args.level or "V", ArtifactCode.INVALID_LOG_LEVEL)
    wanted = LogFilter(level, args.package or "", args.tag or "", args.pattern)
    start = logcat_start(args.since, lambda: _device_time(call)) if args.since else _since_last_input(call)

    def look() -> Finding:
        lines = masked_log(call.phone, call.deadline, start)
        if wanted.has_strangers(lines):
            _learn_processes(call, wanted)
        if entry := next(filter(None, map(parse_line, wanted.apply(lines))), None):
            return Finding(True, f"{quoted(entry.tag)} logged {quoted(entry.message[:300])}")
        return Finding(
            False, f"no such line was logged {'in that time' if args.since else 'since the last input'}"
        )

    return conditions.watch(call, args.patience_s(), look)


declare_check("log", "a line has been logged since the last input", LogCheckInput, _logged)
