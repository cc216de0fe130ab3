"""How a Maestro command is declared: its fields, and what it does once they have been worked out."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from re import Match
from typing import Literal

from sessions_app.flows.compilation import Compilation
from sessions_app.flows.maestro import shapes
from sessions_app.flows.maestro.context import Context
from sessions_app.flows.maestro.document import Node
from sessions_app.flows.maestro.shapes import EXPRESSION, Computed, Shape
from sessions_app.flows.model import ANY, Fields, Step

_NAME_OR_DEFAULT = re.compile(r"""\s*([\w.]+)\s*(?:\|\|\s*(?:'([^'\\]*)'|"([^"\\]*)")\s*)?""")


@dataclass(frozen=True)
class Site:
    """Where a command stands, with the variables as far as they can be told before the run."""

    compilation: Compilation
    app: str | Computed
    variables: Mapping[str, str]
    # The files that include it, from the first.
    chain: tuple[str, ...]

    def foresee(self, value: str | Computed) -> str:
        """With ANY for what only the run will tell. The caller must know its files' names beforehand."""
        return value if isinstance(value, str) else EXPRESSION.sub(self._foreseen, value.template)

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


Perform = Callable[[Context, Fields], str | None]
# Looks at a command before the run. It may refuse it, add to its fields, or note its files.
Prepare = Callable[[Site, Node, Fields, Step], None]


@dataclass(frozen=True)
class Declared:
    # A `wait` only looks, so the waits after it are not counted from it.
    kind: Literal["action", "app", "wait"]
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
    kind: Literal["action", "app", "wait"] = "action",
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
