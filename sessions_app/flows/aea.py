"""Reads .aea scripts: their blocks, variables and includes. `aea_statements` reads a single step."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from agentweb.core.errors import CommandError
from devices.screen import selector_from_filters
from sessions_app.flows import aea_control, headers, table, values
from sessions_app.flows.aea_statements import ShortForm, Statement, check_in, name_of, shown, statement_in
from sessions_app.flows.aea_words import Word, split
from sessions_app.flows.compilation import Compilation, Rebuild, along
from sessions_app.flows.errors import MistakeError
from sessions_app.flows.headers import LINE_END, read_headers
from sessions_app.flows.model import Condition, Place, Running, Step
from sessions_app.flows.reading import dialect_of
from sessions_app.flows.variables import BUILTINS, NAME, to_be_read

_DEEPEST = 16
_ROUNDS = values.number(1, 1000, whole=True)
_RETRIES = values.number(1, 10, whole=True)
_ABOUT = {"name": "own_name", "description": "description", "session": "session_id"}
_OPENERS = ("if", "repeat", "retry", "on", "setup", "teardown", "optional")
_KEYWORDS = (*_ABOUT, "env", "include", "read", *_OPENERS, "else", "end")
# After one of these a `#` cannot be the start of more text.
_WITHOUT_TEXT = ("session", "env", "include", "retry", "setup", "teardown", "optional", "else", "end")
_READS = re.compile(rf"\s*(?:optional\s+)?read\s+({NAME.pattern})\s", re.IGNORECASE)


def read_script(compilation: Compilation, text: str) -> None:
    flow = compilation.flow
    script = _Script(compilation, [flow.file])
    script.read(text)
    flow.headers, flow.steps, flow.final_checks = script.headers, script.steps, script.final_checks
    flow.setup, flow.teardown = script.setup, script.teardown
    flow.pre, flow.post = compilation.conditions(flow.file, script.headers, str)


@dataclass
class _Open:
    """A block whose `end` is still to come."""

    verb: str
    place: Place
    steps: list[Step]
    # Where an `else` would go.
    otherwise: list[Step] | None = None


class _Script:
    def __init__(self, compilation: Compilation, files: list[str], depth: int = 0) -> None:
        self._compilation, self._scope = compilation, compilation.scope
        # This file, after those that include it.
        self._files = files
        self._depth = depth
        self._open: list[_Open] = []
        # Keeps this file's `read` variables apart from those of the same name in other files.
        self._number = compilation.statements
        self.setup: list[Step] = []
        self.steps: list[Step] = []
        self.final_checks: list[Step] = []
        self.teardown: list[Step] = []

    @property
    def _here(self) -> list[Step]:
        return self._open[-1].steps if self._open else self.steps

    def read(self, text: str) -> None:
        self.headers, lines = read_headers(text), LINE_END.split(text)
        self._compilation.declare(self._files[-1], self.headers)
        # From the top, since a repeat may use what its last round read.
        self._read_names = {match[1] for line in lines if (match := _READS.match(line))} - {*BUILTINS}
        self._scope.values = self._scope.values | {n: to_be_read(self._key(n)) for n in self._read_names}
        for number, line in enumerate(lines, 1):
            if line.lstrip()[:1] in ("", "#"):
                continue
            place = Place(self._files[-1], number, len(line) - len(line.lstrip()) + 1)
            with self._compilation.reporting(along(place)):
                words = split(line)
                self._line(place, words)
                _check_comment(words, line)
        for block in self._open:
            self._compilation.report(
                block.place, MistakeError(f"This {block.verb} has no end.", "Add `end`.")
            )
        last_line = max(
            (step.place.line for step in self.steps if step.place.file == self._files[-1]), default=0
        )
        if early := next((check for check in self.final_checks if check.place.line < last_line), None):
            where = f"{early.place.file}:{early.place.line}"
            note = (
                f"{where}: this `expect` is checked after the last step. To check it there, write `verify`."
            )
            self._compilation.flow.notes.append(note)

    def _key(self, name: str) -> str:
        return f"{self._number}:{name}"

    def _line(self, place: Place, words: list[Word]) -> None:
        verb, rest = name_of(words[0]), words[1:]
        is_command = " ".join(word.written.lower() for word in words[:2]) in table.specs()
        if verb in (*_ABOUT, "env", "include") and not is_command:
            self._compilation.count(place)
            if not rest:
                raise MistakeError(f"{verb} lacks its value.", f"Write it after {verb}, on the same line.")
            if verb == "env":
                self._env(rest)
            elif verb == "include":
                self._here.extend(self._include(place, rest))
            elif len(self._files) == 1:
                setattr(self._compilation.flow, _ABOUT[verb], " ".join(map(self._known_now, rest)))
        elif verb == "end":
            self._end(rest)
        elif verb == "else":
            self._else(place, words)
        elif verb == "optional" and rest:
            self._optional(place, words)
        elif verb in _OPENERS:
            self._begin(place, words)
        elif verb == "read":
            self._here.append(self._read(place, words))
        else:
            self._statement(place, words)

    def _statement(self, place: Place, words: list[Word]) -> None:
        verb = name_of(words[0])
        step, statement, _ = self._step(place, words, lambda: statement_in(words, _KEYWORDS))
        if isinstance(statement, ShortForm) and (flag := statement.typed_flag):
            advice = "Write an option as key=value, or put the text in quotes."
            self._compilation.flow.notes.append(
                f"{place.file}:{place.line}: {flag} is typed as text. {advice}"
            )
        if verb == "expect" and isinstance(statement, ShortForm) and not self._open:
            self.final_checks.append(step)
        elif verb != "verify":
            self._here.append(step)
        elif self._here and self._takes_checks(self._here[-1]):
            self._here[-1].checks.append(step)
        elif self._here or self._open or self.setup:
            self._here.append(step)
        else:
            raise MistakeError("verify has no step before it.", "Use `wait` here, or `expect` for the end.")

    def _takes_checks(self, step: Step) -> bool:
        """An optional step's checks are skipped with it, which nobody expects of one in another file."""
        is_hidden_option = step.optional and step.place.file != self._files[-1]
        return step.kind not in ("block", "handler") and not is_hidden_option

    def _step(
        self, place: Place, words: list[Word], parse: Callable[[], Statement]
    ) -> tuple[Step, Statement | None, Rebuild]:
        """A faulty line still gives a step, so that what follows it is judged in its place."""
        statement, file = None, partial(self._compilation.file, place)
        text = words[0].written
        try:
            statement = parse()
            text = shown(words, statement)
        except MistakeError:
            pass
        step, rebuild = self._compilation.deferrable(
            along(place), text, lambda scope: (statement or parse()).build(scope, file)
        )
        return step, statement, rebuild

    def _optional(self, place: Place, words: list[Word]) -> None:
        verb, rest = name_of(words[1]), words[1:]
        if verb == "read":
            step = self._read(place, rest)
        elif verb in _KEYWORDS:
            raise MistakeError(f"{verb} cannot follow optional.", "Put it between `optional` and `end`.")
        else:
            step = self._step(place, rest, lambda: statement_in(rest))[0]
        step.optional, step.statement = True, f"optional {step.statement}"
        self._here.append(step)

    def _begin(self, place: Place, words: list[Word]) -> None:
        """The block is open before its line is judged, so that a mistake there leaves its `end` in order."""
        verb, rest = name_of(words[0]), words[1:]
        block, outer = _block(verb, place, words), self._here
        is_nested = bool(self._open)
        self._open.append(_Open(verb, place, block.body, block.otherwise if verb == "if" else None))
        self._compilation.count(place)
        if self._depth + len(self._open) > _DEEPEST:
            raise MistakeError(f"Blocks nest over {_DEEPEST} deep.", "Flatten them.")
        if verb in ("setup", "teardown"):
            if is_nested:
                raise MistakeError(f"{verb} is inside another block.", "Move it out.")
            self._open[-1].steps = getattr(self, verb)
        else:
            outer.append(block)
        if verb == "if":
            block.when = self._condition(block, rest)
        elif verb == "on":
            block.kind, block.trigger = "handler", self._trigger(block, rest)
        elif verb == "repeat":
            self._repeat(block, rest)
        elif verb == "retry":
            block.retries = self._count(rest, _RETRIES, "Write how often to try again, as in `retry 2`.")
            _no_more(rest[1:])
        else:
            block.optional = verb == "optional"
            _no_more(rest)

    def _repeat(self, block: Step, words: list[Word]) -> None:
        usage = "Write the most rounds first, as in `repeat 3` or `repeat 20 until exists text:Done`."
        block.times = self._count(words, _ROUNDS, usage)
        if words[1:]:
            if name_of(words[1]) not in ("while", "until"):
                raise MistakeError("This is neither while nor until.", usage, words[1].column)
            block.must_end = True
            block.as_long_as = self._condition(block, words[2:], wanted=name_of(words[1]) == "while")

    def _count(self, words: list[Word], check: values.Check, usage: str) -> int:
        self._scope.stand_in = "1"
        text = self._known_now(words[0]) if words else ""
        try:
            return int(check(text))
        except MistakeError as mistake:
            raise MistakeError(mistake.reason, usage, words[0].column if words else 0) from None

    def _else(self, place: Place, words: list[Word]) -> None:
        opened = self._open[-1] if self._open else None
        if opened is None or opened.otherwise is None:
            raise MistakeError("This else has no if, or follows another else.", "Remove it, or add the `if`.")
        self._require_steps(opened)
        block, is_chained = _block("else", place, words), bool(words[1:]) and name_of(words[1]) == "if"
        opened.otherwise.append(block)
        opened.steps, opened.otherwise = block.body, block.otherwise if is_chained else None
        if is_chained:
            block.when = self._condition(block, words[2:])
        else:
            _no_more(words[1:])

    def _end(self, rest: list[Word]) -> None:
        if not self._open:
            raise MistakeError("This end has no block to close.", "Remove it.")
        self._require_steps(self._open.pop())
        _no_more(rest)

    def _require_steps(self, block: _Open) -> None:
        if not block.steps:
            self._compilation.report(block.place, MistakeError(f"This {block.verb} has no step.", "Add one."))

    def _check_of(self, block: Step, words: list[Word]) -> tuple[Step, Rebuild]:
        """The block takes its check's request, so that the server refuses a faulty one before the run."""
        heading = [Word(block.operation, block.place.column), *words]
        check, _, rebuild = self._step(block.place, heading, lambda: check_in(words))
        block.requests = check.requests
        return check, rebuild

    def _condition(self, block: Step, words: list[Word], *, wanted: bool = True) -> Condition:
        is_negated = bool(words) and name_of(words[0]) == "not"
        _, rebuild = self._check_of(block, words[is_negated:])
        return aea_control.condition(rebuild, wanted=wanted is not is_negated)

    def _trigger(self, block: Step, words: list[Word]) -> Callable[[Running], str]:
        has_options = any(word.option or word.written.startswith("--") for word in words)
        if not words or name_of(words[0]) not in ("exists", "text") or has_options:
            raise MistakeError("A handler waits for an element.", "Write `on exists SEL` or `on text WORDS`.")
        _, rebuild = self._check_of(block, words)

        def trigger(run: Running) -> str:
            fields = rebuild(run).fields
            return str(fields.get("ref") or selector_from_filters({"textContains": fields["text"]}).source)

        return trigger

    def _read(self, place: Place, words: list[Word]) -> Step:
        name = words[1].written if words[2:] else ""
        if name not in self._read_names:
            raise MistakeError("read needs a name and a selector.", "Write `read TOTAL id:total`.")
        own = {word.option: word for word in words[2:] if word.option in ("attribute", "match")}
        texts = {key: self._known_now(word.value_of_option()) for key, word in own.items()}
        part = values.checked(values.pattern, texts["match"], own["match"].column) if "match" in own else None
        element = ShortForm("wait", "exists", [word for word in words[2:] if word not in own.values()])
        step, _, rebuild = self._step(place, words, lambda: element)
        is_secret = self._scope.given.is_secret(name)
        program = aea_control.reading(
            rebuild, self._key(name), texts.get("attribute", ""), part, is_secret=is_secret
        )
        return replace(step, kind="ui", operation="read", name="ui:read", requests=[], program=program)

    def _known_now(self, word: Word) -> str:
        self._scope.is_waiting = False
        text = word.text(self._scope)
        if self._scope.is_waiting:
            reason = "This is needed before the run, so it cannot be read from the screen."
            raise MistakeError(reason, "Write it out, or give it with -e.", word.column)
        return text

    def _env(self, words: list[Word]) -> None:
        assigned = self._assignments(words)
        if both := assigned.keys() & self._read_names:
            suggestion = f"For a default, write ${{{min(both)}:-text}} where it is used."
            raise MistakeError(f"{min(both)} is read from the screen in this file.", suggestion)
        self._scope.values = assigned | self._scope.values

    def _assignments(self, words: list[Word]) -> dict[str, str]:
        assigned = {}
        for word in words:
            name, sign, _ = word.written.partition("=")
            if not (sign and NAME.fullmatch(name)) or name in BUILTINS:
                raise MistakeError("This is not KEY=VALUE.", "Quote a value that has spaces.", word.column)
            scope = self._scope.frozen()
            scope.passes_on = True
            assigned[name] = word.value_of_option().text(scope)
        return assigned

    def _include(self, place: Place, words: list[Word]) -> list[Step]:
        """What the other file does before and after itself is done there, within this flow."""
        at, folder = words[0].column, posixpath.dirname(self._files[-1])
        if self._scope.missing_from(words[0].written):
            raise MistakeError("The file's name has a variable with no value.", "Give it with -e.", at)
        name = posixpath.normpath(posixpath.join(folder, self._known_now(words[0])))
        if name in map(posixpath.normpath, self._files) or len(self._files) > _DEEPEST:
            chain = " -> ".join([*self._files[-5:], name])
            reason = f"The includes form a cycle, or nest over {_DEEPEST} deep: {chain}."
            raise MistakeError(reason, "Move the shared steps to a file that includes neither.", at)
        if dialect_of(name) != "aea":
            raise MistakeError(f"{name} is not an .aea script.", "Only those can be included.", at)
        try:
            text = self._compilation.read(name)
        except CommandError as fault:
            raise MistakeError.of(fault, at) from None
        outer, declared = self._scope.values, set(self._scope.declared)
        # An argument that waits for one of the caller's parameters is then a parameter itself.
        pending = [word for word in words[1:] if declared & set(self._scope.missing_from(word.written))]
        arguments = self._assignments(words[1:])
        names = {word.written.partition("=")[0] for word in pending}
        self._scope.values = {key: value for key, value in (outer | arguments).items() if key not in names}
        self._scope.declared |= names
        inner = _Script(self._compilation, [*self._files, name], self._depth + len(self._open))
        inner.read(text)
        pre, post = self._compilation.conditions(name, inner.headers, str)
        self._scope.values, self._scope.declared = outer, declared
        steps = [*inner.setup, *pre, *inner.steps, *inner.final_checks, *post]
        if not inner.teardown:
            return steps
        block = _block("include", place, [Word("include", place.column), words[0]])
        return [replace(block, body=steps, teardown=inner.teardown)]


def _block(verb: str, place: Place, words: list[Word]) -> Step:
    statement = " ".join(word.written for word in words)[:300]
    return Step("block", verb, [], f"block:{verb}", place, statement)


def _no_more(words: list[Word]) -> None:
    if words:
        raise MistakeError("There is a word too many.", "A step needs a line of its own.", words[0].column)


def _check_comment(words: list[Word], line: str) -> None:
    """`Order #4711` may be text, and a check that lost half of its text would pass too easily."""
    comment = line[words[-1].end :].lstrip()
    column = len(line) - len(comment) + 1
    if (found := headers.header_in(comment)) and found[0] in headers.KEYS:
        raise MistakeError("A header needs a line of its own.", "Move it there.", column)
    if re.match(r"#+[^\s#]", comment) and _takes_words(words):
        suggestion = "Put the text in quotes, or a space after the # of a comment."
        raise MistakeError("This # may be text, or may begin a comment.", suggestion, column)


def _takes_words(words: list[Word]) -> bool:
    verb = name_of(words[0])
    if verb in _KEYWORDS:
        return verb not in _WITHOUT_TEXT or (verb in ("optional", "else") and bool(words[1:]))
    try:
        return statement_in(words).takes_words
    except MistakeError:
        return False
