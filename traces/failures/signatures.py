"""What makes two failures the same one. These are pure functions."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

_FRAMES_COMPARED = 3
# Line numbers, addresses, build ids and lambda counters change from one build to the next.
_UNSTABLE = re.compile(
    r"#\d+ pc [0-9a-f]+|\(BuildId: \w+\)|/data/app/\S*?/(?=lib/|base\.apk)|:\d+\)|\+\d+|\$\d+"
)
_NUMBERS = re.compile(r"0x[0-9a-f]+|\b[0-9a-f]{6,}\b|\d+")


def of_check(app: str, check: str, error_code: str) -> str:
    return _digest(["check", app, check, error_code])


def of_flow_step(flow: str, statement: str, repeat: int) -> str:
    return _digest(["flow", flow, statement, str(repeat)])


def of_crash(crash: Mapping[str, Any]) -> str:
    """A message often has an id or a value in it, so only the exception's class counts."""
    summary = crash["summary"]
    if crash["kind"] == "java":
        cause = summary.partition(":")[0]
    else:
        cause = _NUMBERS.sub("", summary.partition(",")[0] if crash["kind"] == "native" else summary)
    # The report lists the outermost exception first. The last cause is where it went wrong.
    stack: list[str] = crash["stack"]
    starts = [at for at, line in enumerate(stack) if line.startswith("Caused by")]
    if starts:
        cause += stack[starts[-1]].split(":")[1]
    frames = stack[starts[-1] + 1 if starts else 0 :][:_FRAMES_COMPARED]
    return _digest([crash["kind"], crash["package"], cause, *(_UNSTABLE.sub("", frame) for frame in frames)])


def _digest(parts: list[str]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
