"""From the words of a command line to a command's name and fields."""

import re

from agentweb.cli.local import option
from agentweb.client.table import Fields, Option, Spec, next_words

# The topic of `agentweb help all`.
ALL = "all"
JSON = option("--json", "set", "Print the reply as JSON.")
_PULL = [
    option("--pull", "set", "Copy the file to the working directory."),
    option("--output -o", "str", "Copy it to this file, or into this folder."),
]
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
        if words in (["help", ALL], ["--help", ALL]):
            raise HelpWanted(ALL)
        if word == "help" and words[taken:]:
            raise HelpWanted(split_command([*group.split(), *words[taken:], "--help"], specs)[0])
        if word in ("-h", "--help", "help"):
            raise HelpWanted(group)
        if not any(known.startswith(f"{name} ") for known in specs):
            from agentweb.client.suggestions import unknown_command

            raise UsageError(unknown_command(group, word, specs), group)
        group = name
    raise UsageError(f"A command is missing. Add one of: {', '.join(next_words(group, specs))}.", group)


def options_of(spec: Spec) -> list[Option]:
    """Its own options, and those that the CLI adds."""
    taken = {flag for own in spec["options"] for flag in own["flags"]}
    added = [each for each in _PULL if spec.get("has_file") and each["flags"][0] not in taken]
    if default := spec.get("default_format"):
        added.append(
            option("--format -f", "str", f"text, which is far shorter, or json. Default: {default}.")
        )
    return [*spec["options"], *added, JSON]


def parse_fields(name: str, spec: Spec, words: list[str]) -> Fields:
    """Options may come anywhere, and everything after `--` is an argument."""
    options = {flag: each for each in options_of(spec) for flag in each["flags"]}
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
            from agentweb.client.suggestions import unknown_option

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
    if "default_format" in spec:
        chosen = fields.pop("format", spec["default_format"]).lower()
        if chosen not in ("json", "text"):
            raise UsageError(f"--format takes json or text, not {chosen!r}.", name)
        fields.setdefault("json", chosen == "json")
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
