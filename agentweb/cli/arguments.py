"""From the words of a command line to a command's name and fields."""

import re
from collections.abc import Iterable
from typing import Any

from agentweb.cli.spec import Option, Spec, options_of

Fields = dict[str, Any]

_SESSION_ID = re.compile(r"s-[0-9a-f]{8}")
_OPTION = re.compile(r"--?[A-Za-z][\w-]*(=.*)?", re.DOTALL)


class UsageError(Exception):
    def __init__(self, message: str, command: str) -> None:
        super().__init__(message)
        self.command = command


class HelpWanted(Exception):
    def __init__(self, topic: str) -> None:
        self.topic = topic


def split_command(words: list[str], specs: dict[str, Spec]) -> tuple[str, list[str]]:
    group = ""
    for taken, word in enumerate(words, start=1):
        name = f"{group} {word}".lstrip()
        if name in specs:
            return name, words[taken:]
        if word == "help" and words[taken:]:
            raise HelpWanted(split_command([*group.split(), *words[taken:], "--help"], specs)[0])
        if word in ("-h", "--help", "help"):
            raise HelpWanted(group)
        if not any(known.startswith(f"{name} ") for known in specs):
            from agentweb.cli.suggestions import unknown_command

            raise UsageError(unknown_command(group, word, specs), group)
        group = name
    raise UsageError(f"A command is missing. Add one of: {', '.join(next_words(group, specs))}.", group)


def next_words(group: str, names: Iterable[str]) -> list[str]:
    """What may follow the words of `group` in a command's name."""
    start = f"{group} ".lstrip()
    return list({name.removeprefix(start).split()[0]: None for name in names if name.startswith(start)})


def parse_fields(name: str, spec: Spec, words: list[str]) -> Fields:
    """Options may come anywhere, and everything after `--` is an argument."""
    options = {flag: option for option in options_of(spec) for flag in option["flags"]}
    fields: Fields = {}
    positionals: list[str] = []
    remaining = iter(words)
    for word in remaining:
        flag, has_value, value = word.partition("=")
        if word == "--":
            positionals += remaining
        elif word in ("-h", "--help"):
            raise HelpWanted(name)
        elif not _OPTION.fullmatch(word):
            positionals.append(word)
        elif flag not in options:
            from agentweb.cli.suggestions import unknown_option

            raise UsageError(unknown_option(flag, list(options), spec), name)
        elif options[flag]["kind"] == "set":
            if has_value:
                raise UsageError(f"{flag} takes no value.", name)
            _store(fields, options[flag], flag, "", name)
        elif has_value or (value := next(remaining, None)) is not None:  # type: ignore[assignment]
            _store(fields, options[flag], flag, value, name)
        else:
            raise UsageError(f"{flag} needs a value.", name)
    _place(fields, spec, positionals, name)
    return fields


def _store(fields: Fields, option: Option, flag: str, text: str, name: str) -> None:
    field, kind = option["field"], option["kind"]
    if kind == "list":
        fields.setdefault(field, []).append(text)
        return
    if kind == "key":
        fields, field = fields.setdefault(field, {}), option["value"]
    try:
        value = option["value"] if kind == "set" else {"int": int, "float": float}.get(kind, str)(text)
    except ValueError:
        wanted = "a whole number" if kind == "int" else "a number"
        raise UsageError(f"{flag} takes {wanted}, not {text!r}.", name) from None
    if fields.setdefault(field, value) != value:
        raise UsageError(f"{flag} contradicts an earlier option or value.", name)


def _place(fields: Fields, spec: Spec, positionals: list[str], name: str) -> None:
    arguments = spec["arguments"]
    if arguments and arguments[0]["field"] == "session_id":
        # The session may be left out, so its place is taken only by a word that can be nothing else.
        first = positionals[0] if positionals else ""
        spare = len(positionals) >= len(arguments) and not arguments[-1]["many"]
        looks_like_one = _SESSION_ID.fullmatch(first) and "session_id" not in fields
        if not (looks_like_one or (spare and (first.startswith("s-") or len(arguments) == 1))):
            arguments = arguments[1:]
    for argument in arguments:
        if argument["many"] and positionals:
            fields[argument["field"]], positionals = positionals, []
        elif positionals:
            value, *positionals = positionals
            if fields.setdefault(argument["field"], value) != value:
                raise UsageError(f"{argument['field'].upper()} is given twice.", name)
        elif argument["required"]:
            raise UsageError(f"{argument['field'].upper()} is missing.", name)
    if any(word.startswith(("–", "—")) for word in positionals):
        raise UsageError("An option begins with a long dash, as pasted from a page. Type `--`.", name)
    if positionals:
        raise UsageError("There are too many arguments. Quote one that has spaces in it.", name)
