"""The SHA-256 by which a stored file or an APK is known."""

import hashlib
import io
from typing import IO, cast


def hash_of(file: IO[bytes]) -> str:
    """Of all of it, wherever it has been read to."""
    file.seek(0)
    return hashlib.file_digest(cast(io.BufferedIOBase, file), "sha256").hexdigest()
