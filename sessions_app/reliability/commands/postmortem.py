"""`reliability` commands that read what went wrong: exits, events, the drop box, crashes and ANRs."""

import re
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Flags, Model, Positional, quoted
from agentweb.core.table import Where, command
from agentweb.core.wording import counted, one_line
from devices.adb.codes import what_it_said
from devices.control.packages import check_package_name, require_installed
from devices.parsers.dropbox import Entry
from devices.parsers.exits import Exit, parse_exit_info
from devices.parsers.reports import Report
from devices.reliability import readings
from devices.reliability.codes import unavailable
from devices.reliability.failures import recent_failures, report_in
from sessions_app.device_setup.commands.installing import AppInput
from sessions_app.reliability.commands.vitals import AboutApp
from sessions_app.reliability.wording import indented, masked, newest, report_lines
from sessions_app.session.calls import SessionCall
from sessions_app.session.device_calls import OnDevice, TargetInput
from traces.masking import Masker

_SHOWN = 10
_SHOWN_LINES = 50
# The rest of a report of an ANR is other processes' stacks, and a step's record should stay small.
_LARGEST_OUTPUT = 2 << 20

Package = Annotated[str | None, Flags("--package", "-p")]
Since = Annotated[str | None, Field(max_length=100)]


class Exits(AboutApp):
    exits: list[Exit]
    """Newest first."""

    def lines(self) -> list[str]:
        return [
            f"{self.package} has {counted(len(self.exits), 'recorded exit')}",
            *indented(map(self._line, self.exits)),
        ]

    def _line(self, exit: Exit) -> str:
        process = "" if exit.process == self.package else exit.process.removeprefix(self.package)
        words = [
            exit.time[:19],
            process,
            f"pid {exit.pid}",
            exit.reason,
            exit.subreason and f"({exit.subreason})",
        ]
        words += [f"status {exit.status}" if exit.status else None, "in front" * (exit.importance == 100)]
        return " ".join(filter(None, [*words, exit.description and quoted(exit.description[:160])]))


@command("reliability exit-info", "/reliability/exit_info", where=Where.WORKER)
def exit_info(call: SessionCall, args: AppInput) -> Exits:
    """Show why an app's processes ended."""
    check_package_name(args.package)
    printed = readings.output_of(call, "dumpsys", "activity", "exit-info", args.package)
    mask = call.secrets.past.mask
    if (exits := parse_exit_info(printed)) is None:
        remedy = "It needs Android 11 or newer. Use `agentweb reliability crashes` or `events`."
        raise unavailable("The record of exits", what_it_said(printed), remedy)
    if not exits:
        require_installed(call, args.package)
    exits = [replace(each, description=each.description and mask(each.description)) for each in exits]
    return Exits(serial=call.phone.serial, package=args.package, output=mask(printed), exits=exits)


class EventsInput(TargetInput):
    pattern: Annotated[str | None, Field(max_length=1000)] = None
    """A regular expression. Without it: deaths, ANRs, crashes, low memory, pauses and resumes."""
    package: Package = None
    """Only lines that name this app."""
    since: Since = None
    """A number of entries, a time such as 12-25 09:30:00 or in ISO 8601, or an age such as 5m."""


class Events(OnDevice):
    pattern: str
    package: str | None
    line_count: int
    total_lines: int
    output: str

    def lines(self) -> list[str]:
        found = newest([one_line(line) for line in self.output.split("\n") if line], _SHOWN_LINES)
        return found or [f"None of {counted(self.total_lines, 'event')} matches."]

    def headline(self) -> str:
        return counted(self.line_count, "event")


@command("reliability events", "/reliability/events", where=Where.WORKER)
def events(call: SessionCall, args: EventsInput) -> Events:
    """Show the system's events about processes and activities."""
    pattern = args.pattern or readings.DEFAULT_EVENTS
    found = readings.events(call, pattern, args.package, args.since)
    return Events(
        serial=call.phone.serial,
        pattern=pattern,
        package=args.package,
        line_count=len(found.lines),
        total_lines=found.total,
        output="\n".join(map(call.secrets.past.mask_log_line, found.lines)),
    )


class DropboxEntry(Model):
    time: str
    """By the device's clock."""
    tag: str
    size_bytes: int | None
    text: str
    """In a list, only its start."""
    report: Report | None = None
    """The crash or ANR that a printed entry describes."""

    @classmethod
    def of(cls, entry: Entry, secrets: Masker, report: Report | None = None) -> "DropboxEntry":
        text, report = secrets.mask(entry.text), report and masked(report, secrets)
        return cls(time=entry.time, tag=entry.tag, size_bytes=entry.size_bytes, text=text, report=report)


class DropboxListInput(TargetInput):
    package: Package = None
    """Only entries about this app."""


class DropboxList(OnDevice):
    package: str | None
    entries: list[DropboxEntry]
    """Oldest first."""
    output: str

    def lines(self) -> list[str]:
        def line(entry: DropboxEntry) -> str:
            named = re.search(r"Process: ([\w.:]+)", entry.text)
            return one_line(f"{entry.time} {entry.tag} {named[1] if named else ''}".rstrip())

        return newest([line(entry) for entry in self.entries], _SHOWN_LINES) or ["No entries."]

    def headline(self) -> str:
        return counted(len(self.entries), "entry", "entries")


