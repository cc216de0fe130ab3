"""`--help`, for a command or a group of them."""

import textwrap

from agentweb.cli.spec import Argument, Option, Spec, options_of

_WIDTH = 100
_INTRODUCTION = """\
Drive an Android device: observe, act, verify.

  agentweb session start
  agentweb ui snapshot --format text
  agentweb action tap '^g1a1' --settle
  agentweb expect exists --text 'Sign in'
  agentweb session stop

Exit codes: 0 done or passed, 1 failed or error, 2 usage, 3 undetermined."""


def usage(topic: str, specs: dict[str, Spec]) -> str:
    if topic not in specs:
        return " ".join(filter(None, ["agentweb", topic, "COMMAND …"]))
    return " ".join(["agentweb", topic, *map(_placeholder, specs[topic]["arguments"]), "[options]"])


def help_for(topic: str, specs: dict[str, Spec]) -> str:
    parts = [f"Usage: {usage(topic, specs)}"]
    if spec := specs.get(topic):
        arguments = [(argument["field"].upper(), argument["help"]) for argument in spec["arguments"]]
        options = [(flags_of(option), option["help"]) for option in options_of(spec) if option["help"]]
        parts += [spec["summary"], _table("Arguments", arguments), _table("Options", options)]
    elif topic:
        rows = [(name, spec["summary"]) for name, spec in specs.items() if name.startswith(f"{topic} ")]
        parts.append(_table("Commands", rows))
    else:
        parts += [
            _INTRODUCTION,
            _table("Commands", _groups(specs)),
            "`agentweb GROUP --help` says what each does.",
        ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _groups(specs: dict[str, Spec]) -> list[tuple[str, str]]:
    """Only their names, since an agent pays for each word."""
    members: dict[str, dict[str, None]] = {}
    for name, spec in specs.items():
        group, *rest = name.split()
        members.setdefault(group, {})[rest[0] if rest else spec["summary"]] = None
    return [(group, ", ".join(names)) for group, names in members.items()]


def flags_of(option: Option) -> str:
    value = {"set": "", "int": " N", "float": " X"}.get(option["kind"], " VALUE")
    return ", ".join(option["flags"]) + value


def _placeholder(argument: Argument) -> str:
    name = argument["field"].upper() + ("…" if argument["many"] else "")
    return name if argument["required"] else f"[{name}]"


def _table(title: str, rows: list[tuple[str, str]]) -> str:
    if not rows:
        return ""
    column = max(len(name) for name, _ in rows) + 4
    lines = [
        textwrap.fill(
            text,
            _WIDTH,
            initial_indent=f"  {name}".ljust(column),
            subsequent_indent=" " * column,
            break_on_hyphens=False,
        )
        for name, text in rows
    ]
    return "\n".join([f"{title}:", *lines])
