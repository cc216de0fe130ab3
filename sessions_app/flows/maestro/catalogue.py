"""How a Maestro command is declared: its fields, and what it does once they have been worked out."""

import re
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from dataclasses import dataclass, field
from re import Match
from typing import Literal

from sessions_app.flows.compilation import Compilation
from sessions_app.flows.maestro import shapes
from sessions_app.flows.maestro.context import Context
from sessions_app.flows.maestro.document import Node
from sessions_app.flows.maestro.javascript.syntax import Script
from sessions_app.flows.maestro.shapes import EXPRESSION, Computed, Shape
from sessions_app.flows.model import ANY, Fields, Step

_LONGEST_PATH = 1024
_NAME_OR_DEFAULT = re.compile(r"""\s*([\w.]+)\s*(?:\|\|\s*(?:'([^'\\]*)'|"([^"\\]*)")\s*)?""")


@dataclass(frozen=True)
class Site:
    """Where a command stands, with the variables as far as they can be told before the run."""

    compilation: Compilation
    app: str | Computed
    variables: MutableMapping[str, str]
    # The files that include it, from the first.
    chain: tuple[str, ...]
    # How many values each subflow has brought, in the whole flow.
    included: list[int] = field(default_factory=list)
    # The JavaScript of the whole flow.
    scripts: list[Script] = field(default_factory=list)

    def foresee(self, value: str | Computed) -> str:
        """With ANY for what only the run will tell. The caller must know its files' names beforehand."""
        text = value if isinstance(value, str) else value.template
        if isinstance(value, Computed) and len(text) <= _LONGEST_PATH:
            text = EXPRESSION.sub(self._foreseen, text)
        return text if len(text) <= _LONGEST_PATH else ANY

    def _foreseen(self, use: Match[str]) -> str:
        if use[1]:
            return use[0][1:]
        if not (simple := _NAME_OR_DEFAULT.fullmatch(use[2])):
            return ANY
        name, default = simple[1], simple[2] or simple[3]
        if name == "maestro.platform":
            return "android"
        if default is None or "." in name:
            return self.variables.get(name, ANY)
        return self.variables.get(name) or default


# A `check` and a `ui` only look, so the waits after them are not counted from them.
Kind = Literal["action", "app", "check", "ui"]
Perform = Callable[[Context, Fields], str | None]
# Looks at a command before the run. It may refuse it, add to its fields, or note its files.
Prepare = Callable[[Site, Node, Fields, Step], None]


@dataclass(frozen=True)
class Declared:
    kind: Kind
    read: Shape
    perform: Perform
    prepare: Prepare | None
    # Whether its fields are left out wherever the step is shown.
    is_private: bool


CATALOGUE: dict[str, Declared] = {}


def declare(
    name: str,
    fields: Mapping[str, Shape] | None = None,
    *,
    kind: Kind = "action",
    bare: str = "",
    needs: Iterable[str] = (),
    prepare: Prepare | None = None,
    is_private: bool = False,
) -> Callable[[Perform], Perform]:
    """`bare` is the field that `- name: value` fills."""

    def register(perform: Perform) -> Perform:
        read = shapes.record(name, {**(fields or {}), **shapes.COMMON}, bare=bare, needs=needs)
        CATALOGUE[name] = Declared(kind, read, perform, prepare, is_private)
        return perform

    return register
