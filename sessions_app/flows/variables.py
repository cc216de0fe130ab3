"""`${KEY}` and `${KEY:-fallback}`. A value is put in once, and is never read as more of the script."""

import re
from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import dataclass, field
from difflib import get_close_matches

from agentweb.core.errors import Code, CommandError
from sessions_app.flows.errors import MistakeError

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
USE = re.compile(rf"\$\{{({NAME.pattern})(?::-([^}}]{{0,2000}}+))?\}}")
HALF_A_CHARACTER = re.compile("[\\ud800-\\udfff]")
# The dashboard's form uses this too, so it must also be valid in JavaScript.
SECRET_NAME = re.compile(r"PASSWORD|SECRET|TOKEN|CREDENTIAL|API_?KEY|PRIVATE_?KEY", re.IGNORECASE)
BUILTINS = ("AD_PLATFORM", "AD_SESSION", "AD_FILENAME", "AD_DEVICE", "AD_ARTIFACTS")

_USE_OR_ESCAPE = re.compile(rf"\\\$\{{|{USE.pattern}")
# In a variable's value, this stands for what a `read` will find. It has the key of `Running.values`.
_READ = re.compile(r"\0(\d+:(\w+))\0")
_MOST_CHARACTERS = 16 << 20


@dataclass(frozen=True)
class Variables:
    values: Mapping[str, str] = field(default_factory=dict)
    # The names of those that are secret whatever they are called.
    secret: Collection[str] = ()
    builtins: Mapping[str, str] = field(default_factory=dict)
    # A declared parameter may then be missing, and the flow is not fit to run.
    validating: bool = False

    def is_secret(self, name: str) -> bool:
        return name in self.secret or bool(SECRET_NAME.search(name))


def pairs(entries: list[str]) -> dict[str, str]:
    split = [entry.partition("=") for entry in entries]
    if not all(NAME.fullmatch(name) and sign and name not in BUILTINS for name, sign, _ in split):
        # The entry is not quoted, since it may be a secret without its name.
        raise CommandError(
            Code.INVALID_REQUEST,
            "A variable is not given as KEY=VALUE, or has the name of a built-in one.",
            "Write it like -e PRODUCT=Lamp. A name has letters, digits and underscores.",
        )
    if broken := [name for name, _, value in split if HALF_A_CHARACTER.search(value)]:
        raise CommandError(Code.INVALID_REQUEST, f"The value of {broken[0]} is not UTF-8.", "Convert it.")
    return {name: value for name, _, value in split}


def to_be_read(key: str) -> str:
    return f"\0{key}\0"


class Scope:
    """The variables of one compilation."""

    def __init__(self, given: Variables, file: str) -> None:
        self.given = given
        builtins = ("android", "session", file, "device", "artifacts")
        self.values = {**given.values, **dict(zip(BUILTINS, builtins, strict=True)), **given.builtins}
        self.declared: set[str] = set()
        self.secrets = {value for name, value in given.values.items() if value and given.is_secret(name)}
        # What stands for a parameter that has no value yet, and whether it was needed.
        self.stand_in = ""
        self.has_guessed = False
        # What has been read from the screen. It is None before the run.
        self.read: Mapping[str, str] | None = None
        # Whether a value was needed that only the run will give.
        self.is_waiting = False
        # While a value is given to another variable, which then waits too.
        self.passes_on = False
        self._characters = 0

    def frozen(self) -> "Scope":
        """Later lines leave the copy as it is, since a script replaces `values` and never changes it."""
        return copy(self)

    def with_read(self, read: Mapping[str, str]) -> "Scope":
        scope = copy(self)
        scope.read = read
        return scope

    def expand(self, text: str, at: int | str = 0) -> str:
        return _USE_OR_ESCAPE.sub(lambda use: self.value_of(use, at) if use[1] else "${", text)

    def missing_from(self, text: str) -> list[str]:
        uses = _USE_OR_ESCAPE.finditer(text)
        return [use[1] for use in uses if use[1] and use[2] is None and use[1] not in self.values]

    def value_of(self, use: re.Match[str], at: int | str) -> str:
        name = use[1]
        value = self.values.get(name, use[2])
        if value is None:
            return self._guess(name, at)
        if awaited := _READ.findall(value):
            if self.read is None:
                self.has_guessed = self.is_waiting = True
                return value if self.passes_on else self.stand_in
            if unread := [name for key, name in awaited if key not in self.read]:
                if use[2] is not None:
                    return use[2]
                suggestion = f"Read it first, or write ${{{name}:-a default}}."
                raise MistakeError(f"{unread[0]} has not been read in this run.", suggestion, at)
            read = self.read
            value = _READ.sub(lambda marker: read[marker[1]], value)
        if value and self.given.is_secret(name):
            self.secrets.add(value)
        self._characters += len(value)
        if self._characters > _MOST_CHARACTERS:
            raise MistakeError("The variables expand to over 16 MiB.", "Use shorter values.", at)
        return value

    def _guess(self, name: str, at: int | str) -> str:
        if self.given.validating and name in self.declared:
            self.has_guessed = True
            return self.stand_in
        close = [] if name in self.declared else get_close_matches(name, [*self.values, *self.declared], 1)
        suggestion = f"Pass {'--secret' if self.given.is_secret(name) else '-e'} {name}=VALUE"
        suggestion += "." if name in self.declared else ", or declare it as a parameter."
        raise MistakeError(
            f"The variable {name} has no value.", f"Did you mean {close[0]}?" if close else suggestion, at
        )
