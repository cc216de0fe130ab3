from dataclasses import dataclass
from typing import Literal

from agentweb.core.errors import CommandError

_MARKS = {"ok": "✓", "note": "-", "warning": "!", "problem": "✗"}


@dataclass(frozen=True)
class Finding:
    """A `note` is about something optional, a `warning` limits agentweb, and a `problem` stops it."""

    check: str
    level: Literal["ok", "note", "warning", "problem"]
    message: str
    fix: str | None = None

    @classmethod
    def of(cls, check: str, fault: CommandError) -> "Finding":
        return cls(check, "problem", fault.message, fault.remediation)

    def text(self) -> str:
        lines = [
            f"{_MARKS[self.level]} {self.check}: {self.message}",
            *[f"  Fix: {self.fix}"] * bool(self.fix),
        ]
        return "".join("".join(c if c.isprintable() else " " for c in line) + "\n" for line in lines)
