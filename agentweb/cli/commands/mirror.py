"""`agentweb mirror install`: the pinned release of scrcpy's server, checked before it is kept."""

import hashlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from agentweb import home
from agentweb.cli import printing
from agentweb.cli.local import local, option
from agentweb.client.table import Fields
from agentweb.core.disk import write_whole
from agentweb.core.errors import Code, CommandError
from devices.mirror.scrcpy import release

_TIMEOUT_S = 30
# The release is about 90 KB.
_LARGEST_DOWNLOAD = 4 << 20
_BY_HAND = (
    f"Try again, use --url, or set SCRCPY_SERVER_PATH to your own copy of scrcpy {release.VERSION}'s server."
)


@local(
    "mirror install",
    option("--url", "str", "Another place that has the same file, as an http, https or file URL."),
)
def install(fields: Fields) -> int:
    """Download scrcpy's server, for a faster mirror, and check its SHA-256."""
    path = release.installed_path(home.directory())
    downloaded = ensure_installed(path, fields.get("url") or release.URL, release.SHA256)
    facts = {"status": "done", "version": release.VERSION, "path": str(path), "downloaded": downloaded}
    done = "Installed" if downloaded else "Already installed:"
    return printing.write_result(fields, facts, f"✓ {done} scrcpy {release.VERSION}'s server at {path}")


def ensure_installed(path: Path, url: str, sha256: str) -> bool:
    """Says whether it had to be downloaded."""
    try:
        if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256:
            return False
        jar = _download(url)
        if (actual := hashlib.sha256(jar).hexdigest()) != sha256:
            raise CommandError(
                Code.DOWNLOAD_FAILED,
                f"{url} is not the published file: its SHA-256 is {actual}, not {sha256}. Nothing was kept.",
                f"A proxy may have replaced it. {_BY_HAND}",
                expected=sha256,
                actual=actual,
            )
        home.create()
        path.parent.mkdir(exist_ok=True)
        write_whole(path, jar)
    except OSError as fault:
        raise CommandError(
            Code.DOWNLOAD_FAILED,
            f"{path} cannot be written: {fault.strerror}.",
            "Set AGENTWEB_HOME to a folder that you can write to.",
        ) from None
    return True


def _download(url: str) -> bytes:
    try:
        with urlopen(url, timeout=_TIMEOUT_S) as response:
            jar: bytes = response.read(_LARGEST_DOWNLOAD)
    except (OSError, ValueError, HTTPException) as fault:
        raise CommandError(
            Code.DOWNLOAD_FAILED, f"{url} could not be downloaded: {fault}.", _BY_HAND
        ) from None
    return jar
