"""The error messages for a command or an option that does not exist, with the nearest matches."""

from collections.abc import Iterable
from difflib import get_close_matches

from agentweb.client.table import Spec, next_words
from agentweb.core.destructive import is_destructive

# The words of adb, Appium and Playwright, which no spelling would lead to ours.
KNOWN_ELSEWHERE = {
    "click": "action tap",
    "press": "action key",
    "keyevent": "action key",
    "fill": "action set-text",
    "input": "action set-text",
    "dump": "ui snapshot",
    "screencap": "ui screenshot",
    "logcat": "artifact logs",
    "devices": "device list",
    "assert": "expect",
    "relaunch": "app restart",
    "sleep": "wait time",
}
_MOST_SUGGESTED = 3


def unknown_command(group: str, word: str, names: Iterable[str]) -> str:
    if word.startswith("-"):
        return f"A command is missing before {word}. Options go after it."
    names, plain = list(names), word.lower().replace("_", "-")
    siblings = next_words(group, names)
    # Every name of a command or a group that ends in the word, those of this group first.
    prefixes = {" ".join(name.split()[:depth]): None for name in names for depth in (1, 2, 3)}
    elsewhere = [name for name in prefixes if name.split()[-1] == plain]
    in_group = [name for name in elsewhere if name.startswith(group)]
    near = get_close_matches(plain, siblings, n=1, cutoff=0.65)
    alike = [f"{group} {name}".lstrip() for name in near if not is_destructive(name)]
    known = [KNOWN_ELSEWHERE[plain]] if plain in KNOWN_ELSEWHERE else []
    hint = _did_you_mean(in_group or known or alike or elsewhere)
    if not hint and group and siblings:
        hint = f" `{group}` has {', '.join(siblings)}."
    return f"There is no command `{f'{group} {word}'.lstrip()}`.{hint}"


def unknown_option(flag: str, flags: list[str], spec: Spec) -> str:
    plain = flag.lstrip("-").lower().replace("_", "-")
    by_plain = {known.lstrip("-"): known for known in flags}
    longer = [known for known in by_plain if len(plain) > 2 and known.startswith(plain)]
    near = longer or get_close_matches(plain, by_plain, n=1, cutoff=0.65)
    if plain.replace("-", "_") in [argument["field"] for argument in spec["arguments"]] and not longer:
        hint = f" Give {plain.upper().replace('-', '_')} as an argument, without a name."
    else:
        hint = _did_you_mean([by_plain[known] for known in near])
    return f"There is no option {flag}.{hint or ' Put `--` before text that begins with a dash.'}"


def _did_you_mean(names: list[str]) -> str:
    return f" Did you mean {' or '.join(f'`{name}`' for name in names[:_MOST_SUGGESTED])}?" if names else ""
