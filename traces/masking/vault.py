"""Keeps each device's secrets in the worker's home, encrypted with a key that never leaves that home.

The server's secret key would not do: every process of a team has it, and so may the database.
"""

import hashlib
import json
import logging
import os
import threading
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic import TypeAdapter

from agentweb.core.disk import write_whole
from traces.masking.secrets import Memory

logger = logging.getLogger(__name__)

_KEY_BYTES, _NONCE_BYTES = 32, 12
_MEMORY = TypeAdapter(Memory)


class Vault:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._key_file = folder / "key"
        self._has_failed = False
        self._lock = threading.Lock()

    @staticmethod
    def name_for(serial: str) -> str:
        """By serial, since a new database numbers the devices anew."""
        return f"{hashlib.sha256(serial.encode()).hexdigest()[:32]}.sealed"

    def read_all(self) -> tuple[dict[str, Memory], list[Path]]:
        """By their names, and the files that could not be read."""
        memories, unreadable = {}, []
        for path in self._folder.glob("*.sealed"):
            try:
                sealed, cipher = path.read_bytes(), AESGCM(self._key_file.read_bytes())
                plain = cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
                memories[path.name] = _MEMORY.validate_python(json.loads(plain))
            except (OSError, ValueError, InvalidTag):
                unreadable.append(path)
        return memories, unreadable

    def write(self, name: str, memory: Memory) -> bool:
        # Unlike pydantic's encoder, this one takes half of an emoji.
        plain, nonce = json.dumps(memory, default=vars).encode(), os.urandom(_NONCE_BYTES)
        try:
            write_whole(self._folder / name, nonce + AESGCM(self._key()).encrypt(nonce, plain, None))
        except OSError as fault:
            if not self._has_failed:
                logger.error("Secrets are not saved, and a restart would stop their masking: %s", fault)
            self._has_failed = True
        else:
            self._has_failed = False
        return not self._has_failed

    def _key(self) -> bytes:
        with self._lock:
            if not self._key_file.is_file() or self._key_file.stat().st_size != _KEY_BYTES:
                self._folder.mkdir(mode=0o700, exist_ok=True)
                write_whole(self._key_file, os.urandom(_KEY_BYTES))
            return self._key_file.read_bytes()
