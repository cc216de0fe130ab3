"""Reads and changes one value of a client's settings, and keeps the rest of the file's text."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

Keys = Sequence[str]

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_NEXT_TOKEN = re.compile(r"[^\s,:]")


class Settings(ABC):
    """Its methods raise ValueError for a text that is not such a file."""

    def __init__(self, text: str) -> None:
        self.text = text

    def get(self, keys: Keys) -> Any:
        value = self._parsed()
        for depth, key in enumerate(keys):
            if not isinstance(value, Mapping):
                raise ValueError(f"{'.'.join(keys[:depth]) or 'it'} is not a table of settings")
            if key not in value:
                return None
            value = value[key]
        return value

    @abstractmethod
    def put(self, keys: Keys, value: object) -> None: ...

    @abstractmethod
    def _parsed(self) -> object: ...


class Toml(Settings):
    def _parsed(self) -> object:
        import tomllib

        return tomllib.loads(self.text)

    def put(self, keys: Keys, value: object) -> None:
        import tomlkit

        table: Any = (document := tomlkit.parse(self.text))
        for key in keys[:-1]:
            table = table.setdefault(key, {})
        table[keys[-1]] = value
        self.text = tomlkit.dumps(document)


class Json(Settings):
    """With comments, which Gemini CLI allows."""

    def __init__(self, text: str) -> None:
        super().__init__(text if text.strip() else "{}\n")

    def _parsed(self) -> object:
        return json.loads(self._without_comments())

    def _without_comments(self) -> str:
        """Everything else stays in its place."""
        return _STRING_OR_COMMENT.sub(lambda found: found[1] or " " * len(found[0]), self.text)

    def put(self, keys: Keys, value: object) -> None:
        plain = self._without_comments()
        start, end = plain.index("{"), len(plain)
        for depth, key in enumerate(keys, start=1):
            members = _members(plain, start)
            if key not in members:
                nested = reduce(lambda inner, name: {name: inner}, reversed(keys[depth:]), value)
                after = "," if members else "\n" + "  " * (depth - 1)
                added = f"\n{'  ' * depth}{json.dumps(key)}: {_indented(nested, depth)}{after}"
                self._replace(start + 1, start + 1, added)
                return
            start, end = members[key]
        self._replace(start, end, _indented(value, len(keys)))

    def _replace(self, start: int, end: int, new: str) -> None:
        newline = "\r\n" if "\r\n" in self.text else "\n"
        self.text = self.text[:start] + new.replace("\n", newline) + self.text[end:]


def _indented(value: object, depth: int) -> str:
    return json.dumps(value, indent=2).replace("\n", "\n" + "  " * depth)


def _members(plain: str, opening: int) -> dict[str, tuple[int, int]]:
    """Where each value of the object that opens there begins and ends."""

    def token_from(place: int) -> int:
        return next(_NEXT_TOKEN.finditer(plain, place)).start()

    members, decoder, end = {}, json.JSONDecoder(), opening + 1
    while plain[place := token_from(end)] != "}":
        key, end = decoder.raw_decode(plain, place)
        _, end = decoder.raw_decode(plain, start := token_from(end))
        members[key] = start, end
    return members
