"""Splits a line of an .ad flow, and hands a command its arguments and flags."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from devices.screen import ad_selectors
from devices.screen.selectors import parse_ad_target
from sessions_app.flows import values
from sessions_app.flows.errors import MistakeError, limit_words, unknown
from sessions_app.flows.values import Check
from sessions_app.flows.variables import Scope

_TOKEN = re.compile(
    r"""(?P<double>"(?:[^"\\]|\\.)*+")|'(?P<single>(?:\\'|[^'])*+)'"""
    r"""|(?!["'])(?:[A-Za-z]{1,20}="(?:[^"\\]|\\.)*+"|\$\{\w++:-[^}]{0,2000}+\}|\S)++"""
)
_FLAG = re.compile(r"--?[A-Za-z][\w-]*")
_REF = re.compile(r"@e\d+(~s\d+)?")
_NOT_SPACE = re.compile(r"\S")

coordinate = values.number(0, 100_000)


@dataclass(frozen=True)
class Token:
    text: str
    column: int
    written: str

    @property
    def is_flag(self) -> bool:
        return bool(_FLAG.fullmatch(self.written))

    @property
    def is_number(self) -> bool:
        return bool(values.NUMBER.fullmatch(self.text))

    def checked(self, check: Check) -> Any:
        return values.checked(check, self.text, self.column)


def json_string(written: str, column: int) -> str:
    try:
        # JSON has no escape for a dollar, and `\${KEY}` needs its backslash kept.
        text = json.loads(re.sub(r"\\(.)", lambda m: "\\" * (m[1] == "$") + m[0], written), strict=False)
        # Half of an emoji's pair of escapes is no character, and cannot be encoded.
        return str(text.encode().decode())
    except ValueError:
        reason = "The string has an escape that JSON lacks, or is not closed."
        raise MistakeError(reason, "Double the backslash, or use single quotes.", column) from None


def split(line: str) -> list[Token]:
    tokens, at = [], 0
    while first := _NOT_SPACE.search(line, at):
        at = first.start()
        match = _TOKEN.match(line, at)
        if match is None:
            raise MistakeError(f"The quote {line[at]} is not closed.", "Close it on the same line.", at + 1)
        if line[at] in "“”„‘":
            raise MistakeError("This is a curly quote.", 'Use straight quotes: "…".', at + 1)
        text = match[0] if match["single"] is None else match["single"].replace("\\'", "'")
        tokens.append(Token(json_string(text, at + 1) if match["double"] else text, at + 1, match[0]))
        limit_words(len(tokens), at + 1)
        at = match.end()
    return tokens


def selector(text: str) -> str:
    """As a target that any command takes."""
    values.parsed(parse_ad_target, text)
    return values.target(ad_selectors.PREFIX + text)


def search(key: str, query: str, pick: str = "") -> str:
    """A whole match outranks a part. `pick` is 1 for the first of several, or -1 for the last."""
    terms = (ad_selectors.write(key, query, sign) + f" nth={pick}" * bool(pick) for sign in ("=", "*="))
    return values.target(ad_selectors.PREFIX + " || ".join(terms))


def joined(tokens: list[Token]) -> Token:
    return replace(tokens[0], text=" ".join(token.text for token in tokens))


class Arguments:
    """Whatever a command has not taken when it is done is a mistake."""

    def __init__(self, usage: str, tokens: list[Token], flags: dict[str, Check | None], scope: Scope) -> None:
        self._usage = usage
        self.rest: list[Token] = []
        self.flags: dict[str, Any] = {}
        remaining = (replace(token, text=scope.expand(token.text, token.column)) for token in tokens)
        for token in remaining:
            if not token.is_flag:
                self.rest.append(token)
            elif token.text not in flags:
                raise unknown(f"a flag of {usage.split()[0]}", token.text, flags, token.column)
            elif token.text in self.flags:
                raise MistakeError(f"{token.text} is given twice.", "Remove one.", token.column)
            elif (check := flags[token.text]) is None:
                self.flags[token.text] = True
            elif value := next(remaining, None):
                self.flags[token.text] = value.checked(check)
            else:
                raise self.misuse(f"{token.text} lacks its value.", token.column)

    def misuse(self, reason: str, column: int = 0) -> MistakeError:
        return MistakeError(reason, f"Write `{self._usage}`.", column)

    def next(self, what: str) -> Token:
        if not self.rest:
            raise self.misuse(f"The {what} is missing.")
        return self.rest.pop(0)

    def take(self, what: str, check: Check) -> Any:
        return self.next(what).checked(check)

    def maybe(self, check: Check, default: Any = None) -> Any:
        return self.rest.pop(0).checked(check) if self.rest else default

    def keyword(self, *choices: str) -> str:
        """Takes the next word if it is one of these, and not in quotes."""
        return (
            self.rest.pop(0).written.lower() if self.rest and self.rest[0].written.lower() in choices else ""
        )

    def last_number(self, check: Check, *, after: int = 1) -> Any:
        is_there = len(self.rest) > after and self.rest[-1].is_number
        return self.rest.pop().checked(check) if is_there else None

    def all(self, what: str) -> Token:
        tokens, self.rest = [self.next(what), *self.rest], []
        return joined(tokens)

    @property
    def is_at_point(self) -> bool:
        return len(self.rest) >= 2 and self.rest[0].is_number and self.rest[1].is_number

    def point(self) -> tuple[int, int]:
        return round(self.take("x", coordinate)), round(self.take("y", coordinate))

    def target(self, *, leaving: int | None = None) -> str:
        """All the words that are left or, with `leaving`, the first: that many must then follow it."""
        if self.is_at_point:
            return "coords:{},{}".format(*self.point())
        if self.rest and _REF.fullmatch(self.rest[0].text):
            ref = self.rest.pop(0)
            if len(self.rest) <= (leaving or 0):
                reason = f"{ref.text} is a ref of agent-device's own snapshot, and has no label to go by."
                raise MistakeError(reason, 'Use a selector, such as label="Pay".', ref.column)
            label = self.all("label") if leaving is None else self.next("label")
            return str(label.checked(lambda text: selector(ad_selectors.write("label", text))))
        return str((self.all("target") if leaving is None else self.next("target")).checked(selector))

    def finish(self) -> None:
        if self.rest:
            extra = self.rest[0]
            comment = " A comment needs a line of its own." * extra.written.startswith("#")
            raise self.misuse(f"There is a word too many.{comment}", extra.column)
