"""`--help`, for a command or a group of them."""

import textwrap

from agentweb.cli.arguments import ALL, options_of
from agentweb.cli.examples import examples_of
from agentweb.client.table import Argument, Option, Spec, next_words

_WIDTH = 100
_INTRODUCTION = """\
Drive an Android device: observe, act, verify.

  agentweb session start
  agentweb ui snapshot --format text
  agentweb action tap g1a1 --settle
  agentweb expect exists --text 'Sign in'
  agentweb session stop

Exit codes: 0 done or passed, 1 failed or error, 2 usage, 3 undetermined."""
_MORE = "`agentweb GROUP --help` says what each does, with examples."
_HOW_TO_SEE_ALL = "`agentweb help all` also lists files, debugging, measuring, the server and teams."
# The first page of help has only these, which are what a newcomer needs.
_MAIN_GROUPS = "session ui action wait expect batch device app task trace failure doctor setup mcp serve"
_SECTIONS = {
    "The loop": "session ui action wait expect batch",
    "The device and its apps": "device app file system emulator mirror",
    "Flows and records": "task trace failure artifact baseline evidence",
    "Finding the cause": "network debug reliability measure work",
    "Setting up": "doctor setup skills mcp completion virtual bench version",
    "The server": "serve daemon health gc backup restore metrics ready",
    "A team": "worker user token share access webhook audit",
}
_GROUP_COLUMN = 15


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
    elif topic == ALL:
        return "\n\n".join([f"Usage: {usage('', specs)}", *filter(None, _sections(specs)), _MORE]) + "\n"
    elif topic:
        rows = [(name, spec["summary"]) for name, spec in specs.items() if name.startswith(f"{topic} ")]
        parts.append(_table("Commands", rows))
    else:
        main = [(group, summary_of(group, specs)) for group in _MAIN_GROUPS.split()]
        parts += [_INTRODUCTION, _table("Main commands", main), f"{_MORE}\n{_HOW_TO_SEE_ALL}"]
    if topic and (examples := examples_of(topic)):
        parts.append("\n".join(["Examples:", *(f"  {line}" for line in examples)]))
    return "\n\n".join(filter(None, parts)) + "\n"


def summary_of(group: str, specs: dict[str, Spec]) -> str:
    """A group has only its commands' names, since an agent pays for each word."""
    if group in specs:
        return specs[group]["summary"].split(". ")[0].rstrip(".") + "."
    return ", ".join(next_words(group, specs))


def _sections(specs: dict[str, Spec]) -> list[str]:
    rows = {group: summary_of(group, specs) for group in next_words("", specs)}
    placed = {
        title: [(group, rows.pop(group)) for group in groups.split() if group in rows]
        for title, groups in _SECTIONS.items()
    }
    return [_table(title, own, _GROUP_COLUMN) for title, own in (*placed.items(), ("More", [*rows.items()]))]


def flags_of(option: Option) -> str:
    value = {"set": "", "int": " N", "float": " X"}.get(option["kind"], " VALUE")
    return ", ".join(option["flags"]) + value


def _placeholder(argument: Argument) -> str:
    name = argument["field"].upper() + ("…" if argument["many"] else "")
    return name if argument["required"] else f"[{name}]"


def _table(title: str, rows: list[tuple[str, str]], column: int = 0) -> str:
    if not rows:
        return ""
    column = max(column, *(len(name) + 4 for name, _ in rows))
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
