"""`am start` and `cmd package resolve-activity`, which print their errors and exit 0."""

import re
from dataclasses import dataclass

_COMPONENT = re.compile(r"^([\w.]+/[\w.$]+)\s*$", re.MULTILINE)
_ERROR = re.compile(r"^(?:Error: |java\.lang\.\w+: |Security exception: |Error (?!type ))(.+)$", re.MULTILINE)
_FIELD = re.compile(r"^(Status|Activity|LaunchState|TotalTime): (\S+)", re.MULTILINE)


@dataclass(frozen=True)
class Start:
    error: str | None
    # A task that was there already came to the front, with whatever activity was on its top.
    is_resumed: bool
    # The rest is printed only with `-W`.
    status: str | None
    component: str | None
    launch_state: str | None
    total_ms: int | None


def parse_start(text: str) -> Start:
    fields = dict(_FIELD.findall(text))
    error = _ERROR.search(text)
    total = fields.get("TotalTime", "")
    return Start(
        error=error[1].strip() if error else None,
        is_resumed="Warning: Activity not started" in text,
        status=fields.get("Status"),
        component=fields.get("Activity"),
        launch_state=fields.get("LaunchState"),
        total_ms=int(total) if total.isdecimal() and len(total) < 10 else None,
    )


def parse_resolved_component(text: str) -> str | None:
    found = _COMPONENT.findall(text)
    return found[-1] if found else None
