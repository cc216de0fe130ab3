"""The `# @key value` comments of a script."""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

KEYS = ("desc", "pre", "post", "param", "span", "reset", "tag", "measure")
LINE_END = re.compile(r"\r\n|\n|\r")

_HEADER = re.compile(r"\s*#++\s*@\s*([\w-]+)\s*[:=]?\s*")
# A condition whose @ was forgotten. A remark such as `# pre: signed out` has no selector.
_WITHOUT_AT = re.compile(r"\s*#++\s*(pre|post)(?:\s*:\s*|\s+)(?=(?:id|text|desc|label)[:=]\S)", re.IGNORECASE)
_KEY_OF_SPELLING = {key: key for key in KEYS} | {
    "description": "desc",
    "precondition": "pre",
    "postcondition": "post",
    "parameter": "param",
}


class Header(NamedTuple):
    value: str
    line: int
    column: int


@dataclass
class Headers:
    by_key: dict[str, list[Header]] = field(default_factory=dict)

    def add(self, key: str, header: Header) -> None:
        values = (key == "tag" and tags_in(header.value)) or [header.value]
        self.by_key.setdefault(key, []).extend(header._replace(value=value) for value in values)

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


def tags_in(value: str) -> list[str]:
    return re.findall(r"[^\s,;]+", re.split(r"\s#\s", value)[0])


def meant_by(word: str) -> str | None:
    """The key of which this is a near miss. Other words after an @ are someone's own."""
    close = get_close_matches(word, _KEY_OF_SPELLING, 1, 0.75)
    close += [key for key in KEYS if sorted(key) == sorted(word)]
    return _KEY_OF_SPELLING[close[0]] if close else None


def header_in(comment: str) -> tuple[str, int] | None:
    """Its key, and where its value begins. The key of one that lacks its @ begins with a #."""
    if match := _HEADER.match(comment):
        return match[1].lower(), match.end()
    return (f"#{bare[1].lower()}", bare.end()) if (bare := _WITHOUT_AT.match(comment)) else None


def read_headers(text: str) -> Headers:
    headers = Headers()
    for number, line in enumerate(LINE_END.split(text.removeprefix("\ufeff")), 1):
        if found := header_in(line):
            key, at = found
            headers.add(key, Header(line[at:].strip(), number, at + 1))
    return headers