@command("reliability dropbox list", "/reliability/dropbox_list", where=Where.WORKER)
def dropbox_list(call: SessionCall, args: DropboxListInput) -> DropboxList:
    """List the reports that Android has kept."""
    if args.package:
        check_package_name(args.package)
    entries, printed = readings.dropbox(call)
    secrets = call.secrets.past
    if args.package:
        entries = [entry for entry in entries if entry.may_be_about(args.package)]
        printed = "".join(f"{entry.time} {entry.tag}\n    {entry.text}\n" for entry in entries)
    listed = [DropboxEntry.of(entry, secrets) for entry in entries]
    return DropboxList(
        serial=call.phone.serial, package=args.package, entries=listed, output=secrets.mask(printed)
    )


class DropboxPrintInput(TargetInput):
    tag: Annotated[str, Positional()]
    """Such as data_app_crash, from `reliability dropbox list`."""


class DropboxPrint(OnDevice):
    tag: str
    count: int
    entries: list[DropboxEntry]
    """The last ten, oldest first."""
    output: str

    def lines(self) -> list[str]:
        lines = [f"{counted(self.count, 'entry', 'entries')} with the tag {self.tag}"]
        for entry in self.entries[-3:]:
            start = entry.text.split("\n")[:_SHOWN]
            lines += report_lines(entry.report) if entry.report else [entry.time, *indented(start)]
        return lines + ["(--json has them in full)"] * bool(self.count)


@command("reliability dropbox print", "/reliability/dropbox_print", where=Where.WORKER)
def dropbox_print(call: SessionCall, args: DropboxPrintInput) -> DropboxPrint:
    """Show the reports that have one tag."""
    if not re.fullmatch(r"[A-Za-z_][\w.:-]{0,199}", args.tag, re.ASCII):
        message = f"{args.tag[:80]!r} is not a tag."
        raise CommandError(
            Code.INVALID_REQUEST, message, "Take one from `agentweb reliability dropbox list`."
        )
    entries, printed = readings.dropbox(call, "--print", args.tag)
    secrets = call.secrets.past
    shown = [DropboxEntry.of(entry, secrets, report_in(entry)) for entry in entries[-_SHOWN:]]
    is_cut = len(printed) > _LARGEST_OUTPUT
    return DropboxPrint(
        serial=call.phone.serial,
        tag=args.tag,
        count=len(entries),
        entries=shown,
        output=secrets.mask(printed[-_LARGEST_OUTPUT:]),
        warning=f"`output` holds only the last {_LARGEST_OUTPUT >> 20} MiB." if is_cut else None,
    )


class CrashesInput(TargetInput):
    package: Package = None
    """Only this app's."""
    limit: Annotated[int, Field(ge=1, le=50)] = 5
    """How many, from 1 to 50."""


class Crashes(OnDevice):
    package: str | None
    reports: list[Report]
    """Newest first. Times are by the device's clock."""

    def lines(self) -> list[str]:
        lines: list[str] = []
        for number, report in enumerate(self.reports):
            is_repeat = any(report.stack == newer.stack for newer in self.reports[:number])
            lines += report_lines(report, 0 if is_repeat else 5)
        return lines or [f"No crash or ANR is recorded{f' for {self.package}' if self.package else ''}."]


@command("reliability crashes", "/reliability/crashes", where=Where.WORKER)
def crashes(call: SessionCall, args: CrashesInput) -> Crashes:
    """Show the latest Java crashes, native crashes and ANRs, with their stacks. It needs no root."""
    if args.package:
        check_package_name(args.package)
    reports, warning = recent_failures(call, args.package or None, args.limit)
    if args.package and not reports:
        require_installed(call, args.package)
    return Crashes(
        serial=call.phone.serial,
        package=args.package,
        reports=[masked(report, call.secrets.past) for report in reports],
        warning=warning,
    )


class LastAnr(OnDevice):
    has_anr: bool
    """Whether the window manager has seen one since the device booted."""
    time: str | None
    reason: str | None
    report: Report | None
    """The latest ANR in the drop box, of any kind and perhaps from before the boot, with its stacks."""
    output: str

    def lines(self) -> list[str]:
        stacks = report_lines(self.report) if self.report else []
        if not self.has_anr:
            return [
                "No input ANR since the device booted.",
                *["The latest on record:"] * bool(stacks),
                *stacks,
            ]
        if self.report and self.reason and self.reason[:100] in self.report.summary:
            return stacks
        return [
            f"ANR at {one_line(self.time or 'an unknown time')}: {quoted((self.reason or '')[:300])}",
            *stacks,
        ]


@command("reliability last-anr", "/reliability/last_anr", where=Where.WORKER)
def last_anr(call: SessionCall, args: TargetInput) -> LastAnr:
    """Show the last time that an app did not respond, and what its main thread waited for."""
    secrets = call.secrets.past
    if "LAST ANR" not in (printed := call.shell("dumpsys activity lastanr").output):
        printed = readings.output_of(call, "dumpsys", "window", "lastanr")
    if "LAST ANR" not in printed:
        raise unavailable("The last ANR", what_it_said(printed), "Use `agentweb reliability crashes`.")
    facts = dict(re.findall(r"^ *(ANR time|Reason): (.*)", printed, re.MULTILINE)[::-1])
    reports, warning = recent_failures(call, None, 1, kind="anr")
    return LastAnr(
        serial=call.phone.serial,
        has_anr="<no ANR has occurred" not in printed[:200],
        time=facts.get("ANR time"),
        reason=secrets.mask(facts["Reason"]) if "Reason" in facts else None,
        report=masked(reports[0], secrets) if reports else None,
        output=secrets.mask(printed),
        warning=warning,
    )
