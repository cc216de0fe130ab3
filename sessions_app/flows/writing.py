"""Writes selectors and text so that a script reads them back unchanged."""

import shlex

from agentweb.core.errors import CommandError
from devices.screen import Selector, parse_target
from sessions_app.flows.aea_words import split
from sessions_app.flows.errors import MistakeError
from sessions_app.flows.variables import Scope, Variables


def aea_text(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("${", "\\${")
    return f'"{escaped}"'


def aea_selector(selector: str, *, as_one_word: bool = False) -> str:
    """As it is, unless splitting it into words would change it."""
    try:
        words, scope = split(selector), Scope(Variables(), "")
        reread = " ".join(word.selector(scope) for word in words)
        fits = not any(word.option for word in words) and (len(words) == 1 or not as_one_word)
        if fits and meaning_of(reread) == meaning_of(selector):
            return selector
    except (MistakeError, CommandError):
        pass
    quoted = shlex.quote(selector)
    return quoted if quoted.startswith("'") else f"'{quoted}'"


def meaning_of(selector: str) -> list[object]:
    return [
        each.terms if isinstance(each, Selector) else each for each in parse_target(selector).alternatives
    ]


def ad_selector(selector: str) -> str:
    return "'{}'".format(selector.replace("'", "\\'").replace("${", "\\${"))
