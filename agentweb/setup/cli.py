"""`agentweb setup`."""

import hashlib
import json
import os
import sys
from pathlib import Path

from agentweb import home
from agentweb.cli import printing
from agentweb.cli.arguments import UsageError
from agentweb.cli.local import argument, local, option
from agentweb.client.table import Fields
from agentweb.core.errors import CommandError, ErrorCode
from agentweb.core.local_files import explaining_write_errors, writing_whole
from agentweb.mcp.cli import GRANTS, folders_in
from agentweb.setup.clients import CLIENTS, VARIABLES, Change
from agentweb.setup.editing import Json, Toml
from agentweb.skill import installing

_ALLOWS = (
    "The model may call agentweb's tools without asking, and so send any input to the device. "
    "With --ask, the client asks first."
)
_ASKS = "The client asks before a tool changes anything. Unattended, it refuses such a tool."


class SetupCode(ErrorCode):
    SETTINGS_UNREADABLE = 400, "A client's settings file cannot be read or parsed, so it was left alone."


@local(
    "setup",
    option(
        "--device -d",
        "str",
        "Its device, or `free` for any that nobody holds. Default: ANDROID_SERIAL.",
        "serial",
    ),
    option("--ask", "set", "Have the client ask before each tool that changes something."),
    *GRANTS,
    option("--dry-run", "set", "Only show what would change."),
    takes=argument("client", f"One of {', '.join(CLIENTS)}."),
)
def set_up(fields: Fields) -> int:
    """Connect a coding agent: its skill, MCP and settings. It keeps the present AGENTWEB_URL and token."""
    client, asks, is_dry = fields["client"].lower(), "ask" in fields, "dry_run" in fields
    if client not in CLIENTS:
        raise UsageError(f"It takes {', '.join(CLIENTS)}. docs/agents.md covers other clients.", "setup")
    env = _variables(fields.get("serial"))
    token_file = _token_file(env["AGENTWEB_URL"]) if "AGENTWEB_URL" in env else None
    # Not by the PATH, which a desktop app may not share. -P keeps the project's own modules out.
    words = ["-P", "-m", "agentweb", "mcp", *(["--token-file", str(token_file)] if token_file else [])]
    folders, is_admin = folders_in(fields, "setup"), "admin" in fields
    words += [word for folder in folders for word in ("--folder", folder)] + ["--admin"] * is_admin
    allows = f"{_ASKS if asks else _ALLOWS}\n{_reach(folders, is_admin)}"
    changes = CLIENTS[client]({"command": sys.executable, "args": words, "env": env}, asks=asks)
    # Every file is parsed before any is written.
    edits = [(change, text) for change in changes if (text := _edited(change)) is not None]
    skill = installing.folder_of(client) / "skills" / installing.NAME
    if not is_dry:
        installing.install(skill, as_link=installing.links_by_default(), force=False)
        if token_file:
            _write(token_file, os.environ["AGENTWEB_TOKEN"].strip() + "\n")
        for change, text in edits:
            _write(change.path, text)
    where, device = (
        env.get("AGENTWEB_URL", "this machine's"),
        env.get("ANDROID_SERIAL", "the only one attached"),
    )
    lines = [f"{skill}: the skill", *([f"{token_file}: your token"] if token_file else [])]
    lines += [line for change, _ in edits for line in _described(change)]
    lines += [f"Server: {where}. Device: {device}.", allows]
    lines += ["Nothing was written." if is_dry else f"✓ Set up. Start {client} again to load it."]
    changed = [{"path": str(c.path), "key": ".".join(c.keys), "value": c.shown} for c, _ in edits]
    result = {
        "status": "done",
        "client": client,
        "written": not is_dry,
        "skill": str(skill),
        "changes": changed,
    }
    return printing.write_result(fields, result | {"allows": allows}, "\n".join(lines))


def _reach(folders: list[str], is_admin: bool) -> str:
    places = ", ".join(["the client's working folder", *folders])
    return (
        f"It may read and write files in {places} and agentweb's artifacts, except hidden ones. "
        f"--folder adds a folder.\n{'It may' if is_admin else 'Only with --admin may it'} manage tokens, "
        "users, shared links and the server, as far as your role allows."
    )


def _variables(device: str | None) -> dict[str, str]:
    env = {name: value for name in VARIABLES if (value := os.environ.get(name))}
    if "AGENTWEB_HOME" in env:
        env["AGENTWEB_HOME"] = str(home.directory())
    return env | ({"ANDROID_SERIAL": device} if device else {})


def _token_file(url: str) -> Path:
    """Apart from the client's settings, which people share and commit."""
    if not os.environ.get("AGENTWEB_TOKEN", "").strip():
        raise UsageError("AGENTWEB_URL is set, so set AGENTWEB_TOKEN too.", "setup")
    return home.directory() / "tokens" / hashlib.sha256(url.encode()).hexdigest()[:16]


def _edited(change: Change) -> str | None:
    """The file's new text, or None if it is right already."""
    try:
        text = change.path.read_bytes().decode("utf-8-sig") if change.path.exists() else ""
        settings = Toml(text) if change.path.suffix == ".toml" else Json(text)
        old = settings.get(change.keys)
        if (new := change.update(old)) == old:
            return None
        settings.put(change.keys, new)
        if settings.get(change.keys) != new:
            raise ValueError(f"{'.'.join(change.keys)} is written in a form that cannot be changed")
        return settings.text
    except (OSError, ValueError, TypeError, RecursionError) as fault:
        raise CommandError(
            SetupCode.SETTINGS_UNREADABLE,
            f"{change.path} cannot be used: {fault}. Nothing was changed.",
            "Mend that file, or move it away, and run this again.",
        ) from None


def _described(change: Change) -> list[str]:
    head = f"{change.path}: {'.'.join(change.keys)}"
    if not isinstance(change.shown, dict):
        return [f"{head}, {change.shown}"]
    return [head, *(f"  {key} = {json.dumps(value)}" for key, value in change.shown.items())]


def _write(path: Path, text: str) -> None:
    # A link into somebody's dotfiles stays a link, and no file becomes readable by more people.
    real = path.resolve()
    os.umask(0o077)
    with explaining_write_errors(path, "Make it writable, or enter the settings of --dry-run by hand."):
        mode = real.stat().st_mode if real.exists() else 0o600
        with writing_whole(real) as file:
            file.write(text.encode())
        real.chmod(mode)
