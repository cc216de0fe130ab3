"""Which requests a stub or a check is about. It is pure."""

import json
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import unquote

from agentweb.core.errors import Code, CommandError

_URL = re.compile(
    r"(?:(?P<scheme>[a-z*]+)://)?(?P<host>\[[^\]/]*\]|[^/?:#]*)(?::(?P<port>[^/?#]*))?"
    r"(?P<path>/[^?#]*)?(?:\?(?P<query>[^#]*))?(?:#.*)?",
    re.IGNORECASE | re.DOTALL,
)
_USUAL_PORTS = {"http": "80", "https": "443"}


@dataclass(frozen=True)
class Url:
    scheme: str
    host: str
    port: str
    path: str
    query: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> "Url":
        found = _URL.fullmatch(text)
        parts = found.groupdict("") if found else dict.fromkeys(_URL.groupindex, "")
        query = tuple(unquote(each.replace("+", " ")) for each in parts["query"].split("&") if each)
        return cls(
            parts["scheme"].lower(), parts["host"].lower(), parts["port"], unquote(parts["path"]), query
        )


@dataclass(frozen=True)
class Pattern:
    """Each part that it has must match whole, so /orders is not /orders/7. Only * is special."""

    text: str
    url: Url
    method: str = ""

    @classmethod
    def parse(cls, text: str, method: str | None = None) -> "Pattern":
        url = Url.of(text)
        is_host = re.fullmatch(r"[\w.*-]*|\[[\w:.]+\]", url.host) and re.fullmatch(r"[\d*]*", url.port)
        # A lone word is more often a path that lacks its slash than a host.
        is_word = re.fullmatch(r"(?!localhost$|\**$)[\w*-]+", url.host) and not (url.scheme or url.port)
        if not is_host or is_word or not (url.host or url.path):
            raise CommandError(
                Code.INVALID_REQUEST,
                "The URL is not a path, a host or both.",
                "Write /api/orders, api.example.com, or https://api.example.com/orders/*. "
                "The method goes in --method.",
            )
        return cls(text, url, (method or "").upper())

    def __str__(self) -> str:
        return f"{self.method} {self.text}".lstrip()

    def may_be_on(self, host: str) -> bool:
        return _fits(self.url.host, host.lower())

    def matches(self, method: str, url: Url) -> bool:
        wanted = self.url
        return (
            self.method in ("", method)
            and _fits(wanted.path, url.path or "/")
            and _fits(wanted.host, url.host)
            and _fits(wanted.scheme, url.scheme)
            and _fits(wanted.port, url.port or _USUAL_PORTS.get(url.scheme, ""))
            and all(any(_fits(each, given) for given in url.query) for each in wanted.query)
        )


def _fits(pattern: str, text: str) -> bool:
    return not pattern or fnmatchcase(text, re.sub(r"[\[?]", r"[\g<0>]", pattern))


def body_has(body: str, wanted: str) -> bool:
    """A JSON object is compared by its fields, whatever the layout. Other text must be in it as it is."""
    try:
        fields = json.loads(wanted)
        if isinstance(fields, dict):
            return _includes(json.loads(body), fields)
    except (ValueError, RecursionError):
        pass
    return wanted in body


def _includes(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        return isinstance(value, dict) and all(
            name in value and _includes(value[name], each) for name, each in wanted.items()
        )
    if isinstance(wanted, list):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_includes, value, wanted))
    return bool(value == wanted) and isinstance(value, bool) == isinstance(wanted, bool)
