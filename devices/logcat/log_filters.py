"""Which lines of a log a caller wants."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from agentweb.core.errors import CommandError, ErrorCode
from devices.parsers.logcat import LogLine, parse_line
from devices.screen.patterns import compile_pattern

_LEVELS = "VDIWEFS"
_LEVEL_NAMES = {
    **{level.lower(): level for level in _LEVELS},
    "verbose": "V",
    "debug": "D",
    "info": "I",
    "warn": "W",
    "warning": "W",
    "warnings": "W",
    "silent": "S",
    "error": "E",
    "errors": "E",
    "fatal": "F",
    "fatals": "F",
    "wtf": "F",
}
_AGE = re.compile(
    r"(\d{1,6}) *(s|m|h|d)(?:ec(?:ond)?s?|in(?:ute)?s?|(?:ou)?rs?|ays?)?(?: +ago)?", re.IGNORECASE
)
_PATTERN_S = 1.0
_UNIT_S = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_WITHOUT_YEAR = re.compile(r"\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?")
_PROCESS = re.compile(
    r"Start proc (?P<pid>\d{1,9}):(?P<name>[\w.]+)|Process: (?P<name2>[\w.]+)\S*, PID: (?P<pid2>\d{1,9})"
)


class LogCode(ErrorCode):
    INVALID_LOGCAT_SINCE = 400, "The start of a log is not a count, a time or an age."
    INVALID_LOG_PATTERN = 400, "The pattern is not a regular expression, or is too slow."


def _invalid_pattern(message: str) -> CommandError:
    remediation = (
        r"It is a regular expression. Write plain text as \Qtext\E, and avoid repeats such as (a+)+."
    )
    return CommandError(LogCode.INVALID_LOG_PATTERN, message, remediation)


def level_named(name: str, code: ErrorCode) -> str:
    if level := _LEVEL_NAMES.get(name.strip().lower()):
        return level
    raise CommandError(
        code, f"There is no level {name[:40]!r}.", "Use verbose, debug, info, warn, error or fatal."
    )


def logcat_start(since: str, device_time: Callable[[], float]) -> str:
    """What logcat's `-t` takes. A time without a zone is the device's, and so is the "now" of an age."""
    since = since.strip()
    if re.fullmatch(r"0*[1-9][0-9]{0,8}", since):
        return since
    if age := _AGE.fullmatch(since):
        return f"{max(0.0, device_time() - int(age[1]) * _UNIT_S[age[2].lower()]):.3f}"
    has_year = not _WITHOUT_YEAR.fullmatch(since)
    try:
        # In a leap year, so that 02-29 is a date.
        moment = datetime.fromisoformat(since if has_year else f"2000-{since}")
        if moment.tzinfo:
            return f"{max(0.0, moment.timestamp()):.3f}"
    except (ValueError, OverflowError):
        raise CommandError(
            LogCode.INVALID_LOGCAT_SINCE,
            f"{since[:60]!r} does not say where the log starts.",
            "Give a number of entries, 12-25 09:30:00, a time in ISO 8601, or an age such as 5m.",
        ) from None
    written = moment.isoformat(" ", "milliseconds")
    return written if has_year else written[5:]


@dataclass
class LogFilter:
    level: str = "V"
    package: str = ""
    tag: str = ""
    # A regular expression that is searched for in the message.
    pattern: str = ""
    pids: set[int] = field(default_factory=set)
    _met: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        try:
            self._pattern = compile_pattern(self.pattern)
        except ValueError as fault:
            raise _invalid_pattern(f"The pattern cannot be read: {fault}.") from None

    def _has_words(self, entry: LogLine) -> bool:
        try:
            is_found = not self.pattern or self._pattern.search(entry.message, timeout=_PATTERN_S)
        except TimeoutError:
            raise _invalid_pattern("The pattern takes too long on a line of the log.") from None
        return bool(is_found) and self.tag in ("", entry.tag)

    def has_strangers(self, lines: list[str]) -> bool:
        """Whether a process has begun to write that may be the app's."""
        new = {entry.pid for entry in map(parse_line, lines) if entry} - self._met
        self._met |= new
        return bool(new and self.package)

    def apply(self, lines: list[str]) -> list[str]:
        """logcat's own `--pid` would lose the process that crashed, which is the one of interest."""
        entries = [parse_line(line) for line in lines]
        for entry in entries:
            named = _PROCESS.match(entry.message) if self.package and entry else None
            if named and self.package in (named["name"], named["name2"]):
                self.pids.add(int(named["pid"] or named["pid2"]))
        names_it = re.compile(rf"(?<![\w.]){re.escape(self.package)}(?!\w|\.[a-z])")
        lowest = _LEVELS.index(self.level)

        def is_wanted(line: str, entry: LogLine | None) -> bool:
            if entry is None:
                return line.startswith("---------") and not line.startswith("--------- beginning")
            if _LEVELS.index(entry.level.replace("A", "F")) < lowest:
                return False
            is_of_the_app = not self.package or entry.pid in self.pids or bool(names_it.search(entry.message))
            return is_of_the_app and self._has_words(entry)

        return [line for line, entry in zip(lines, entries, strict=True) if is_wanted(line, entry)]
