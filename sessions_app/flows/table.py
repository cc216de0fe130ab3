"""Any command of the table as a step. Nothing here knows one command from another."""

from collections.abc import Callable
from functools import cache

from agentweb.cli.arguments import HelpWanted, UsageError, options_of, parse_fields, split_command
from agentweb.client.table import Spec, load_specs
from agentweb.core import baseline_paths
from sessions_app.flows import values
from sessions_app.flows.errors import MistakeError, unknown
from sessions_app.flows.model import ANY, SELECTOR_FIELDS, Fields, Request, Step

# The run decides these.
AIMING_FIELDS = ("session_id", "serial")

specs = cache(load_specs)


@cache
def statements() -> dict[str, Spec]:
    return {name: spec for name, spec in specs().items() if spec.get("is_statement")}


@cache
def groups() -> frozenset[str]:
    return frozenset(name.split()[0] for name in specs())


def typed_fields(name: str) -> list[str]:
    """What a check looks for is not typed text."""
    spec = statements().get(name)
    return spec.get("typed", []) if spec and not spec.get("is_check") else []


def flags_of(name: str) -> set[str]:
    return {flag for option in options_of(specs()[name]) for flag in option["flags"]}


def name_in(words: list[str]) -> tuple[str, int]:
    """The command that the words begin with, and how many of them name it."""
    try:
        name, rest = split_command(words, specs())
    except UsageError as fault:
        raise MistakeError(str(fault), "`agentweb help all` lists the commands.") from None
    except HelpWanted:
        raise MistakeError("Help is no step.", "Ask for it in a terminal.") from None
    return name, len(words) - len(rest)


def fields_in(name: str, words: list[str], *, as_text: bool = False) -> Fields:
    """With `as_text`, numbers are left as they are written."""
    spec = _statement(name).copy()
    spec["arguments"] = [each for each in spec["arguments"] if each["field"] not in AIMING_FIELDS]
    if as_text:
        spec["options"] = [
            {**each, "kind": "str"} if each["kind"] in ("int", "float") else each for each in spec["options"]
        ]
    try:
        fields = parse_fields(name, spec, words)
    except UsageError as fault:
        raise MistakeError(str(fault), f"See `agentweb {name} --help`.") from None
    except HelpWanted:
        raise MistakeError("Help is no step.", "Ask for it in a terminal.") from None
    return {key: value for key, value in fields.items() if key != "json"}


def step_of(name: str, given: Fields, file: Callable[..., str], *, is_check: bool = False) -> Step:
    """`file` gives the name under which a file of the caller's is sent."""
    spec, fields = _statement(name), dict(given)
    if is_check and not spec.get("is_check"):
        raise MistakeError(f"`{name}` is not a check.", "Make it a step of its own.")
    if fields.keys() & AIMING_FIELDS:
        reason = "A step goes to the flow's own session and device."
        raise MistakeError(reason, "Remove --session or --device here, and give it to `task run`.")
    for key in fields.keys() & SELECTOR_FIELDS:
        values.target(fields[key])
    for key in fields.keys() & spec.get("uploads", ()):
        paths = fields[key]
        fields[key] = (
            [file(values.words(p)) for p in paths] if isinstance(paths, list) else file(values.words(paths))
        )
    if spec.get("has_baselines"):
        _place_baselines(fields, file)
    save_as = _take_destination(spec, fields) if spec["has_file"] else ""
    return Step("command", name, [Request(name, fields)], name, save_as=save_as)


def _place_baselines(fields: Fields, file: Callable[..., str]) -> None:
    """They lie beside the flow. Which profile's is needed, only the run will tell."""
    if "accepted" in fields:
        fields["accepted"] = file(values.words(fields["accepted"]), may_be_absent=True)
    elif place := baseline_paths.place_of(fields):
        file(f"{place[0]}/{ANY}.png" if place[1] else place[0], may_be_absent=True)
        fields["baselines"] = file(fields.get("baselines", baseline_paths.FOLDER), may_be_absent=True)


def _statement(name: str) -> Spec:
    if name in statements():
        return statements()[name]
    if name in specs():
        reason = f"`{name}` cannot be a step: a flow keeps to its own session, and administers nothing."
        raise MistakeError(reason, "Run it before or after the flow.")
    raise unknown("a command", name, statements(), "command")


def _take_destination(spec: Spec, fields: Fields) -> str:
    is_wanted = fields.pop("pull", False) or spec.get("always_saves")
    given = [fields.pop(key) for key in (spec.get("saves_as"), "output") if key and key in fields]
    return values.words(given[0]) if given else "." if is_wanted else ""


def words_for(name: str, fields: Fields, write: Callable[[str, object], str]) -> list[str]:
    """The command line that gives these fields. It raises KeyError for a field that has no form there."""
    spec, left = statements()[name], dict(fields)
    arguments, options = [], []
    for argument in spec["arguments"]:
        if argument["field"] not in AIMING_FIELDS:
            if (value := left.pop(argument["field"], None)) is None:
                break
            arguments += [write(argument["field"], each) for each in (value if argument["many"] else [value])]
    for key, value in left.items():
        own = [option for option in spec["options"] if option["field"] == key]
        if not own:
            raise KeyError(key)
        flag_of = {option.get("value"): option["flags"][0] for option in own}
        if own[0]["kind"] == "set":
            options.append(flag_of[value])
        elif own[0]["kind"] == "key":
            options += [word for inner in value for word in (flag_of[inner], write(inner, value[inner]))]
        else:
            # A list that was masked is one text.
            listed = value if isinstance(value, list) else [value]
            options += [word for each in listed for word in (own[0]["flags"][0], write(key, each))]
    return [name, *arguments, *options]
