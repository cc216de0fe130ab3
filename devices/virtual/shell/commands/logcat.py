"""`logcat`."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from ...system.log import LogEntry
from ..call import Call, Failure, Unsupported, command

LEVELS = "VDIWEFS"
DEFAULT_BUFFERS = {"main", "system", "crash"}
ALL_BUFFERS = DEFAULT_BUFFERS | {"events", "radio", "kernel"}
_FORMATS = {
    "threadtime": "{time} {pid:5} {pid:5} {level} {tag:8}: {line}",
    "time": "{time} {level}/{tag:8}({pid:5}): {line}",
    "brief": "{level}/{tag:8}({pid:5}): {line}",
    "tag": "{level}/{tag:8}: {line}",
    "raw": "{line}",
}
_CLOCKS: dict[str, Callable[[float], str]] = {
    "epoch": lambda seconds: f"{seconds:19.3f}",
    "year": lambda seconds: f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M:%S.%f}"[:-3],
    "": lambda seconds: f"{datetime.fromtimestamp(seconds):%m-%d %H:%M:%S.%f}"[:-3],
}
# The log wakes a follower; this only bounds how long one outlives a reader that left unnoticed.
LONGEST_SLEEP_SECONDS = 1.0


@dataclass
class _Printer:
    call: Call
    template: str
    clock: Callable[[float], str]
    thresholds: dict[str, int]
    unannounced: set[str]

    def print(self, entries: list[LogEntry]) -> None:
        for entry in entries:
            if LEVELS.index(entry.level) < self.thresholds.get(entry.tag, self.thresholds["*"]):
                continue
            if entry.buffer in self.unannounced:
                self.unannounced.remove(entry.buffer)
                self.call.print(f"--------- beginning of {entry.buffer}")
            values = entry._asdict() | {"time": self.clock(entry.time)}
            self.call.print(
                *(self.template.format(**values, line=line) for line in entry.message.split("\n"))
            )


@command("logcat")
def logcat(call: Call) -> None:
    pairs, specs = call.repeated_options("cdsb:v:t:T:", "pid=")
    options, log = dict(pairs), call.android.log

    def listed(option: str) -> list[str]:
        return [item for name, value in pairs if name == option for item in value.split(",")]

    buffers = _buffers(listed("b"))
    if "c" in options:
        log.clear(buffers)
        return
    template, clock = _layout(listed("v"))
    thresholds = _thresholds(["*:S"] * ("s" in options) + specs)
    printer = _Printer(call, template, clock, thresholds, set(buffers) if len(buffers) > 1 else set())
    pid = call.number(options["pid"]) if "pid" in options else None

    def selected(entries: list[LogEntry]) -> list[LogEntry]:
        return [entry for entry in entries if entry.buffer in buffers and pid in (None, entry.pid)]

    entries, position = log.after(0)
    # As in logd, the tail is cut before the tags are filtered.
    printer.print(_tail(selected(entries), options.get("t", options.get("T"))))
    if "d" in options or "t" in options:
        return
    call.stream.on_close(log.wake_readers)
    while not call.stream.closed.is_set():
        call.stdout.flush()
        entries, position = log.after(position, LONGEST_SLEEP_SECONDS)
        printer.print(selected(entries))


def _buffers(names: list[str]) -> set[str]:
    groups = {"all": ALL_BUFFERS, "default": DEFAULT_BUFFERS, **{name: {name} for name in ALL_BUFFERS}}
    if unknown := [name for name in names if name not in groups]:
        raise Failure(f"logcat: Unknown -b buffer '{unknown[0]}'.")
    return {buffer for name in names or ["default"] for buffer in groups[name]}


def _layout(names: list[str]) -> tuple[str, Callable[[float], str]]:
    template, clock = _FORMATS["threadtime"], _CLOCKS[""]
    for name in names:
        if name not in _FORMATS and name not in _CLOCKS:
            raise Unsupported(f"logcat: Invalid -v '{name}'.")
        template, clock = _FORMATS.get(name, template), _CLOCKS.get(name, clock)
    return template, clock


def _thresholds(specs: list[str]) -> dict[str, int]:
    thresholds = {"*": 0}
    for spec in " ".join(specs).replace(",", " ").split():
        tag, _, level = spec.partition(":")
        level = level[:1].upper() or "V"
        if not tag or level not in LEVELS:
            raise Failure(f"logcat: Invalid filter expression '{spec}'.")
        thresholds[tag] = LEVELS.index(level)
    return thresholds


def _tail(entries: list[LogEntry], start: str | None) -> list[LogEntry]:
    """`start` is a number of entries, or a time."""
    if start is None:
        return entries
    if start.isdecimal():
        return entries[-max(1, int(start)) :]
    if re.fullmatch(r"\d+\.\d+", start):
        return [entry for entry in entries if entry.time >= float(start)]
    dated = start if re.match(r"\d{4}-", start) else f"{time.localtime().tm_year}-{start}"
    try:
        since = datetime.strptime(dated, "%Y-%m-%d %H:%M:%S.%f").timestamp()
    except ValueError:
        raise Failure(f"logcat: -t '{start}' not in time format.") from None
    return [entry for entry in entries if entry.time >= since]
