"""Carries a repository's baselines to the server with a check, and writes back what `update` made.

Only the server knows a device's profile, so the baselines of all profiles go with the request.
"""

import io
import json
import os
import posixpath
import re
from collections.abc import Callable, Iterable

from agentweb.client import transfer
from agentweb.client.endpoint import Endpoint, open_folders
from agentweb.client.table import Fields
from agentweb.core.baseline_paths import place_of
from agentweb.core.errors import Code, CommandError
from agentweb.core.folders import require_within
from agentweb.core.local_files import expanded, explaining_write_errors
from agentweb.server_info import home_path

_QUOTED = r'("(?:[^"\\\n]|\\.)*")'
_STORED = r"([0-9a-f]{64}\.(?:png|txt))"
# A reply's `to_write`, as JSON and as text. Text from a device is quoted, so it cannot pose as one.
_TO_WRITE = re.compile(
    rf'"to_write": ?\{{"path": ?{_QUOTED}, ?"file": ?"{_STORED}"|^Saved as {_QUOTED}: {_STORED}$',
    re.MULTILINE,
)
_PROFILE_FILE = re.compile(r"\d+x\d+-[\w.-]+\.png", re.ASCII)


def files_for(fields: Fields, endpoint: Endpoint | None = None) -> dict[str, str]:
    """The `files` of a check's request."""
    if not (place := place_of(fields)):
        return {}
    path, is_folder = place
    require_within(expanded(path), open_folders, home_path())
    paths = [path]
    if is_folder:
        paths = [f"{path}/{each.name}" for each in expanded(path).glob("*.png")]
    return {each: transfer.upload(each, False, endpoint) for each in paths if os.path.lexists(expanded(each))}


def save(checks: Iterable[Fields], reply: bytes, endpoint: Endpoint | None = None) -> None:
    """Writes only where one of the checks has asked for an update, whatever the server says."""
    places = {place_of(fields) for fields in checks if fields.get("update")}

    def is_asked_for(path: str) -> bool:
        folder, name = posixpath.split(path)
        return (path, False) in places or ((folder, True) in places and bool(_PROFILE_FILE.fullmatch(name)))

    if places:
        write(reply, is_asked_for, endpoint)


def write(reply: bytes, is_asked_for: Callable[[str], bool], endpoint: Endpoint | None = None) -> list[str]:
    """Saves each `to_write` in a reply, at any depth, and returns their paths."""
    found = _TO_WRITE.finditer(reply.decode(errors="replace"))
    wanted = [(json.loads(each[1] or each[3]), each[2] or each[4]) for each in found]
    for path, file in wanted:
        if not is_asked_for(path):
            message = f"The server answered with a file for {path!r}, which no check named. It was not saved."
            raise CommandError(Code.FORBIDDEN, message, "Check that AGENTWEB_URL is your team's server.")
        if file.endswith(".png"):
            transfer.save(file, path, file, endpoint=endpoint)
        else:
            _add_lines(file, path, endpoint)
    return list(dict(wanted))


def _add_lines(file: str, path: str, endpoint: Endpoint | None) -> None:
    """Accepted findings are added, since the checks of several screens share one file."""
    added, target = io.BytesIO(), expanded(path)
    transfer.download(file, added, target.name, endpoint)
    with explaining_write_errors(path, "Check the path, and run the check again."):
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("a+b") as kept:
            kept.seek(0)
            old = kept.read()
            new = [line + b"\n" for line in added.getvalue().splitlines() if line not in old.splitlines()]
            kept.write(b"\n" * bool(new and old and not old.endswith(b"\n")) + b"".join(new))
