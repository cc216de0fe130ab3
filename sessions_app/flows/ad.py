"""Reads agent-device's .ad flows."""

import re
from functools import partial

from sessions_app.flows import ad_strokes, table, values  # noqa: F401  (declares its commands)
from sessions_app.flows.ad_commands import COMMANDS
from sessions_app.flows.ad_words import Arguments, Token, json_string, selector, split
from sessions_app.flows.compilation import Compilation, along, without_typing
from sessions_app.flows.errors import MistakeError, unknown
from sessions_app.flows.headers import LINE_END, read_headers
from sessions_app.flows.model import LONGEST_TIMEOUT_MS, Place, Step
from sessions_app.flows.variables import Scope

_ENV = re.compile(r"\s*\S+\s+([A-Z_][A-Z0-9_]*)=(.*)")


def read_ad(compilation: Compilation, text: str) -> None:
    flow = compilation.flow
    flow.headers = read_headers(text)
    compilation.declare(flow.file, flow.headers)
    header = _Header(compilation)
    for number, line in enumerate(LINE_END.split(text), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        place = Place(flow.file, number, len(line) - len(line.lstrip()) + 1)
        verb = line.split(None, 1)[0].lower()
        with compilation.reporting(along(place)):
            if verb in ("context", "env"):
                compilation.count(place)
                if flow.steps:
                    raise MistakeError(f"{verb} comes after an action.", "Move it above the first one.")
                (header.env if verb == "env" else header.context)(line)
            else:
                tokens = split(line)
                build = partial(_step, compilation.scope, tokens)
                flow.steps.append(compilation.step(along(place), _shown(tokens), build))
    for step in flow.steps:
        if step.operation == "close" and not (step.requests or step.program):
            flow.ends_session = True
            if step is not flow.steps[-1]:
                reason = "This close would end the session, and steps follow it."
                compilation.report(step.place, MistakeError(reason, "Name the app to close."))
    flow.pre, flow.post = compilation.conditions(flow.file, flow.headers, selector)


class _Header:
    def __init__(self, compilation: Compilation) -> None:
        self._flow, self._scope = compilation.flow, compilation.scope
        self._seen: set[str] = set()

    def _once(self, key: str, column: int) -> None:
        if key in self._seen:
            raise MistakeError(f"{key} is set twice.", "Keep one.", column)
        self._seen.add(key)

    def env(self, line: str) -> None:
        match = _ENV.fullmatch(line)
        if match is None or match[1].startswith("AD_"):
            suggestion = "A key has capitals, digits and underscores, and does not begin with AD_."
            raise MistakeError("This is not `env KEY=VALUE`.", suggestion)
        self._once(match[1], match.start(1) + 1)
        value = match[2].strip()
        if value.startswith('"'):
            value = json_string(value, match.start(2) + 1)
        self._scope.values.setdefault(match[1], value)

    def context(self, line: str) -> None:
        for token in split(line)[1:]:
            key, sign, value = token.text.partition("=")
            key, given = key.lower(), Token(value.strip('"'), token.column, token.written)
            if not sign:
                raise MistakeError(
                    "This is not key=value.", "Write `context platform=android`.", token.column
                )
            if key in ("platform", "target", "timeout", "retries"):
                self._once(key, token.column)
            if key == "platform" and given.text.lower() != "android":
                reason = f"The flow is for {given.text[:40]!a}, and agentweb drives only Android."
                raise MistakeError(reason, "Use platform=android, or leave it out.", token.column)
            if key == "target":
                given.checked(values.one_of("a target that runs Android", "mobile", "tv"))
            elif key == "timeout":
                self._flow.timeout_ms = given.checked(values.number(1, LONGEST_TIMEOUT_MS, whole=True))
            elif key == "retries":
                self._flow.retries = given.checked(values.number(0, 3, whole=True))


def _step(scope: Scope, tokens: list[Token]) -> Step:
    verb = tokens[0].text.lower()
    if verb not in COMMANDS:
        raise unknown("a command that agentweb runs", tokens[0].text, sorted(COMMANDS))
    command = COMMANDS[verb]
    arguments = Arguments(command.usage, tokens[1:], command.flags, scope)
    settles, settle_ms = arguments.flags.pop("--settle", None), arguments.flags.pop("--timeout", None)
    if settle_ms is not None and not settles:
        raise arguments.misuse("--timeout limits --settle, which is not given.")
    requests = command.build(arguments)
    arguments.finish()
    if settles and "--settle" in table.flags_of(requests[-1].command):
        requests[-1].fields.update(settle=True, **{"settle_timeout_ms": settle_ms} if settle_ms else {})
    save_as = requests[0].fields.pop("save_as", "") if requests else ""
    return Step(command.kind, verb, requests, f"{command.kind}:{verb}", save_as=save_as)


def _shown(tokens: list[Token]) -> str:
    words = [token.text.lower() for token in tokens]
    kept = len(tokens)
    if words[0] == "type":
        kept = 1
    elif words[0] == "fill":
        kept = 3 if len(tokens) > 3 and tokens[1].is_number else 2
    elif words[0] == "find":
        kept = next((at + 1 for at in range(2, len(words)) if words[at] in ("fill", "type")), kept)
    typed = [without_typing(" ".join(token.written for token in tokens[kept:]))] if tokens[kept:] else []
    return " ".join([*(token.written for token in tokens[:kept]), *typed])
