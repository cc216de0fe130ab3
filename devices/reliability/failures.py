"""A device's recent crashes and ANRs, without root."""

from dataclasses import replace
from datetime import datetime

from agentweb.core.errors import Code, CommandError
from devices.adb.link import shell_line
from devices.fleet.calls import DeviceCall
from devices.parsers.dropbox import Entry, parse_dropbox
from devices.parsers.logcat import CRASH_FILTER, Crash, crashes_in
from devices.parsers.reports import Report, parse_java_trace, parse_report
from devices.reliability import readings

# An ANR's entry is written once all of its stacks have been collected.
_SAME_FAILURE_S = 60


def recent_failures(
    call: DeviceCall, package: str | None, limit: int, kind: str | None = None
) -> tuple[list[Report], str | None]:
    """Newest first, and a warning if one of the two sources cannot be read.

    The drop box has whole reports, but only the log has all of a crash loop's.
    """

    def is_wanted(report: Report) -> bool:
        return package in (None, report.package) and kind in (None, report.kind)

    logged, warning = _from_log(call), None
    try:
        reports = _from_dropbox(call, package, limit, kind)
    except CommandError as fault:
        # The log alone cannot show that there was none.
        if not any(map(is_wanted, logged or ())) or fault.code in (Code.DEADLINE, Code.DEVICE_OFFLINE):
            raise
        reports, warning = [], f"These are from the log alone, which is soon overwritten. {fault.message}"
    if logged is None:
        warning = "These are from the drop box alone, since logcat failed."
    reports += [each for each in logged or () if not any(_are_one(each, kept) for kept in reports)]
    wanted = filter(is_wanted, reports)
    return sorted(wanted, key=lambda report: report.time or "", reverse=True)[:limit], warning


def report_in(entry: Entry) -> Report | None:
    if report := parse_report(entry.text, entry.kind) if entry.kind else None:
        report.time = entry.time
    return report


def _from_dropbox(call: DeviceCall, package: str | None, limit: int, kind: str | None) -> list[Report]:
    # Each app's tombstone is there twice. The other copy says which app it is of.
    listed = [entry for entry in readings.dropbox(call)[0] if entry.kind and entry.tag != "SYSTEM_TOMBSTONE"]
    listed = [entry for entry in listed if kind in (None, entry.kind)]
    if package:
        listed = [entry for entry in listed if entry.may_be_about(package) or not entry.listed_process]
    # The whole drop box can be many megabytes, so only these are printed.
    keys = dict.fromkeys((*entry.time.split(), entry.tag) for entry in listed[-limit:])
    script = "; ".join(shell_line("dumpsys", "dropbox", "--print", *key) for key in keys)
    printed = call.shell(script).output if script else ""
    answers = (f"Drop box contents:{part}" for part in f"\n{printed}".split("\nDrop box contents:")[1:])
    entries = [entry for answer in answers for entry in parse_dropbox(answer) or ()]
    return list(filter(None, map(report_in, entries[::-1])))


def _from_log(call: DeviceCall) -> list[Report] | None:
    # Before Android 7, logcat cannot print the year, and only the drop box is read.
    result = call.shell(shell_line("logcat", "-d", "-v", "threadtime", "-v", "year", *CRASH_FILTER))
    if result.status:
        return None
    return [_report_of(crash) for crash in reversed(crashes_in(result.output.split("\n")))]


def _report_of(crash: Crash) -> Report:
    """In the form of the drop box's reports, which have their causes apart."""
    assert crash.kind != "javascript"  # A red box is on the screen, and never in the log.
    report = Report(crash.kind, crash.summary, list(crash.stack))
    if crash.kind == "java":
        lines = (line if line.startswith("Caused by: ") else f"\t{line}" for line in crash.stack)
        report = parse_java_trace("\n".join([crash.summary, *lines])) or report
    return replace(report, process=crash.process, pid=crash.pid, time=crash.time[:19])


def _are_one(logged: Report, kept: Report) -> bool:
    if logged.kind != kept.kind or (logged.pid != kept.pid if logged.pid else logged.package != kept.package):
        return False
    try:
        gap = datetime.fromisoformat(logged.time or "") - datetime.fromisoformat(kept.time or "")
    except ValueError:
        return True
    return abs(gap.total_seconds()) < _SAME_FAILURE_S
