"""Encrypts what goes through the broker, since a command's fields and its reply may hold typed text."""

import base64
import json
import os
from functools import lru_cache
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.utils.crypto import salted_hmac

_SALT_BYTES = 16
_NONCE_BYTES = 12
# Random nonces are safe for about 2**32 messages to a key, so each process seals with a key of its own.
_own_salt = os.urandom(_SALT_BYTES)


@lru_cache(maxsize=1024)
def _cipher(salt: bytes, password: str) -> AESGCM:
    return AESGCM(salted_hmac("agentweb.broker", salt + password.encode(), algorithm="sha256").digest())


def key_id() -> str:
    """A fingerprint of the secret key, by which processes tell that they have the same one."""
    return salted_hmac("agentweb.key_id", "", algorithm="sha256").hexdigest()[:16]


def seal_bytes(plain: bytes, password: str = "") -> bytes:
    """With a `password`, the secret key alone cannot open it."""
    nonce = os.urandom(_NONCE_BYTES)
    return _own_salt + nonce + _cipher(_own_salt, password).encrypt(nonce, plain, None)


def unseal_bytes(sealed: bytes, password: str = "") -> bytes:
    start = _SALT_BYTES + _NONCE_BYTES
    return _cipher(sealed[:_SALT_BYTES], password).decrypt(sealed[_SALT_BYTES:start], sealed[start:], None)


def seal(message: dict[str, Any], password: str = "") -> str:
    return base64.b64encode(seal_bytes(json.dumps(message).encode(), password)).decode()


def unseal(sealed: str, password: str = "") -> dict[str, Any]:
    message: dict[str, Any] = json.loads(unseal_bytes(base64.b64decode(sealed), password))
    return message
