"""Where each agent looks for skills, and how ours is installed there."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Literal, NamedTuple

from agentweb import __version__
from agentweb.core.errors import CommandError, ErrorCode
from agentweb.core.local_files import expanded, explaining_write_errors

NAME = "agentweb"
# The folder in a project that holds each agent's `skills`.
_IN_A_PROJECT = {"claude": ".claude", "codex": ".agents", "gemini": ".agents", "vscode": ".agents"}
AGENTS = tuple(_IN_A_PROJECT)
# In a copy, with the version that made it. A folder without one is somebody's own work.
_MARKER = ".installed-by-agentweb"
_SOURCE = Path(__file__).resolve().with_name(NAME)

State = Literal["symlink", "copy", "unmanaged", "absent"]


class SkillCode(ErrorCode):
    SKILL_SOURCE_NOT_FOUND = 500, "This installation of agentweb lacks its skill."
    SKILL_TARGET_EXISTS = 409, "Something that agentweb did not install is in the skill's place."
    SKILL_SYMLINK_UNSUPPORTED = 400, "The folder cannot hold a symbolic link."


class Target(NamedTuple):
    agent: str
    scope: str
    path: Path


def source() -> Path:
    if not (_SOURCE / "SKILL.md").is_file():
        raise CommandError(
            SkillCode.SKILL_SOURCE_NOT_FOUND, f"{_SOURCE} has no SKILL.md.", "Install agentweb again."
        )
    return _SOURCE


def origin() -> Literal["checkout", "package"]:
    return "checkout" if (_SOURCE.parents[2] / "manage.py").is_file() else "package"


def links_by_default() -> bool:
    # On Windows a link needs a privilege.
    return origin() == "checkout" and os.name == "posix"


def folder_of(agent: str) -> Path:
    """Where it keeps its user's settings and skills."""
    folders = {
        "claude": os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude",
        "codex": os.environ.get("CODEX_HOME") or "~/.codex",
        "gemini": f"{os.environ.get('GEMINI_CLI_HOME') or '~'}/.gemini",
        "vscode": "~/.copilot",
    }
    return absolute(folders[agent])


def known_targets() -> list[Target]:
    return [
        Target(agent, scope, folder / "skills" / NAME)
        for agent, name in _IN_A_PROJECT.items()
        for scope, folder in (("global", folder_of(agent)), ("project", Path.cwd() / name))
    ]


def absolute(given: str) -> Path:
    return expanded(given).absolute()


def state_of(path: Path) -> State:
    if os.path.islink(path):  # noqa: PTH114 (these never raise)
        # It may lead to another checkout, or to one that is gone.
        return "symlink" if path.readlink().parts[-3:] == _SOURCE.parts[-3:] else "unmanaged"
    if os.path.isfile(path / _MARKER):  # noqa: PTH113
        return "copy"
    return "unmanaged" if os.path.lexists(path) else "absent"


def version_of_copy(path: Path) -> str:
    return (path / _MARKER).read_text(encoding="utf-8", errors="replace").strip()[:40]


def install(path: Path, *, as_link: bool, force: bool) -> None:
    """Replaces an earlier install only once the new one is complete."""
    place = path.parent.resolve() / path.name
    if source().is_relative_to(place) or place.is_relative_to(source()):
        message = f"{path} holds the skill's own source, or is inside it."
        raise CommandError(SkillCode.SKILL_TARGET_EXISTS, message, "Choose another folder.")
    if state_of(path) == "unmanaged" and not force:
        message = f"{path} exists, and agentweb did not put it there."
        raise CommandError(
            SkillCode.SKILL_TARGET_EXISTS, message, "Move it away, or replace it with --force."
        )
    with explaining_write_errors(path, "Choose another folder with --dir."):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".agentweb-", dir=path.parent) as scratch:
            fresh = Path(scratch, "fresh")
            (_link if as_link else _copy)(fresh)
            if os.path.lexists(path):
                path.rename(Path(scratch, "replaced"))
            fresh.rename(path)


def _link(path: Path) -> None:
    try:
        path.symlink_to(source(), target_is_directory=True)
    except OSError as fault:
        message = f"No link can be made there: {fault.strerror}."
        raise CommandError(SkillCode.SKILL_SYMLINK_UNSUPPORTED, message, "Use --copy.") from None


def _copy(path: Path) -> None:
    shutil.copytree(source(), path)
    (path / _MARKER).write_text(f"{__version__}\n", encoding="utf-8")
