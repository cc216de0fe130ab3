"""The commands that run in the CLI's own process. Each module here has a `SPECS` for one area."""

import pkgutil
from importlib import import_module

from agentweb.cli.spec import Argument, Option, Spec


def local(summary: str, runs: str, *options: Option, arguments: list[Argument] | None = None) -> Spec:
    """`runs` is a `module:function` of agentweb.cli."""
    return Spec(summary=summary, runs=runs, options=list(options), arguments=arguments or [])


def all_specs() -> dict[str, Spec]:
    areas = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return {name: spec for area in areas for name, spec in area.SPECS.items()}
