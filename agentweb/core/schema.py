"""The base types of every command's input and output."""

import json
import os
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from agentweb.core.errors import CommandError, ErrorCode
from agentweb.core.verdicts import ExitCode, Verdict
from agentweb.core.wording import MASK, printable


class _OnDemand(BaseModel):
    """A model whose validator is built on first use. A server has hundreds, and uses a few."""

    # Only `scripts/generate` needs the fields' docstrings. Reading them would add half to a server's start.
    model_config = ConfigDict(defer_build=True, use_attribute_docstrings="AGENTWEB_GENERATING" in os.environ)


class Input(_OnDemand):
    """A command's fields. The docstring under each one becomes its help."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def patience_s(self) -> float:
        """How long the caller asks the command to wait, on top of the time for its work."""
        return 0.0

    def wants_news(self) -> bool:
        """False if clients use only a part of the reply, and would drop a crash, which is told once."""
        return True


@dataclass(frozen=True)
class Positional:
    """Marks a field that the CLI takes as an argument. Other fields become `--field-name`."""


class Flags:
    """Names a field's CLI options."""

    def __init__(self, *names: str) -> None:
        self.names = names


class SetBy:
    """Gives a field one valueless CLI option per value: `SetBy(raw="raw")` is `--raw`."""

    def __init__(self, **value_by_flag: str) -> None:
        self.value_by_flag = value_by_flag


class KeysBy:
    """Gives a map field one CLI option per key: `KeysBy(id="resourceId")` is `--id VALUE`."""

    def __init__(self, **key_by_flag: str) -> None:
        self.key_by_flag = key_by_flag


@dataclass(frozen=True)
class RestOnly:
    """Marks a field that has no CLI option."""


@dataclass(frozen=True)
class Typed:
    """Marks a field that may hold a secret. It is masked wherever the request is kept."""


def _is_absent(value: object) -> bool:
    return value is None or value == []


def when_present(description: str) -> Any:
    """A reply field that is left out, not null, when there is nothing to say."""
    return Field(default=None, description=description, exclude_if=_is_absent)


def quoted(text: str) -> str:
    """Text from a user or a device, made safe to stand inside one line."""
    return printable(json.dumps(text, ensure_ascii=False))


class Model(_OnDemand):
    model_config = ConfigDict(serialize_by_alias=True)


class Problem(Model):
    code: str
    message: str
    context: dict[str, Any]
    remediation: str

    _code: ErrorCode = PrivateAttr()

    @classmethod
    def of(cls, error: CommandError) -> "Problem":
        problem = cls(**error.as_json())
        problem._code = error.code
        return problem

    @property
    def kind(self) -> ErrorCode:
        return self._code

    def lines(self) -> list[str]:
        return [f"{self.code}: {self.message}", f"Hint: {self.remediation}"]


class CrashReport(Model):
    model_config = ConfigDict(extra="allow")

    kind: str
    package: str | None
    summary: str
    stack: list[str]
    """In a reply, the app's own frames, with each cut marked. The bundle has all."""
    after: dict[str, str] | None = when_present(
        "If it followed an earlier command's input: that command's `diagnostic_id`, and what it `did`."
    )

    def lines(self) -> list[str]:
        what = "is not responding" if self.kind == "anr" else "crashed"
        details = [*self.stack, *([f"It came after: {self.after['did']}"] if self.after else [])]
        return [
            f"! {self.package} {what}: {quoted(self.summary)}",
            *(f"!   {printable(line)}" for line in details),
        ]


class Hit(Model):
    """A stop of the debugged app, with the other fields of its event."""

    model_config = ConfigDict(extra="allow")

    type: str
    breakpoint_id: int
    location: str
    thread: str

    _lines: list[str] = PrivateAttr(default_factory=list)

    @classmethod
    def of(cls, event: dict[str, Any], lines: list[str]) -> "Hit":
        hit = cls(**event)
        hit._lines = lines
        return hit

    def lines(self) -> list[str]:
        return self._lines


class Output(Model):
    """What a command answers, as JSON (its fields) or as text (`lines`)."""

    warning: str | None = when_present("Something that the caller should know, though the command worked.")
    error: Problem | None = when_present("What went wrong, and what to do next.")
    crashes: list[CrashReport] | None = when_present("Crashes and ANRs of the app since the last reply.")
    toasts: list[str] | None = when_present("Toasts since the last input that are new, or still showing.")
    hit: Hit | None = when_present("Where a breakpoint has stopped the app since the last reply.")
    url: str | None = when_present("The page that shows this in the dashboard.")
    diagnostic_id: str = ""

    def lines(self) -> list[str]:
        return ["✓ Done"]

    def text(self) -> str:
        lines = self.error.lines() if self.error else self.lines()
        lines += [f"Toast: {quoted(toast)}" for toast in self.toasts or ()]
        if self.warning:
            lines.append(f"Warning: {self.warning}")
        if self.hit:
            lines += self.hit.lines()
        for crash in self.crashes or ():
            lines += crash.lines()
        # A check that has looked gives the link itself, beside its verdict.
        has_own_link = self.error and not isinstance(self, ErrorReply) and hasattr(self, "verdict")
        if self.url and (self.error or self.crashes) and not has_own_link and self.url not in "".join(lines):
            lines.append(f"See {self.url}")
        return "\n".join(lines) + "\n"

    def document(self) -> tuple[str, bytes] | None:
        """A media type and body to send in place of the JSON or the text."""
        return None

    def headline(self) -> str:
        """One line for the session's history. It never holds typed text."""
        return self.error.message.partition("\n")[0] if self.error else self.lines()[0].removeprefix("✓ ")

    def warn(self, warning: str | None) -> None:
        self.warning = " ".join(filter(None, [self.warning, warning])) or None

    def link_to(self, url: str) -> None:
        """Offers the page of the failed step, or of its bundle."""
        self.url = url

    def touches(self) -> list[tuple[int, int]]:
        """Where a finger came down and, for a stroke, where it lifted."""
        return []

    def request_as_kept(self) -> dict[str, Any]:
        """What to keep for those fields of the request that only the outcome shows to be secret, or not."""
        return {}

    def http_status(self) -> int:
        return self.error.kind.http_status if self.error else 200

    def exit_code(self) -> ExitCode:
        return self.error.kind.exit_code if self.error else ExitCode.DONE


class Done(Output):
    status: Literal["done"] = "done"


class Document(Output):
    """A reply that is sent as it is, in place of JSON or text."""

    _document: tuple[str, bytes] = PrivateAttr()

    @classmethod
    def of(cls, media_type: str, body: bytes) -> Self:
        reply = cls()
        reply._document = media_type, body
        return reply

    def document(self) -> tuple[str, bytes]:
        return self._document


class ErrorReply(Output):
    """The error envelope."""

    status: Literal["error"] = "error"
    verdict: Verdict | None = when_present("On a check: `undetermined`, since it could not be made.")
    passed: bool | None = when_present("On a check: false.")

    @classmethod
    def of(cls, error: CommandError, *, of_check: bool = False) -> "ErrorReply":
        if of_check:
            return cls(error=Problem.of(error), verdict=Verdict.UNDETERMINED, passed=False)
        return cls(error=Problem.of(error))

    def request_as_kept(self) -> dict[str, Any]:
        return dict.fromkeys(self.error.context.get("secret_fields", ()) if self.error else (), MASK)
