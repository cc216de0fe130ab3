"""Maestro's workspaces on the caller's disk: which flows a folder's `config.yaml` runs, and in what order."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from agentweb.cli.commands.flow_files import WORKSPACE_FILES, place_of, read_flow_file
from sessions_app.flows.model import Flow
from sessions_app.flows.reading import dialect_of

if TYPE_CHECKING:
    from sessions_app.flows.maestro.workspace import Workspace


@dataclass(frozen=True)
class Series:
    """Flows that run one after another on one device. Most have one flow."""

    paths: list[str]
    stops_at_failure: bool = False


@dataclass
class Choice:
    series: list[Series] = field(default_factory=list)
    # Why each of the others is not run.
    left_out: dict[str, str] = field(default_factory=dict)
    # For each flow that a workspace runs, the variables that it gives it.
    variables: dict[str, dict[str, str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        left_out = (f"Left out {why}: {path}" for path, why in self.left_out.items())
        return [*left_out, *(f"Warning: {warning}" for warning in self.warnings)]


def workspaces_of(given: list[str], paths: Mapping[str, bool]) -> dict[Path, list[str]]:
    """The Maestro flows that were found in the given folders, by the `config.yaml` that governs them.

    That is the outermost one. Without any, it is the folder itself.
    """
    found: dict[Path, list[str]] = {}
    folders = [*filter(Path.is_dir, map(Path, map(place_of, given)))]
    for path in (path for path, is_named in paths.items() if not is_named and dialect_of(path) == "maestro"):
        # Of two folders that both hold it, the inner one was given for its sake.
        top = max((each for each in folders if each in Path(path).parents), key=lambda each: len(each.parts))
        around = [top / part for part in reversed(Path(path).relative_to(top).parents)]
        configs = (folder / name for folder in around for name in WORKSPACE_FILES)
        found.setdefault(next(filter(Path.is_file, configs), top), []).append(path)
    return found


def read_settings(config: Path) -> "Workspace":
    from sessions_app.flows.maestro.workspace import read_workspace

    return read_workspace(str(config), read_flow_file(config) if config.is_file() else "")


def choose(
    given: list[str], paths: Mapping[str, bool], flows: Mapping[str, Flow], tags: Collection[str]
) -> Choice:
    """`flows` lacks those with a mistake, which run if their place says so, and are then reported."""
    choice = Choice()
    for config, found in workspaces_of(given, paths).items():
        workspace, folder = read_settings(config), config.parent if config.is_file() else config
        workspace = replace(workspace, include_tags=[*workspace.include_tags, *tags])
        names: dict[str, str] = {}
        for path in found:
            if not workspace.has(Path(path).relative_to(folder).as_posix()):
                choice.left_out[path] = "by `flows`" if workspace.globs else "as it is in a subfolder"
            elif path in flows and not workspace.admits(flows[path].headers.tags):
                choice.left_out[path] = "by its tags"
            else:
                names[path] = flows[path].name if path in flows else Path(path).stem
        choice.variables |= dict.fromkeys(names, workspace.variables)
        ordered = [path for name in dict.fromkeys(workspace.order) for path in names if names[path] == name]
        choice.series += [Series(ordered, not workspace.continues_on_failure)] if ordered else []
        choice.series += [Series([path]) for path in names if path not in ordered]
        known = {flows[path].name if path in flows else Path(path).stem for path in found}
        if missing := [name for name in workspace.order if name not in known]:
            choice.warnings.append(
                f"{config}: no flow has these names of its flowsOrder: {', '.join(missing)}"
            )
    return choice
