"""Finds a flow's syntax errors before its run."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

from sessions_app.flows.compilation import Compilation
from sessions_app.flows.errors import MistakeError
from sessions_app.flows.maestro.javascript.engine import CPU_LIMIT_S, Engine, is_installed
from sessions_app.flows.maestro.shapes import EXPRESSION, Computed
from sessions_app.flows.model import Place

# It may be the name of a variable, such as 2FA, which is looked up without the engine.
_NAME = re.compile(r"\s*[\w.-]*\s*")


class Script(NamedTuple):
    source: str
    place: Place
    is_file: bool = False


def scripts_in(value: object) -> Iterator[Script]:
    """Each `${…}` of a command's fields."""
    if isinstance(value, Computed):
        for is_escaped, source in EXPRESSION.findall(value.template):
            if not (is_escaped or _NAME.fullmatch(source)):
                yield Script(source, value.place)
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from scripts_in(each)


def check_syntax(compilation: Compilation, scripts: Iterable[Script]) -> None:
    if not is_installed():
        return
    with closing(Engine(lambda: CPU_LIMIT_S, hosts=())) as engine:
        for source, place, is_file in dict.fromkeys(scripts):
            if found := engine.syntax_error(source, place, is_file=is_file):
                note = "" if is_file else " A ${…} runs to the last } before the next $."
                compilation.report(found[0], MistakeError(f"{found[1]}.", f"Correct the JavaScript.{note}"))
