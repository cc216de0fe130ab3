"""Runs the checks of one device, and keeps what it printed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from agentweb.doctor.findings import Finding
from devices.adb.link import AdbLink
from devices.parsers.properties import parse_properties

REPORT_IT = "Report it to agentweb, with the file from `agentweb doctor --device SERIAL --save FILE.zip`."
_EACH_CHECK_S = 45.0


class UnmetError(Exception):
    def __init__(self, message: str, fix: str = REPORT_IT) -> None:
        self.message = message
        self.fix = fix


class NotApplicableError(Exception):
    """The device is too old for it, or the check has nothing to look at."""


def expect(holds: object, otherwise: str, fix: str = REPORT_IT) -> None:
    if not holds:
        raise UnmetError(otherwise, fix)


@dataclass
class Examination:
    link: AdbLink
    deadline: Deadline = field(default_factory=lambda: Deadline.after(_EACH_CHECK_S))
    properties: dict[str, str] = field(default_factory=dict)
    # By a name for its file.
    outputs: dict[str, str] = field(default_factory=dict)

    @property
    def sdk(self) -> int:
        level = self.properties.get("ro.build.version.sdk", "")
        return int(level) if level.isdecimal() else 0

    @property
    def is_virtual(self) -> bool:
        return self.properties.get("ro.agentweb.virtual") == "1"

    def ask(self, line: str, keep_as: str = "") -> str:
        printed = self.link.shell(line, self.deadline).output
        if keep_as:
            self.outputs[keep_as] = printed
        return printed

    def read_properties(self) -> None:
        self.properties = parse_properties(self.ask("getprop", "getprop"))

    def needs_sdk(self, level: int, release: str) -> None:
        if self.sdk < level:
            raise NotApplicableError(f"It came with Android {release}.")


@dataclass(frozen=True)
class Check:
    name: str
    # Returns what it found to be so.
    run: Callable[[Examination], str]
    level_if_unmet: Literal["warning", "problem"]
    needed_for: str


def examine(device: Examination, checks: list[Check]) -> Iterator[Finding]:
    for check in checks:
        device.deadline = Deadline.after(_EACH_CHECK_S)
        try:
            yield Finding(check.name, "ok", check.run(device))
        except NotApplicableError as reason:
            yield Finding(check.name, "note", f"Not checked. {reason}")
        except UnmetError as unmet:
            message = f"{unmet.message} This affects {check.needed_for}."
            yield Finding(check.name, check.level_if_unmet, message, unmet.fix)
        except CommandError as fault:
            yield Finding(check.name, check.level_if_unmet, fault.message, fault.remediation)
        except Exception as fault:
            # Output that breaks a parser is what this is here to find.
            yield Finding(
                check.name, check.level_if_unmet, f"Its answer raised {type(fault).__name__}.", REPORT_IT
            )
