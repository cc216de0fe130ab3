"""Reads .aea scripts."""

import posixpath
from functools import partial

from agentweb.core.errors import CommandError
from sessions_app.flows import operations
from sessions_app.flows.aea_words import Word, split
from sessions_app.flows.compilation import Compilation, along, without_typing
from sessions_app.flows.errors import MistakeError, unknown
from sessions_app.flows.headers import LINE_END, read_headers
from sessions_app.flows.model import Fields, Place, Step
from sessions_app.flows.operations import OPERATIONS, SELECTOR_FIELDS
from sessions_app.flows.reading import dialect_of
from sessions_app.flows.variables import BUILTINS, NAME, Scope

_DEEPEST_INCLUDE = 16
_KIND_OF = {name: kind for kind in ("action", "app", "ui") for name in OPERATIONS[kind]}
_ABOUT = {"name": "own_name", "description": "description", "session": "session_id"}
_CHECKS = ("wait", "verify", "expect")
_STATEMENTS = [*_ABOUT, "env", "include", *_CHECKS, *(name.replace("_", "-") for name in _KIND_OF)]


def read_script(compilation: Compilation, text: str) -> None:
    flow = compilation.flow
    script = _Script(compilation, [flow.file])
    script.read(text)
    flow.headers, flow.steps, flow.final_checks = script.headers, script.steps, script.final_checks
    flow.pre, flow.post = compilation.conditions(flow.file, script.headers, str)


class _Script:
    def __init__(self, compilation: Compilation, files: list[str]) -> None:
        self._compilation, self._scope = compilation, compilation.scope
        # This file, after those that include it.
        self._files = files
        self.steps: list[Step] = []
        self.final_checks: list[Step] = []

    def read(self, text: str) -> None:
        self.headers = read_headers(text)
        self._compilation.declare(self._files[-1], self.headers)
        for number, line in enumerate(LINE_END.split(text), 1):
            if line.lstrip()[:1] in ("", "#"):
                continue
            place = Place(self._files[-1], number, len(line) - len(line.lstrip()) + 1)
            with self._compilation.reporting(along(place)):
                self._statement(place, split(line))

    def _statement(self, place: Place, words: list[Word]) -> None:
        verb, rest = _name_of(words[0]), words[1:]
        if verb in (*_ABOUT, "env", "include"):
            self._compilation.count(place)
            if not rest:
                raise MistakeError(f"{verb} lacks its value.", f"Write it after {verb}, on the same line.")
            if verb == "env":
                self._scope.values = self._assignments(rest) | self._scope.values
            elif verb == "include":
                self._include(rest)
            elif len(self._files) == 1:
                setattr(self._compilation.flow, _ABOUT[verb], " ".join(w.text(self._scope) for w in rest))
            return
        step = self._compilation.step(along(place), _shown(verb, words), partial(_step, self._scope, words))
        if verb == "verify" and not self.steps:
            raise MistakeError("verify has no step before it.", "Use `wait` here, or `expect` for the end.")
        is_step = verb not in ("verify", "expect")
        (self.steps if is_step else self.steps[-1].checks if verb == "verify" else self.final_checks).append(
            step
        )

    def _assignments(self, words: list[Word]) -> dict[str, str]:
        assigned = {}
        for word in words:
            name, sign, _ = word.written.partition("=")
            if not (sign and NAME.fullmatch(name)) or name in BUILTINS:
                raise MistakeError("This is not KEY=VALUE.", "Quote a value that has spaces.", word.column)
            assigned[name] = word.value_of_option().text(self._scope)
        return assigned

    def _include(self, words: list[Word]) -> None:
        """What the other file checks before and after itself is checked there, within this flow."""
        at, folder = words[0].column, posixpath.dirname(self._files[-1])
        if self._scope.missing_from(words[0].written):
            raise MistakeError("The file's name has a variable with no value.", "Give it with -e.", at)
        name = posixpath.normpath(posixpath.join(folder, words[0].text(self._scope)))
        if name in map(posixpath.normpath, self._files) or len(self._files) > _DEEPEST_INCLUDE:
            chain = " -> ".join([*self._files[-5:], name])
            reason = f"The includes form a cycle, or nest over {_DEEPEST_INCLUDE} deep: {chain}."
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
        inner = _Script(self._compilation, [*self._files, name])
        inner.read(text)
        pre, post = self._compilation.conditions(name, inner.headers, str)
        self._scope.values, self._scope.declared = outer, declared
        self.steps += [*pre, *inner.steps, *inner.final_checks, *post]


def _name_of(word: Word) -> str:
    return word.written.lower().replace("-", "_")


def _shown(verb: str, words: list[Word]) -> str:
    plain = [word for word in words if not word.option]
    typed = plain[{"set_text": 2, "type": 1}.get(verb, len(plain)) :]
    hidden = {word: without_typing(word.written) for word in typed[:1]} | dict.fromkeys(typed[1:], "")
    return " ".join(filter(None, (hidden.get(word, word.written) for word in words)))


def _step(scope: Scope, words: list[Word]) -> Step:
    verb = name = _name_of(words[0])
    plain = [word for word in words[1:] if not word.option]
    if verb in _CHECKS:
        kind, name = "wait", _name_of(plain[0]) if plain else ""
        if name not in OPERATIONS[kind]:
            raise unknown("a condition", name, OPERATIONS[kind], plain[0].column if plain else 0)
        plain = plain[1:]
    elif verb in _KIND_OF:
        kind = _KIND_OF[verb]
    else:
        raise unknown("a statement", words[0].written, _STATEMENTS)
    operation = OPERATIONS[kind][name]
    given = _arguments(name, list(operation.arguments), plain)
    for word in (word for word in words[1:] if word.option):
        if word.option in given:
            raise MistakeError(f"{word.option} is given twice.", "Remove one.", word.column)
        known = [*operation.options, "name"]
        if word.option not in known and f"{word.option}_ms" != "duration_ms":
            mistake = unknown(f"an option of {words[0].written}", word.option, known, word.column)
            mistake.suggestion += " If it is text, put it in quotes." * ("text" in operation.arguments)
            raise mistake
        given[word.option] = [word.value_of_option()]
    fields: Fields = {
        key: " ".join(word.selector(scope) if key in SELECTOR_FIELDS else word.text(scope) for word in own)
        for key, own in given.items()
    }
    try:
        return operations.build(kind, name, fields, is_check=verb in ("verify", "expect"))
    except MistakeError as mistake:
        mistake.at = given[mistake.at][0].column if isinstance(mistake.at, str) else mistake.at
        raise


def _arguments(operation: str, names: list[str], words: list[Word]) -> dict[str, list[Word]]:
    """Each takes one word, and a last one that is text or a selector takes the rest."""
    given = {name: [word] for name, word in zip(names, words, strict=False)}
    if extra := words[len(names) :]:
        if not names or names[-1] not in ("ref", "text"):
            takes = " and ".join(names) or "only options, as key=value"
            raise MistakeError("There is a word too many.", f"{operation} takes {takes}.", extra[0].column)
        given[names[-1]] += extra
    return given
