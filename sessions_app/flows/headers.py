"""The `# @key value` comments of a script."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

KEYS = ("desc", "pre", "post", "param", "span", "reset", "tag", "measure")
LINE_END = re.compile(r"\r\n|\n|\r")

_HEADER = re.compile(r"\s*#\s*@(\w+)(?:\s+|$)")


class Header(NamedTuple):
    value: str
    line: int
    column: int


@dataclass
class Headers:
    by_key: dict[str, list[Header]] = field(default_factory=dict)

    def _values(self, key: str) -> list[str]:
        return [header.value for header in self.by_key.get(key, [])]

    @property
    def desc(self) -> str:
        return next(iter(self._values("desc")), "")

    @property
    def reset(self) -> str:
        return next(iter(self._values("reset")), "")

    @property
    def measure(self) -> str:
        return next(iter(self._values("measure")), "")

    @property
    def spans(self) -> list[str]:
        return self._values("span")

    @property
    def tags(self) -> list[str]:
        return self._values("tag")

    @property
    def params(self) -> dict[str, str]:
        split = (value.split(None, 1) for value in self._values("param"))
        return {words[0]: "".join(words[1:]) for words in split if words}


def read_headers(text: str) -> Headers:
    headers = Headers()
    for number, line in enumerate(LINE_END.split(text.removeprefix("\ufeff")), 1):
        if match := _HEADER.match(line):
            header = Header(line[match.end() :].strip(), number, match.end() + 1)
            headers.by_key.setdefault(match[1].lower(), []).append(header)
    return headers
