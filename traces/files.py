"""Stored files, addressed by content: `<sha256>.<extension>`. Rows hold only these names."""

import gzip
import hashlib
import re

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller

_NAME = re.compile(r"[0-9a-f]{64}\.(png|json|xml|txt)")
# Trees shrink twentyfold, and there is one for each snapshot.
_KEPT_COMPRESSED = (".xml", ".txt")


def put(content: bytes, extension: str) -> str:
    name = f"{hashlib.sha256(content).hexdigest()}.{extension}"
    if not default_storage.exists(_location(name)):
        stored = (
            gzip.compress(content, compresslevel=1, mtime=0) if name.endswith(_KEPT_COMPRESSED) else content
        )
        default_storage.save(_location(name), ContentFile(stored))
    return name


def get(name: str) -> bytes:
    if not _NAME.fullmatch(name) or not default_storage.exists(_location(name)):
        raise CommandError(
            Code.FILE_NOT_FOUND, f"No stored file is named {name[:80]!r}.", "Use the `file` field of a reply."
        )
    with default_storage.open(_location(name)) as file:
        stored: bytes = file.read()
    return gzip.decompress(stored) if name.endswith(_KEPT_COMPRESSED) else stored


def path_for(caller: Caller, name: str) -> str | None:
    """Where a picture or a JSON file lies on the server's disk. Only the local owner is told."""
    return default_storage.path(_location(name)) if caller.is_local_owner else None


def _location(name: str) -> str:
    return f"{name[:2]}/{name}{'.gz' if name.endswith(_KEPT_COMPRESSED) else ''}"
