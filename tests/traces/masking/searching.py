"""Looks for secrets in all that a server has stored."""

import gzip
import html
import io
import json
import zipfile
from urllib.parse import quote

from tests.support.server import contents_of


def opened(content):
    """The bytes, and those of whatever is packed in them."""
    yield content
    if content[:2] == b"\x1f\x8b":
        yield from opened(gzip.decompress(content))
    elif content[:2] == b"PK":
        with zipfile.ZipFile(io.BytesIO(content)) as packed:
            for name in packed.namelist():
                yield from opened(packed.read(name))


def leaks(contents, *secrets):
    """The names of those `contents` that have a secret's start or its end, each with what is around it."""
    pieces = {piece for secret in secrets for piece in (secret[:7], secret[-7:])}
    escapes = (str, html.escape, quote, lambda text: json.dumps(text)[1:-1])
    forms = {escape(piece).encode().lower() for piece in pieces for escape in escapes}
    return {
        name: part[max(at - 60, 0) : at + 40]
        for name, content in contents.items()
        for part in map(bytes.lower, opened(content))
        for form in forms
        if (at := part.find(form)) >= 0
    }


def on_disk(rig):
    """Each file of each home, and a backup, which also has all that a team's database holds."""
    backup = rig.server.cli("backup", "-", text=False)
    assert backup.returncode == 0, backup.stderr
    folder = rig.team.folder if rig.team else rig.server.home
    return {"backup": backup.stdout} | contents_of(folder)
