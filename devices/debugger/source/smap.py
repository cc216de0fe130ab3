"""Kotlin's line tables (JSR 45).

Code that was inlined gets line numbers past the end of its file. The stratum `Kotlin` says where each such
line was written, and `KotlinDebug` which line of this file called it.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

_FILE = re.compile(r"(\+ )?(\d{1,9}) (.*)")
_LINES = re.compile(r"(\d{1,9})(?:#(\d{1,9}))?(?:,(\d{1,9}))?:(\d{1,9})(?:,(\d{1,9}))?")
# Stands for code that the compiler made up.
_NO_SOURCE = "fake.kt"


class Written(NamedTuple):
    file: str
    class_name: str
    line: int


class _Range(NamedTuple):
    file_id: int
    first_written: int
    length: int
    first_compiled: int
    stride: int


@dataclass
class _Stratum:
    files: dict[int, tuple[str, str]] = field(default_factory=dict)
    ranges: list[_Range] = field(default_factory=list)

    def find(self, compiled: int) -> tuple[_Range, int] | None:
        for each in self.ranges:
            if 0 <= compiled - each.first_compiled < each.length * each.stride and each.file_id in self.files:
                return each, (compiled - each.first_compiled) // each.stride
        return None


class Smap:
    """What cannot be read is left out, and its lines stay as they are."""

    def __init__(self, text: str) -> None:
        strata = _read(text)
        self._bodies = strata.get("Kotlin", _Stratum())
        self._calls = strata.get("KotlinDebug", _Stratum())
        own = self._bodies.ranges[:1]
        # The first range maps the file onto itself, so no line of it is beyond this one.
        self.last_line = own[0].length if own and own[0].first_compiled == own[0].first_written == 1 else None

    def inlined_at(self, compiled: int) -> Written | None:
        found = self._bodies.find(compiled) if compiled > (self.last_line or 0) else None
        if found is None:
            return None
        file, path = self._bodies.files[found[0].file_id]
        return Written(file, path.replace("/", "."), found[0].first_written + found[1])

    def call_line(self, compiled: int) -> int | None:
        # Before 1.4 the compiler wrote a count here where it meant a stride. The call is one line either way.
        found = self._calls.find(compiled)
        return found[0].first_written if found else None


def is_made_up(written: Written) -> bool:
    return written.file == _NO_SOURCE


def _read(text: str) -> dict[str, _Stratum]:
    strata: dict[str, _Stratum] = {}
    stratum, section, file_id = _Stratum(), "", 0
    lines = iter(text.splitlines())
    for line in lines:
        if line.startswith("*S "):
            stratum = strata.setdefault(line[3:].strip(), _Stratum())
        elif line.startswith("*"):
            section = line.strip()
        elif section == "*F" and (match := _FILE.fullmatch(line)):
            stratum.files[int(match[2])] = match[3], next(lines, "") if match[1] else ""
        elif section == "*L" and (match := _LINES.fullmatch(line)):
            file_id = int(match[2] or file_id)
            stratum.ranges.append(
                _Range(file_id, int(match[1]), int(match[3] or 1), int(match[4]), int(match[5] or 1))
            )
    return strata
