"""Which scrcpy server to run. The CLI imports this, so it keeps to the standard library."""

import os
import re
import shutil
import zipfile
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

VERSION = "3.3.3"
URL = f"https://github.com/Genymobile/scrcpy/releases/download/v{VERSION}/scrcpy-server-v{VERSION}"
SHA256 = "7e70323ba7f259649dd4acce97ac4fefbae8102b2c6d91e2e7be613fd5354be0"
# The protocol has no compatibility between versions. These share the parts that are used here.
SPOKEN_VERSIONS = ("3.3.1", "3.3.2", "3.3.3", "3.3.4")

_PREFIXES = ("/usr/local", "/usr", "/opt/homebrew", "/opt/local", "/snap/scrcpy/current/usr/local")
_LARGEST_DEX = 8 << 20
# The compiler folds the version into the message with which the server refuses any other.
_VERSION = re.compile(rb"The server version \(([\w.-]{1,20})\) does not match")


@dataclass(frozen=True)
class Server:
    path: Path
    version: str


def installed_path(home: Path) -> Path:
    return home / "scrcpy" / f"scrcpy-server-v{VERSION}"


def find(home: Path) -> Server | str:
    """The first server that can be used, or a sentence that says why there is none."""
    named = os.environ.get("SCRCPY_SERVER_PATH")
    objections = []
    for path in [*([Path(named).expanduser()] if named else []), *_usual_places(), installed_path(home)]:
        try:
            stored = path.stat()
        except OSError:
            if named and path == Path(named).expanduser():
                objections.append(f"SCRCPY_SERVER_PATH names {path}, which does not exist.")
            continue
        version = _version_of(path, stored.st_mtime_ns, stored.st_size)
        if version in SPOKEN_VERSIONS:
            return Server(path, version)
        spoken = f"agentweb speaks {SPOKEN_VERSIONS[0]} to {SPOKEN_VERSIONS[-1]}"
        objections.append(
            f"{path} is scrcpy {version}, and {spoken}." if version else f"{path} is not a scrcpy server."
        )
    cause = objections[0] if objections else "scrcpy's server is not installed."
    return f"{cause} Run `agentweb mirror install` for a faster mirror."


def _usual_places() -> list[Path]:
    places = [Path(prefix, "share/scrcpy/scrcpy-server") for prefix in _PREFIXES]
    if program := shutil.which("scrcpy"):
        # A portable build keeps the server beside the program.
        folder = Path(program).resolve().parent
        return [folder / "scrcpy-server", folder.parent / "share/scrcpy/scrcpy-server", *places]
    return places


@lru_cache(maxsize=16)
def _version_of(path: Path, _modified_ns: int, _size: int) -> str | None:
    try:
        with zipfile.ZipFile(path) as jar, jar.open("classes.dex") as dex:
            found = _VERSION.search(dex.read(_LARGEST_DEX))
    except (OSError, KeyError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error):
        return None
    return found[1].decode() if found else None
