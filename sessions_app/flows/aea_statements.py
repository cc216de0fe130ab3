"""One statement of an .aea script as a step: a short form, or else a command line."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from sessions_app.flows import operations, table
from sessions_app.flows.aea_words import Word
from sessions_app.flows.compilation import without_typing
from sessions_app.flows.errors import MistakeError, unknown
from sessions_app.flows.model import SELECTOR_FIELDS, Fields, Step
from sessions_app.flows.operations import OPERATIONS
from sessions_app.flows.variables import Scope

KIND_OF = {name: kind for kind in ("action", "app", "ui") for name in OPERATIONS[kind]}
CHECKS = ("wait", "verify", "expect")

_FLAG = re.compile(r"--[A-Za-z][\w-]*")
# Put before a word that must not pass for an option, such as a variable's value.
_AS_TEXT = "\0"


def name_of(word: Word) -> str:
    return word.written.lower().replace("-", "_")


@dataclass(frozen=True)
class ShortForm:
    kind: str
    name: str
    words: list[Word]
    is_check: bool = False

    @property
    def takes_words(self) -> bool:
        return [*OPERATIONS[self.kind][self.name].arguments][-1:] in (["ref"], ["text"])

    @property
    def typed(self) -> list[Word]:
        operation = OPERATIONS[self.kind][self.name]
        *earlier, last = operation.arguments or [""]
        of_last = {*[word for word in self.words if not word.option][len(earlier) :]}
        return [w for w in self.words if operation.is_typed(last if w in of_last else w.option, w.written)]

    @property
    def typed_flag(self) -> str | None:
        """A word of the typed text that is also an option of the command, such as --secret."""
        flags = (match[0] for word in self.typed if (match := _FLAG.match(word.written)))
        command = OPERATIONS[self.kind][self.name].command
        return next((flag for flag in flags if flag in table.flags_of(command)), None)

    def build(self, scope: Scope, file: Callable[..., str]) -> Step:
        operation = OPERATIONS[self.kind][self.name]
        plain, known = [word for word in self.words if not word.option], [*operation.options, "name"]
        given = _arguments(self.name, list(operation.arguments), plain)
        for word in (word for word in self.words if word.option):
            if word.option in given:
                raise MistakeError(f"{word.option} is given twice.", "Remove one.", word.column)
            if word.option not in known and f"{word.option}_ms" != "duration_ms":
                what = f"an option of {self.name.replace('_', '-')}"
                mistake = unknown(what, word.option, known, word.column)
                mistake.suggestion += " If it is text, put it in quotes." * ("text" in operation.arguments)
                raise mistake
            given[word.option] = [word.value_of_option()]
        fields: Fields = {
            key: " ".join(
                word.selector(scope) if key in SELECTOR_FIELDS else word.text(scope) for word in own
            )
            for key, own in given.items()
        }
        try:
            return operations.build(self.kind, self.name, fields, is_check=self.is_check)
        except MistakeError as mistake:
            mistake.at = given[mistake.at][0].column if isinstance(mistake.at, str) else mistake.at
            raise


@dataclass(frozen=True)
class CommandLine:
    name: str
    words: list[Word]
    is_check: bool = False
    takes_words = True

    @property
    def typed(self) -> list[Word]:
        """If the line is faulty, any word of it may be what was to be typed."""
        if typed := table.typed_fields(self.name):
            with suppress(MistakeError):
                fields = table.fields_in(self.name, [word.written for word in self.words], as_text=True)
                hidden = [text for key in typed if key in fields for text in _texts_in(fields[key])]
                return [
                    w for w in self.words if {w.written, w.written.partition("=")[2]}.intersection(hidden)
                ]
        return self.words if typed else []

    def build(self, scope: Scope, file: Callable[..., str]) -> Step:
        texts, selectors = [], {}
        for word in self.words:
            text = word.text(scope)
            is_mistakable = re.match(r"-(?![\d.])|[–—]", text) and not word.written.startswith(text[0])
            texts.append(_AS_TEXT + text if is_mistakable else text)
            selectors[text] = word.selector(scope)
        fields: Fields = {key: _restored(value) for key, value in table.fields_in(self.name, texts).items()}
        fields |= {key: selectors.get(fields[key], fields[key]) for key in fields.keys() & SELECTOR_FIELDS}
        spec = table.statements()[self.name]
        baselines = ("name", "baselines", "accepted") if spec.get("has_baselines") else ()
        for key in fields.keys() & {*spec.get("uploads", ()), spec.get("saves_as"), "output", *baselines}:
            if scope.is_waiting and any(_waits(word, scope) for word in self._holding(key)):
                reason = "A file's name cannot come from the screen."
                raise MistakeError(reason, "Write it out, or give it with -e.")
        return table.step_of(self.name, fields, file, is_check=self.is_check)

    def _holding(self, key: str) -> list[Word]:
        texts = _texts_in(table.fields_in(self.name, [w.written for w in self.words], as_text=True)[key])
        return [word for word in self.words if any(word.written.endswith(text) for text in texts)]


Statement = ShortForm | CommandLine


def statement_in(words: list[Word], keywords: tuple[str, ...] = ()) -> Statement:
    """`keywords` are the script's own statements, for the suggestion after a slip."""
    verb, rest = name_of(words[0]), words[1:]
    if verb in CHECKS:
        return check_in(rest, "wait" if verb == "wait" else "expect", is_step=verb != "verify")
    if verb in KIND_OF:
        return _short_or_long(KIND_OF[verb], verb, rest, is_check=False)
    line = rest if verb == "agentweb" and rest else words
    if line[0].written.lower() not in table.groups():
        short = (name.replace("_", "-") for name in KIND_OF)
        mistake = unknown("a statement", line[0].written, [*keywords, *CHECKS, *short, *table.groups()])
        if not mistake.suggestion.startswith("Did"):
            mistake.suggestion = "Write a command as `agentweb help all` lists it, without `agentweb`."
        raise mistake
    name, taken = table.name_in([word.written.lower() for word in line])
    return CommandLine(name, line[taken:])


