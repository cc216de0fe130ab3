"""The three verdicts of a check, and the exit codes that carry them to a shell."""

from enum import IntEnum, StrEnum


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    # The tool could not look. It is never a pass, and never the app's failure.
    UNDETERMINED = "undetermined"

    @classmethod
    def of(cls, holds: bool | None) -> "Verdict":
        if holds is None:
            return cls.UNDETERMINED
        return cls.PASSED if holds else cls.FAILED


class ExitCode(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    UNDETERMINED = 3
    # A flow's wall-clock deadline, as `timeout` reports one.
    TIMED_OUT = 124
