"""`dumpsys activity exit-info PACKAGE`."""

import re
from dataclasses import dataclass

_HEADING = "PROCESS EXIT INFO"
_ENTRY = re.compile(r"^ +ApplicationExitInfo #\d+:$", re.MULTILINE)
_UNITS_KB = {"": 1 / 1024, "B": 1 / 1024, "KB": 1, "MB": 1 << 10, "GB": 1 << 20}
# ApplicationExitInfo's reasons. The names that Android prints beside them differ between versions.
_REASONS = (
    *("unknown", "exit_self", "signaled", "low_memory", "crash", "crash_native", "anr"),
    *("initialization_failure", "permission_change", "excessive_resource_usage", "user_requested"),
    *("user_stopped", "dependency_died", "other", "freezer", "package_state_change", "package_updated"),
)


@dataclass(frozen=True)
class Exit:
    # By the device's clock, as it prints it.
    time: str
    pid: int
    process: str
    reason: str
    reason_code: int
    subreason: str | None
    # The exit status, or the signal.
    status: int | None
    # 100 is the foreground, and 400 a cached process.
    importance: int | None
    # Rounded by Android, and None if it took no sample.
    pss_kb: int | None
    rss_kb: int | None
    description: str | None
    trace: str | None


def parse_exit_info(text: str) -> list[Exit] | None:
    """Newest first. None if the device keeps no such record, as before Android 11."""
    if _HEADING not in text:
        return None
    exits = filter(None, map(_exit, _ENTRY.split(text.replace("\r", ""))[1:]))
    return sorted(exits, key=lambda each: each.time, reverse=True)


def _exit(text: str) -> Exit | None:
    # A description is free text, so nothing else is looked for in it.
    facts, _, rest = text.partition(" description=")
    description, ending, trace = rest.rpartition(" state=")

    def field(name: str, pattern: str = r"\S+", within: str = facts) -> str | None:
        found = re.search(rf"(?<!\S){name}=({pattern})", within)
        return found[1] if found else None

    def number(name: str) -> int | None:
        found = field(name, r"-?\d{1,10}(?=\s)")
        return None if found is None else int(found)

    time, process = field("timestamp", r"[\d-]+ [\d:.]+"), field("process")
    pid, code = number("pid"), number("reason")
    if not time or not process or pid is None or code is None:
        return None
    subreason = (field("subreason", r"\d+ \([^\n)]*") or "").partition("(")[2].lower().replace(" ", "_")
    trace_file = field("trace", within=trace) if ending else None
    return Exit(
        time=time,
        pid=pid,
        process=process,
        reason=_REASONS[code] if 0 <= code < len(_REASONS) else "unknown",
        reason_code=code,
        subreason=None if subreason in ("", "unknown") else subreason,
        status=number("status"),
        importance=number("importance"),
        pss_kb=_size_kb(field("pss")),
        rss_kb=_size_kb(field("rss")),
        description=None if description.strip() in ("", "null") else description.strip(),
        trace=None if trace_file == "null" else trace_file,
    )


def _size_kb(text: str | None) -> int | None:
    # The decimal mark is that of the device's language.
    size = re.fullmatch(r"(\d{1,9}(?:[.,]\d+)?)([KMG]?B|)", text or "")
    return (size and round(float(size[1].replace(",", ".")) * _UNITS_KB[size[2]])) or None