def check_in(words: list[Word], group: str = "expect", *, is_step: bool = False) -> Statement:
    """What follows `wait`, `verify`, `expect` or the word that opens a block."""
    first = next((word for word in words if not word.option), None)
    if first and name_of(first) in OPERATIONS["wait"]:
        rest = [word for word in words if word is not first]
        return _short_or_long("wait", name_of(first), rest, is_check=group != "wait", group=group)
    known = [name.partition(" ")[2] for name in table.statements() if name.startswith(f"{group} ")]
    if not (first and any(name.split()[0] == first.written.lower() for name in known)):
        raise unknown("a condition", first.written if first else "", known, first.column if first else 0)
    name, taken = table.name_in([group, *(word.written.lower() for word in words)])
    return CommandLine(name, words[taken - 1 :], is_check=not is_step)


def _short_or_long(kind: str, name: str, words: list[Word], *, is_check: bool, group: str = "") -> Statement:
    """An option with dashes makes a command line of it. In text, such a word may be more of the text."""
    operation = OPERATIONS[kind][name]
    command = f"{group} {name}" if group else operation.command
    flags = {match[0] for word in words if (match := _FLAG.match(word.written))}
    if "text" in operation.arguments:
        flags &= table.flags_of(command) if group else set()
    return CommandLine(command, words, is_check) if flags else ShortForm(kind, name, words, is_check)


def shown(words: list[Word], statement: Statement) -> str:
    """As it is written, without the text that it types."""
    typed = statement.typed
    hidden = {word: without_typing(word.written) for word in typed[:1]} | dict.fromkeys(typed[1:], "")
    return " ".join(filter(None, (hidden.get(word, word.written) for word in words)))


def _arguments(operation: str, names: list[str], words: list[Word]) -> dict[str, list[Word]]:
    """Each takes one word, and a last one that is text or a selector takes the rest."""
    given = {name: [word] for name, word in zip(names, words, strict=False)}
    if extra := words[len(names) :]:
        if not names or names[-1] not in ("ref", "text"):
            takes = " and ".join(names) or "only options, as key=value"
            raise MistakeError("There is a word too many.", f"{operation} takes {takes}.", extra[0].column)
        given[names[-1]] += extra
    return given


def _waits(word: Word, scope: Scope) -> bool:
    trial = scope.frozen()
    trial.is_waiting = False
    word.text(trial)
    return trial.is_waiting


def _texts_in(value: object) -> list[str]:
    listed = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    return [*map(str, listed)]


def _restored(value: object) -> object:
    if isinstance(value, dict):
        return {key: _restored(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [*map(_restored, value)]
    return value.removeprefix(_AS_TEXT) if isinstance(value, str) else value
