"""Flows on the caller's disk. The server is sent their text, and never reads a flow's file itself."""

import glob
import os
import re
from contextlib import suppress
from pathlib import Path

from agentweb.core.errors import Code, CommandError
from sessions_app.flows.compiling import compile_flow
from sessions_app.flows.model import ANY
from sessions_app.flows.near_misses import is_meant_as_task, is_misnamed_script, why_left_out
from sessions_app.flows.reading import MAX_FLOW_BYTES, decode, dialect_of
from sessions_app.flows.variables import Variables

WORKSPACE_FILES = ("config.yaml", "config.yml")
_MAESTRO_COMMAND = re.compile(r"^ *- +[\"']?(launchApp|tapOn|runFlow|assert(Not)?Visible)\b", re.MULTILINE)


def read_flow_file(path: str | Path) -> str:
    try:
        with Path(path).open("rb") as file:
            return decode(file.read(MAX_FLOW_BYTES + 1), str(path))
    except (OSError, ValueError) as fault:
        raise CommandError(
            Code.FILE_NOT_FOUND,
            f"{path} cannot be read: {getattr(fault, 'strerror', None) or fault}.",
            "Give the path of a flow. An include is relative to the file that has it.",
        ) from None


def place_of(given: str) -> str:
    """A workspace's settings stand for its folder."""
    path = os.path.expanduser(given)  # noqa: PTH111 (Path's own raises)
    return str(Path(path).parent) if Path(path).name in WORKSPACE_FILES and Path(path).is_file() else path


def present(names: set[str]) -> set[str]:
    """The files of these names that exist. ANY stands for any part of a name within one folder."""
    patterns = ("*".join(map(glob.escape, name.split(ANY))) for name in names)
    return {path for pattern in patterns for path in glob.glob(pattern) if Path(path).is_file()}  # noqa: PTH207


def flow_files_in(folder: str | Path) -> list[Path]:
    """With those that are only meant as flows, so that their mistakes are reported."""
    return [path for path in _entries_of(folder) if _is_flow(path)]


def left_out_of(given: list[str]) -> dict[str, str]:
    """What in these folders could be taken for a flow and is none, and why."""
    entries = (path for name in given for path in _entries_of(place_of(name)))
    others = (path for path in entries if path.name not in WORKSPACE_FILES and not _is_flow(path))
    causes = {
        path: "as it is a link to a folder" if path.is_dir() else why_left_out(path.name) for path in others
    }
    return {str(path): why for path, why in causes.items() if why}


def _entries_of(folder: str | Path) -> list[Path]:
    """Its files and its links to folders, but nothing hidden and nothing in node_modules."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
        found += [path for name in folders if (path := Path(parent, name)).is_symlink()]
    return sorted(found)


def _is_flow(path: Path) -> bool:
    is_script = dialect_of(path.name) in ("aea", "ad") or is_misnamed_script(path.name)
    return is_script or (not path.is_dir() and _is_task(path))


def _is_task(path: Path) -> bool:
    is_yaml = dialect_of(path.name) == "maestro"
    if path.name in WORKSPACE_FILES or not (is_yaml or path.suffix.lower() == ".json"):
        return False
    try:
        text = read_flow_file(path)
    except CommandError as fault:
        # One in a wrong encoding must be reported, not passed over.
        return fault.code is not Code.TOO_LARGE
    return _is_maestros(text) if is_yaml else is_meant_as_task(text)


def _is_maestros(text: str) -> bool:
    """Other tools' YAML may have an appId too, but no second part."""
    return bool(re.search(r"(?m)^[\"']?appId", text) and "---" in text) or bool(_MAESTRO_COMMAND.search(text))


def reset_path(flow_path: str | Path, written: str) -> Path:
    """Resolves a `@reset` from the repository's root or, if it is not there, from the flow's folder."""
    folder = Path(flow_path).parent
    above = (folder.absolute(), *folder.absolute().parents)
    root = next((each for each in above if (each / ".git").exists()), Path())
    return root / written if os.path.exists(root / written) else folder / written  # noqa: PTH110 (never raises)


class Includes(dict[str, str]):
    """The files that a compilation has asked for."""

    def read(self, name: str) -> str:
        if name not in self:
            self[name] = read_flow_file(name)
        return self[name]


def includes_of(name: str, text: str, variables: Variables | None = None) -> dict[str, str]:
    includes = Includes()
    with suppress(CommandError):
        compile_flow(name, text, variables or Variables(validating=True), includes.read)
    return includes
