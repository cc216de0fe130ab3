"""What Android lets an app do in the background: its jobs and its standby bucket."""

import re
from dataclasses import dataclass

_JOB = re.compile(r"^( +)JOB (?:#|(?=\S+:))(?:\S*:)?\w+/(-?\d{1,10})(?: from namespace \S+)?: \w+ (.*)")
_BUCKETS = {
    5: "exempted",
    10: "active",
    20: "working_set",
    30: "frequent",
    40: "rare",
    45: "restricted",
    50: "never",
}


@dataclass(frozen=True)
class Job:
    id: int
    service: str
    ready: bool | None
    required: list[str] | None
    unsatisfied: list[str] | None
    text: str


def parse_jobs(text: str, package: str) -> list[Job] | None:
    """The jobs that are the app's or run on its behalf. None if the scheduler did not answer."""
    registered = re.search(r"^ *Registered \d+ jobs:$", text := text.replace("\r", ""), re.MULTILINE)
    if not registered:
        return None
    blocks: list[list[str]] = []
    for line in text[registered.end() :].split("\n"):
        if _JOB.match(line):
            blocks.append([line])
        elif line and not line.startswith(" "):
            break
        elif blocks and line.strip():
            blocks[-1].append(line)
    names_it = re.compile(rf"(?<![\w.]){re.escape(package)}(?:/|$)", re.MULTILINE)
    return [_job(block) for block in map("\n".join, blocks) if names_it.search(block)]


def _job(text: str) -> Job:
    heading = _JOB.match(text)
    assert heading is not None
    ready = re.search(r"^ +Ready: (true|false)", text, re.MULTILINE)

    def constraints(name: str) -> list[str] | None:
        found = re.search(rf"^ +{name} constraints:(.*)", text, re.MULTILINE)
        return re.findall(r"\b[A-Z][A-Z_]+\b", found[1]) if found else None

    is_ready = ready[1] == "true" if ready else None
    return Job(
        int(heading[2]), heading[3], is_ready, constraints("Required"), constraints("Unsatisfied"), text
    )


def bucket_name(text: str) -> str | None:
    return _BUCKETS.get(int(text)) if re.fullmatch(r"\d{1,3}", text := text.strip()) else None


def app_op_mode(text: str, operation: str) -> str | None:
    """Of `appops get`. An operation that was never set has the default, which newer versions name."""
    found = re.search(rf"(?:{operation}|Default mode): (\w+)", text)
    return found[1] if found else "default" if "No operations" in text else None
