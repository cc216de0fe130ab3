"""What lasts through one run of a flow: its variables, its JavaScript, and the time of its last action."""

import posixpath
import time
from collections.abc import Iterator
from contextlib import contextmanager
from re import Match
from typing import Any

from agentweb.core.errors import CommandError
from sessions_app.flows.errors import FlowCode, MistakeError
from sessions_app.flows.maestro.elements import target_of
from sessions_app.flows.maestro.javascript.engine import Engine
from sessions_app.flows.maestro.shapes import EXPRESSION, Computed
from sessions_app.flows.model import Fields, Place, Running
from sessions_app.flows.variables import Variables

LOOKUP_MS = 17_000
OPTIONAL_LOOKUP_MS = 7000
_SETTLE_MS, _LONGEST_SETTLE_MS = 3000, 30_000
# Enough to tell a screen at rest from one that moves, and enough for one that moves to come to rest.
ONE_LOOK_MS, STEADY_MS = 500, 3000
_MOST_CHARACTERS = 2 << 20


def starting_variables(file: str, given: Variables) -> dict[str, str]:
    stem = posixpath.splitext(posixpath.basename(file))[0]
    return {"MAESTRO_SHARD_ID": "1", "MAESTRO_SHARD_INDEX": "0", **given.values, "MAESTRO_FILENAME": stem}


class Context:
    def __init__(self, run: Running, file: str, given: Variables) -> None:
        self.run, self._given = run, given
        self.variables = starting_variables(file, given) | {"MAESTRO_DEVICE_UDID": run.serial}
        self.engine = Engine(run.remaining_s, run.script_hosts)
        self.copied_text: str | None = None
        # Where the video that is being recorded is to be saved.
        self.recording: str | None = None
        # The stored file of each picture that the run has taken, by its path.
        self.pictures: dict[str, str] = {}
        self.acted_at = time.monotonic()
        self._characters = 0

    def close(self) -> None:
        self.engine.close()

    def resolve(self, value: Any) -> Any:
        """The same fields, with each `${…}` worked out now."""
        self._characters = 0
        return self._resolved(value)

    def _resolved(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._resolved(each) for key, each in value.items()}
        if isinstance(value, list):
            return [*map(self._resolved, value)]
        if not isinstance(value, Computed):
            return value
        try:
            return value.check(
                EXPRESSION.sub(lambda use: self._counted(self._value_of(use, value)), value.template)
            )
        except MistakeError as mistake:
            message = f"{value.place}: {mistake.reason}"
            raise CommandError(FlowCode.TASK_SCRIPT_INVALID, message, mistake.suggestion) from None

    def _counted(self, text: str) -> str:
        self._characters += len(text)
        if self._characters > _MOST_CHARACTERS:
            raise MistakeError("The command's values come to over 2 MiB.", "Use shorter ones.")
        return text

    def _value_of(self, use: Match[str], within: Computed) -> str:
        is_escaped, source = use[1], use[2].strip()
        if is_escaped or not source:
            return use[0][1:] if is_escaped else ""
        # A flow that only names its variables needs no engine.
        if source in self.variables:
            return self.variables[source]
        text = self.evaluate(use[2], within.place)
        if text is None and not within.may_be_undefined:
            # Maestro goes on with the word "undefined", of which assertNotVisible is always true.
            hint = f"Pass -e {source}=VALUE, or give" if source.isidentifier() else "Set it first, or give"
            raise MistakeError(f"${{{source[:80]}}} is undefined.", f"{hint} a default after ||.")
        return "undefined" if text is None else text

    def evaluate(self, source: str, place: Place, *, is_file: bool = False) -> str | None:
        """None stands for `undefined`."""
        return self.engine.evaluate(source, place, self.variables, self.copied_text, is_file=is_file)

    def define(self, env: Fields) -> None:
        for name, value in self.resolve(env).items():
            if self._given.is_secret(name) and value != "undefined":
                self.run.keep_secret(value)
            self.variables[name] = value

    @contextmanager
    def scope(self, *envs: Fields) -> Iterator[None]:
        outer = dict(self.variables)
        try:
            for env in envs:
                self.define(env)
            yield
        finally:
            self.variables = outer

    def patience_ms(self, timeout_ms: int, least_ms: int = STEADY_MS) -> int:
        """Maestro counts a wait from the last action, not from the start of the command."""
        left_ms = timeout_ms - round((time.monotonic() - self.acted_at) * 1000)
        return max(left_ms, min(timeout_ms, least_ms), ONE_LOOK_MS)

    def lookup_ms(self, given: Fields) -> int:
        return self.patience_ms(OPTIONAL_LOOKUP_MS if given.get("optional") else LOOKUP_MS)

    def act(self, command: str, given: Fields, /, **fields: Any) -> Fields:
        """Then waits for the screen, or the next command would judge the one before the action."""
        settle_ms = min(given.get("waitToSettleTimeoutMs", _SETTLE_MS), _LONGEST_SETTLE_MS)
        return self.run.ask(command, settle=True, settle_timeout_ms=settle_ms, **fields)

    def attributes_of(self, element: Fields, given: Fields) -> Fields:
        self.run.ask("wait exists", ref=target_of(element), timeout_ms=self.lookup_ms(given))
        attributes: Fields = self.run.ask("ui get", ref=target_of(element))["attributes"]
        return attributes
